// With V' the multipliers' rows of L against the other nodes, and M their own block, V'V = M M'. Solving
// L' (x, multipliers) = u gives C x = V'u_others - M u_multipliers. So the constraints hold when
// u_multipliers = M^-1 V'u_others, and then x depends only on the part of u_others orthogonal to V.
#include "linalg/constrained_gaussian.hpp"

#include <algorithm>
#include <utility>

#include "linalg/dense_kernels.hpp"

namespace gibbous {
namespace {

SparseCholesky plan_augmented(int n_sparse, std::vector<Entry> entries,
                              const std::vector<Constraint>& constraints, const std::vector<int>& anchors,
                              const Workers& workers, const ScreenedFields& fields, int n_copies) {
  int node = n_sparse;
  for (const auto& constraint : constraints) {
    for (const int value : constraint.index) {
      if (value < n_sparse) entries.push_back({node, value});
    }
    ++node;
  }
  for (const int value : anchors) entries.push_back({node++, value});
  return {node,
          entries,
          static_cast<int>(constraints.size()),
          static_cast<int>(anchors.size()),
          workers,
          fields,
          std::max(n_copies, 1),
          n_copies == 0};
}

}  // namespace

GaussianPattern::GaussianPattern(int n_sparse, int n_border, std::vector<Entry> entries,
                                 const std::vector<Constraint>& constraints, const std::vector<int>& anchors,
                                 const Workers& workers, const ScreenedFields& fields, int n_copies)
    : n_sparse_(n_sparse),
      n_border_(n_border),
      n_constraints_(static_cast<int>(constraints.size())),
      stride_(row_stride(n_border + 1)),
      separated_(n_copies > 0),
      cholesky_(
          plan_augmented(n_sparse, std::move(entries), constraints, anchors, workers, fields, n_copies)) {
  const auto node_slot = [&](int row, int column) { return dense_size() + cholesky_.slot({row, column}); };
  int node = n_sparse;
  for (const auto& [index, weight] : constraints) {
    for (std::size_t k = 0; k < index.size(); ++k) {
      fixed_.push_back({index[k] < n_sparse
                            ? node_slot(node, index[k])
                            : std::int64_t{cholesky_.position(node)} * stride_ + index[k] - n_sparse,
                        weight[k]});
    }
    ++node;
  }
  for (const int value : anchors) {
    anchors_.push_back({cholesky_.position(node), position(value)});
    fixed_.insert(fixed_.end(),
                  {{node_slot(value, value), 1}, {node_slot(node, value), -1}, {node_slot(node, node), 1}});
    ++node;
  }
  list_multiplier_rows();
}

void GaussianPattern::list_multiplier_rows() {
  std::vector<MultiplierRow> rows(n_constraints_);
  const auto add = [&](int row, int column, std::int64_t slot) {
    if (!is_multiplier(row)) return;
    MultiplierRow& own = rows[row - n_sparse_];
    if (row != column) return (is_multiplier(column) ? own.negative : own.positive).push_back({slot, column});
    own.diagonal = {slot, row};
    n_multiplier_entries_ += std::ssize(own.positive) + std::ssize(own.negative) + 1;
    multipliers_.push_back(std::move(own));
  };
  for (const Bundle& bundle : cholesky_.bundles()) {
    for (int r = 0; r < bundle.n_lower; ++r) {
      for (int k = 0; is_multiplier(bundle.lower[r]) && k < bundle.width * bundle.count; ++k)
        add(bundle.lower[r], bundle.first + k,
            bundle.array(bundle.width + r, k / bundle.count) + k % bundle.count);
    }
  }
  for (const Supernode& node : cholesky_.supernodes()) {
    for (std::int64_t k = 0; k < node.width; ++k) {
      for (auto i = k; i < node.height; ++i)
        add(node.rows[i], node.rows[k], node.values + k * node.height + i);
    }
  }
}

std::int64_t GaussianPattern::slot(Entry entry) const {
  const auto [first, second] = std::minmax(entry.row, entry.column);
  if (second < n_sparse_) return dense_size() + cholesky_.slot(entry);
  return std::int64_t{position(first)} * stride_ + second - n_sparse_;
}

double GaussianPattern::factor_work() const {
  return 500 + cholesky_.factor_work() + cholesky_.solve_work() * stride_ / (screened() ? 2 : 4) +
         (n_nodes() + n_border_ / 3.) * stride_ * (stride_ + 8.) / 12;
}

double GaussianPattern::solve_work() const {
  return 100 + cholesky_.solve_work() + n_multiplier_entries_ + size() * (1 + stride_ / 6.);
}

ConstrainedGaussian::ConstrainedGaussian(const GaussianPattern& pattern)
    : pattern_(&pattern), system_(pattern.system_size()), row_(pattern.stride()) {}

/// Calls kernel(rows of the dense part, their first position, their number, the sign of their pivots).
template <class Kernel>
void ConstrainedGaussian::for_each_sign(Kernel kernel) const {
  const int bounds[] = {0, pattern_->n_sparse_, pattern_->n_sparse_ + pattern_->n_constraints_,
                        pattern_->n_nodes()};
  for (int part = 0; part < 3; ++part) {
    if (bounds[part] == bounds[part + 1]) continue;
    kernel(system_.data() + std::int64_t{bounds[part]} * pattern_->stride_, bounds[part],
           bounds[part + 1] - bounds[part], part == 1 ? -1. : 1.);
  }
}

double ConstrainedGaussian::factorize(const Workers& workers, bool cautious) {
  const int p = pattern_->n_border_, stride = pattern_->stride_;
  border_surplus_.resize(0, 0);
  for (const auto [slot, value] : pattern_->fixed_) system_[slot] += value;
  const double log_determinant =
      pattern_->cholesky_.factorize(system_.data() + pattern_->dense_size(), workers, cautious);
  if (std::isnan(log_determinant)) return log_determinant;
  pattern_->cholesky_.forward_many(factor(), system_.data(), stride);

  // The border's Schur complement, with h as one more row, whose own diagonal entry collects -h'P^-1 h.
  double* schur = system_.data() + std::int64_t{pattern_->n_nodes()} * stride;
  for_each_sign([&](const double* rows, int, int count, double sign) {
    dense_kernels().add_gram(rows, rows, count, p + 1, stride, -sign, schur);
  });
  if (pattern_->separated_ || (pattern_->screened() && !cautious)) {
    correct_border();
    Eigen::Map<Eigen::MatrixXd>(schur, stride, stride) += border_surplus_;
  }
  const double log_diagonal = cholesky_kernels().factorize_panel(schur, p + 1, p, stride, 1);
  double explained = -corner(p, p);
  for (int j = 0; j < p; ++j) explained += corner(p, j) * corner(p, j);
  return (explained - log_determinant) / 2 - log_diagonal;
}

/// A field can take up nearly all of a smooth column, so that the border's Schur complement is a small
/// difference, which the surplus R would swamp. With B the regression of the nodes on the border and h,
/// adding -B'R B makes it P's own form along B, which is positive and wrong only to second order.
void ConstrainedGaussian::correct_border() {
  const int stride = pattern_->stride_;
  const SparseCholesky& cholesky = pattern_->cholesky_;
  thread_local Eigen::MatrixXd regression, product;  // a column for each node
  regression = Eigen::Map<const Eigen::MatrixXd>(system_.data(), stride, pattern_->n_nodes());
  regression.middleCols(pattern_->n_sparse_, pattern_->n_constraints_) *= -1;
  cholesky.backward_many(factor(), regression.data(), stride);
  product.setZero(stride, pattern_->separated_ ? pattern_->n_sparse_ : cholesky.n_screened());
  add_other_surplus(regression.data(), stride, product.data());
  cholesky.add_surplus_many(factor(), regression.data(), stride, product.data());
  border_surplus_.setZero(stride, stride);
  dense_kernels().add_gram(regression.data(), product.data(), product.cols(), pattern_->n_border_ + 1, stride,
                           -1, border_surplus_.data());
}

double ConstrainedGaussian::add_missed(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
  if (!pattern_->screened()) return 0;
  double form = pattern_->cholesky_.add_surplus(factor(), x.data(), gradient.data());
  const int p = pattern_->n_border_;
  const auto value = [&](int j) { return j < p ? x[pattern_->n_nodes() + j] : -1; };
  for (int i = 0; i <= p && border_surplus_.size() > 0; ++i) {
    double slope = 0;
    for (int j = 0; j <= p; ++j) slope += border_surplus_(std::max(i, j), std::min(i, j)) * value(j);
    form += slope * value(i);
    if (i < p) gradient[pattern_->n_nodes() + i] += slope;
  }
  return form / 2;
}

/// Power iterations on the Hessian, in z, of what is missed.
double ConstrainedGaussian::largest_error(Rng& rng) const {
  const auto slope_at = [this](const Eigen::VectorXd& z) {
    Eigen::VectorXd x, gradient = Eigen::VectorXd::Zero(z.size());
    colour(z, x);
    add_missed(x, gradient);
    pull_back(gradient);
    return gradient;
  };
  const Eigen::VectorXd at_mean = slope_at(Eigen::VectorXd::Zero(pattern_->size()));
  Eigen::VectorXd z = Eigen::VectorXd::NullaryExpr(pattern_->size(), [&] { return rng.normal(); });
  for (int iteration = 0; iteration < 12; ++iteration) z = slope_at(z.normalized()) - at_mean;
  return z.norm();
}

/// nodes += scale * S L^-1 (h - P(nodes, border) * border)
void ConstrainedGaussian::add_border_part(const double* border, double scale, double* nodes) const {
  const int p = pattern_->n_border_;
  for (int j = 0; j < row_.size(); ++j) row_[j] = j < p ? -border[j] : j == p ? 1 : 0;
  for_each_sign([&](const double* rows, int first, int count, double sign) {
    dense_kernels().add_row_dots(rows, count, pattern_->stride_, row_.data(), scale * sign, nodes + first);
  });
}

/// z_multipliers = M^-1 V'z_others: the coordinates of z in an orthonormal basis of V.
void ConstrainedGaussian::measure_constrained_directions(double* z) const {
  const auto dot = [z, values = factor()](const std::vector<GaussianPattern::RowEntry>& entries) {
    double total[4] = {};  // which take turns, so that no addition waits for the last
    std::size_t k = 0;
    for (; k + 4 <= entries.size(); k += 4) {
      for (int turn = 0; turn < 4; ++turn)
        total[turn] += values[entries[k + turn].slot] * z[entries[k + turn].column];
    }
    for (; k < entries.size(); ++k) total[0] += values[entries[k].slot] * z[entries[k].column];
    return (total[0] + total[1]) + (total[2] + total[3]);
  };
  for (const auto& [positive, negative, diagonal] : pattern_->multipliers_)
    z[diagonal.column] = (dot(positive) - dot(negative)) * factor()[diagonal.slot];
}

/// Its transpose: z_others += V M^-T z_multipliers, which it then clears.
void ConstrainedGaussian::add_constrained_directions(double* z) const {
  const double* values = factor();
  for (auto row = pattern_->multipliers_.rbegin(); row != pattern_->multipliers_.rend(); ++row) {
    const double scaled = std::exchange(z[row->diagonal.column], 0) * values[row->diagonal.slot];
    for (const auto [slot, column] : row->positive) z[column] += values[slot] * scaled;
    for (const auto [slot, column] : row->negative) z[column] -= values[slot] * scaled;
  }
}

void ConstrainedGaussian::colour(const Eigen::VectorXd& z, Eigen::VectorXd& x) const {
  const int p = pattern_->n_border_;
  x = z;
  double* border = x.data() + pattern_->n_nodes();
  for (int j = 0; j < p; ++j) border[j] += corner(p, j);
  dense_kernels().solve_upper(corner_rows(), p, pattern_->stride_, border);
  measure_constrained_directions(x.data());
  add_border_part(border, 1, x.data());
  pattern_->cholesky_.backward(factor(), x.data());
}

void ConstrainedGaussian::pull_back(Eigen::VectorXd& gradient) const {
  const int p = pattern_->n_border_;
  pattern_->cholesky_.forward(factor(), gradient.data());
  row_.setZero();
  for_each_sign([&](const double* rows, int first, int count, double sign) {
    dense_kernels().add_row_sum(rows, count, pattern_->stride_, gradient.data() + first, sign, row_.data());
  });
  double* border = gradient.data() + pattern_->n_nodes();
  for (int j = 0; j < p; ++j) border[j] -= row_[j];
  dense_kernels().solve_transposed(corner_rows(), p, pattern_->stride_, border);
  add_constrained_directions(gradient.data());
}

void ConstrainedGaussian::whiten(const Eigen::VectorXd& x, Rng* rng, Eigen::VectorXd& z) const {
  const int p = pattern_->n_border_;
  const auto noise = [rng] { return rng != nullptr ? rng->normal() : 0; };
  z = x;
  auto multipliers = z.segment(pattern_->n_sparse_, pattern_->n_constraints_);
  multipliers.setZero();
  for (const auto [anchor, value] : pattern_->anchors_) z[anchor] = x[value] + noise();

  pattern_->cholesky_.multiply_transposed(factor(), z.data());
  double* border = z.data() + pattern_->n_nodes();
  add_border_part(border, -1, z.data());
  for (int j = 0; j < p; ++j) {
    border[j] = border[j] / corner(j, j) - corner(p, j);
    for (int i = j + 1; i < p; ++i) border[j] += corner(i, j) * border[i];
  }
  measure_constrained_directions(z.data());
  for (double& coordinate : multipliers) coordinate = noise() - coordinate;
  add_constrained_directions(z.data());
}

}  // namespace gibbous
