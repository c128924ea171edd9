#include "linalg/separated_gaussian.hpp"

#include <algorithm>

#include "linalg/dense_factors.hpp"
#include "linalg/dense_kernels.hpp"

namespace gibbous {
namespace {

static_assert(Kronecker::kMostSmall <= kMostTransformed);

constexpr double kLeastWeight = 0.01;  // of a period, over the mean; those without data need some

/// out(row) += weight * in(column), and the same the other way round, for rows of `stride` numbers.
void add_symmetric(Entry entry, double weight, const double* in, std::int64_t stride, double* out) {
  for (int j = 0; j < stride; ++j) out[entry.row * stride + j] += weight * in[entry.column * stride + j];
  if (entry.row == entry.column) return;
  for (int j = 0; j < stride; ++j) out[entry.column * stride + j] += weight * in[entry.row * stride + j];
}

/// The same for a whole diagonal. The stride is 1, or a multiple of 4.
void add_diagonal(double sign, const Eigen::VectorXd& diagonal, const double* in, int stride, double* out) {
  const Eigen::Index n = diagonal.size();
  if (stride == 1) {
    Eigen::Map<Eigen::ArrayXd>(out, n) += sign * diagonal.array() * Eigen::Map<const Eigen::ArrayXd>(in, n);
    return;
  }
  for (Eigen::Index k = 0; k < n; ++k) {
    for (Eigen::Index j = k * stride; j < (k + 1) * stride; j += 4)
      Eigen::Map<Eigen::Array4d>(out + j) += sign * diagonal[k] * Eigen::Map<const Eigen::Array4d>(in + j);
  }
}

}  // namespace

SeparatedGaussian::SeparatedGaussian(const GaussianPattern& pattern, const Separation& separation)
    : ConstrainedGaussian(pattern),
      separation_(&separation),
      n_large_(separation.large_.size),
      n_copies_(separation.small_.size),
      rank_(static_cast<int>(separation.allowed_.cols())),
      basis_(Eigen::MatrixXd::Zero(n_copies_, n_copies_)),
      inverse_(basis_),
      rotation_(Eigen::MatrixXd::Identity(n_copies_, n_copies_)) {}

/// Chooses the basis anew if the small field's precision or its values' shares of the data have changed.
void SeparatedGaussian::follow_data(const double* precision) {
  const Separation& plan = *separation_;
  Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(n_copies_, n_copies_), small = weights;
  const auto add = [](Eigen::MatrixXd& matrix, Entry entry, double value) {
    matrix(entry.row, entry.column) += value;
    if (entry.row != entry.column) matrix(entry.column, entry.row) += value;
  };
  weights.diagonal() =
      Eigen::Map<const Eigen::MatrixXd>(diagonal_.data(), n_large_, n_copies_).colwise().sum();
  for (std::size_t k = 0; k < gram_.size(); ++k) {
    if (plan.gram_[k].pair < n_large_) add(weights, plan.gram_[k].small, gram_[k]);
  }
  if (weights.trace() > 0) weights *= n_copies_ / weights.trace();
  weights.diagonal().array() += kLeastWeight;
  for (std::size_t k = 0; k < plan.small_.pattern.size(); ++k)
    add(small, plan.small_.pattern[k],
        precision[plan.small_.entry_of_product[k]] / precision[plan.shared_entry_]);
  if (weights_.size() > 0 && weights == weights_ && small == small_) return;
  weights_.swap(weights), small_.swap(small);
  choose_basis();
}

void SeparatedGaussian::choose_basis() {
  const Separation& plan = *separation_;
  const Eigen::MatrixXd metric = lower_root(plan.allowed_.transpose() * weights_ * plan.allowed_);
  const Eigen::MatrixXd orthonormal =
      metric.triangularView<Eigen::Lower>().solve(plan.allowed_.transpose());  // a row for each
  const Spectrum spectrum = spectrum_of(orthonormal * small_ * orthonormal.transpose());
  eigenvalues_ = spectrum.values;
  rotation_.topLeftCorner(rank_, rank_) = spectrum.vectors;
  basis_.leftCols(rank_) = orthonormal.transpose() * spectrum.vectors;
  transposed_ = basis_.transpose();
  inverse_ = transposed_ * weights_;
  inverse_transposed_ = inverse_.transpose();
  rotation_back_ = rotation_.transpose();
  const auto n_free = static_cast<double>(n_large_ - std::ssize(plan.large_.constraints));
  log_jacobian_ = -n_free * metric.diagonal().array().log().sum();
}

void SeparatedGaussian::add_product(double scale, const double* precision, const double* gram) {
  const Separation& plan = *separation_;
  diagonal_ = Eigen::Map<const Eigen::VectorXd>(gram, std::ssize(plan.diagonal_slots_));
  gram_.assign(gram + diagonal_.size(), gram + diagonal_.size() + plan.gram_.size());
  follow_data(precision);
  double* entries = system().data();
  transform(transposed_, entries, std::int64_t{n_large_} * pattern().stride());

  transform(transposed_.cwiseAbs2(), (kept_diagonal_ = diagonal_).data(), n_large_);
  for (Eigen::Index k = 0; k < diagonal_.size(); ++k)  // an idle copy's precision is the identity
    entries[plan.diagonal_slots_[k]] += k < n_large_ * rank_ ? kept_diagonal_[k] : 1;
  kept_.setZero(n_copies_, gram_.empty() ? 0 : std::ssize(plan.pairs_));
  for (std::size_t k = 0; k < gram_.size(); ++k) {
    const auto& [pair, small, positions] = plan.gram_[k];
    const double weight = pair < n_large_ && small.row != small.column ? 2 * gram_[k] : gram_[k];
    kept_.col(pair) += weight * transposed_.col(small.row).cwiseProduct(transposed_.col(small.column));
  }
  const std::int64_t *prior_slot = plan.prior_slots_.data(), *pair_slot = plan.pair_slots_.data();
  for (int copy = 0; copy < rank_; ++copy) {
    const double factor = scale * eigenvalues_[copy];
    for (const int entry : plan.large_.entry_of_product) entries[*prior_slot++] += factor * precision[entry];
    for (int pair = 0; pair < kept_.cols(); ++pair) entries[*pair_slot++] += kept_(copy, pair);
  }
}

double SeparatedGaussian::factorize(const Workers& workers, bool cautious) {
  return ConstrainedGaussian::factorize(workers, cautious) + log_jacobian_;
}

void SeparatedGaussian::transform(const Eigen::MatrixXd& matrix, double* table, std::int64_t n_rows) const {
  dense_kernels().transform_rows(table, n_rows, n_copies_, matrix.data());
}

void SeparatedGaussian::transform_noise(const Eigen::MatrixXd& matrix, Eigen::VectorXd& z) const {
  const auto n_anchors = std::ssize(separation_->large_.anchors);
  transform(matrix, z.data(), n_large_);
  transform(matrix, z.data() + pattern().n_nodes() - n_anchors * n_copies_, n_anchors);
}

void SeparatedGaussian::add_kept(const double* y, int stride, double* out) const {
  add_diagonal(1, kept_diagonal_, y, stride, out);
  for (int pair = 0; pair < kept_.cols(); ++pair) {
    const auto [row, column] = separation_->pairs_[pair];
    for (int copy = 0; copy < rank_; ++copy)
      add_symmetric({row + copy * n_large_, column + copy * n_large_}, kept_(copy, pair), y, stride, out);
  }
}

void SeparatedGaussian::subtract_gram(const double* x, int stride, double* out) const {
  add_diagonal(-1, diagonal_, x, stride, out);
  for (std::size_t k = 0; k < gram_.size(); ++k)
    add_symmetric(separation_->gram_[k].positions, -gram_[k], x, stride, out);
}

void SeparatedGaussian::add_other_surplus(const double* b, int stride, double* out) const {
  const std::int64_t n_rows = std::int64_t{n_large_} * stride;
  thread_local Eigen::VectorXd x, product;
  x = Eigen::Map<const Eigen::VectorXd>(b, n_rows * n_copies_);
  transform(basis_, x.data(), n_rows);
  subtract_gram(x.data(), stride, product.setZero(x.size()).data());
  transform(transposed_, product.data(), n_rows);
  Eigen::Map<Eigen::VectorXd>(out, product.size()) += product;
  add_kept(b, stride, out);
}

double SeparatedGaussian::add_missed(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
  y_ = x;
  transform(inverse_, y_.data(), n_large_);
  add_kept(y_.data(), 1, slope_.setZero(x.size()).data());
  const double kept = slope_.dot(y_) / 2, others = ConstrainedGaussian::add_missed(y_, slope_);
  transform(inverse_transposed_, slope_.data(), n_large_);
  subtract_gram(x.data(), 1, y_.setZero().data());
  gradient += slope_ + y_;
  return kept + others + y_.dot(x) / 2;
}

void SeparatedGaussian::colour(const Eigen::VectorXd& z, Eigen::VectorXd& x) const {
  transform_noise(rotation_back_, y_ = z);
  ConstrainedGaussian::colour(y_, x);
  transform(basis_, x.data(), n_large_);
}

void SeparatedGaussian::pull_back(Eigen::VectorXd& gradient) const {
  transform(transposed_, gradient.data(), n_large_);
  ConstrainedGaussian::pull_back(gradient);
  transform_noise(rotation_, gradient);
}

void SeparatedGaussian::whiten(const Eigen::VectorXd& x, Rng* rng, Eigen::VectorXd& z) const {
  y_ = x;
  transform(inverse_, y_.data(), n_large_);
  ConstrainedGaussian::whiten(y_, rng, z);
  const auto draw_idle = [&](Eigen::Index end, Eigen::Index per_copy) {
    for (auto k = end - per_copy * (n_copies_ - rank_); k < end; ++k)
      z[k] = rng != nullptr ? rng->normal() : 0;
  };
  draw_idle(n_large_ * n_copies_, n_large_);
  draw_idle(pattern().n_nodes(), std::ssize(separation_->large_.anchors));
  transform_noise(rotation_, z);
}

}  // namespace gibbous
