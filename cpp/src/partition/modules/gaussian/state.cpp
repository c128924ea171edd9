#include "partition/modules/gaussian/state.hpp"

#include <Eigen/Cholesky>
#include <cmath>

#include "core/log_gamma.hpp"
#include "gibbous/core/vector_math.hpp"

namespace gibbous {
namespace {

/// The diagonal matrix about which C lies has independent inverse-gamma entries.
constexpr double kDiagonalShape = 1, kDiagonalScale = 0.1;
/// C's prior is cut off where a column is a linear function of the others to within this variance. Without a
/// floor, exactly collinear columns would have no posterior.
constexpr double kLeastVariance = 1e-9;
constexpr int kPooledSteps = 4, kTailSteps = 2;
/// The widest steps: of a setting's logarithm, in its prior's sds; of a bend; and of a bend times the root of
/// the number of items.
constexpr double kWidestWalk = 2.5, kWidestBend = 3, kWidestScaledBend = 30;

/// A random-walk step whose size is itself random, from `widest` down to a twentieth of that, and so needs no
/// tuning.
double random_step(double widest, Rng& rng) { return widest * std::exp(-3 * rng.uniform()) * rng.normal(); }

/// One Metropolis step on log `value`. `log_likelihood()` reads the value, and is `current` before and after.
template <class Likelihood>
void walk(double& value, const Learned& prior, double& current, Rng& rng, Likelihood&& log_likelihood) {
  if (prior.log_sd == 0) return;
  const double before = value, from = std::log(value / prior.median) / prior.log_sd;
  const double to = from + random_step(kWidestWalk, rng);
  value = prior.median * std::exp(to * prior.log_sd);
  const double proposed = log_likelihood();
  if (rng.accept(proposed - current + 0.5 * (from * from - to * to))) {
    current = proposed;
  } else {
    value = before;
  }
}

/// The columns whose own parameters get a step: all, or in a wide table a random run of them.
std::vector<int> some_columns(int count, Rng& rng) {
  constexpr int kMost = 12;
  std::vector<int> columns(std::min(count, kMost));
  for (int next = rng.below(count); int& column : columns) column = next++ % count;
  return columns;
}

}  // namespace

GaussianModule::State::State(const Data& data_, GaussianRows rows_, const GaussianPrior& prior_,
                             SharedGaussian shared_)
    : data(data_), prior(prior_), rows(std::move(rows_)), shared(std::move(shared_)) {}

double GaussianModule::State::apply_prior() {
  const int g = rows.shape.n_given, d = n_modelled();
  prior_matrix_.setZero(g + d, g + d);
  prior_matrix_.bottomRightCorner(d, d) = scale_factor() * shared.C;
  for (int j = 0; j < g; ++j) {
    prior_matrix_(j, j) = 1 / shared.spreads[j];
    prior_matrix_(g, j) = shared.coefficients[j] / shared.spreads[j];
    prior_matrix_(g, g) += prior_matrix_(g, j) * shared.coefficients[j];
  }
  clusters.set_prior(prior_matrix_, nu(), cost);
  return clusters.factor();
}

void GaussianModule::State::recount() {
  clusters.recount(labels(), data.get_K());
  apply_prior();
  clusters.publish();
}

void GaussianModule::State::resample_pooled(Rng& rng) {
  const auto marginal = [&] { return apply_prior(); };
  for (int step = 0; step < kPooledSteps && prior.variance == 0; ++step) {
    double current = marginal();
    walk(shared.pooling, prior.pooling, current, rng, marginal);
    marginal();
    draw_clusters(data.get_K(), rng);
    resample_scale_matrix(rng);
  }
}

void GaussianModule::State::resample_collapsed(Rng& rng) {
  const auto marginal = [&] { return apply_prior(); };
  double current = marginal();
  walk(shared.pooling, prior.pooling, current, rng, marginal);
  for (const int j : some_columns(rows.shape.n_given, rng)) {
    walk(shared.spreads[j], j == 0 ? prior.B : prior.slope_B, current, rng, marginal);
  }
  marginal();
  if (prior.bend == 0) return;
  bend_each(current, rng);
  bend_together(current, rng);
  clusters.factor();
}

void GaussianModule::State::bend_each(double& current, Rng& rng) {
  const int n_bent = rows.n_columns() - !bends_last;
  const double widest = std::min(kWidestBend, kWidestScaledBend / std::sqrt(rows.n_fitted));
  for (const int j : some_columns(n_bent, rng)) {
    if (!rows.maps[j].can_bend()) continue;
    const double from = rows.bends[j], to = from + random_step(widest, rng);
    rows.try_bend(j, to);
    clusters.try_column(j, labels());
    const double proposed = clusters.factor();
    double log_ratio = proposed - current + (std::abs(from) - std::abs(to)) / prior.bend;
    if (rows.is_modelled(j)) {
      log_ratio +=
          rows.shape.power * (rows.trial_log_slopes - rows.log_slopes.col(j)).head(rows.n_fitted).sum();
    }
    if (rng.accept(log_ratio)) {
      rows.keep_trial(j);
      current = proposed;
    } else {
      clusters.undo_trial(j);
    }
  }
}

// Columns that are nearly collinear can only bend together. The difference of two past states points along
// such a ridge (ter Braak and Vrugt 2008).
void GaussianModule::State::bend_together(double current, Rng& rng) {
  const int n_past = static_cast<int>(past_bends.size()), d = n_modelled();
  if (n_past < 2 || d < 2) return;
  const int first = rng.below(n_past), second = rng.below(n_past);
  const Eigen::VectorXd from = rows.bends;
  const Eigen::VectorXd to =
      from + random_step(kWidestBend / std::sqrt(d), rng) * (past_bends[first] - past_bends[second]);
  const auto own_part = [&] {
    return rows.shape.power * rows.log_slopes.topRows(rows.n_fitted).rightCols(d).sum() -
           rows.bends.lpNorm<1>() / prior.bend;
  };
  const auto move_to = [&](const Eigen::VectorXd& bends) {
    for (int j = 0; j < rows.n_columns(); ++j) rows.set_bend(j, bends[j]);
    clusters.recount(labels(), data.get_K());
  };
  const double before = current + own_part();
  move_to(to);
  if (!rng.accept(clusters.factor() + own_part() - before)) move_to(from);
}

void GaussianModule::State::draw_clusters(int count, Rng& rng) {
  const int width = rows.shape.width;
  draws.setZero(padded(n_modelled()), count * width);
  one_draw_.resize(width, n_modelled());
  for (int k = 0; k < count; ++k) {
    clusters.draw(k, one_draw_, rng);
    drawn(k) = one_draw_.transpose();
  }
}

void GaussianModule::State::resample_scale_matrix(Rng& rng) {
  if (prior.variance > 0) return;
  const int d = n_modelled();
  const Eigen::LLT<Eigen::MatrixXd> old_root(shared.C);
  const double log_determinant = 2 * old_root.matrixLLT().diagonal().array().log().sum();
  const auto diagonal_rate = [&](int j) {
    return kDiagonalScale + 0.5 * (d + shared.independence) * shared.C(j, j);
  };
  const auto density_of_C = [&] {  // with the diagonal matrix integrated out
    const double half = 0.5 * (d + shared.independence);
    double total = half * (log_determinant + d * std::log(half)) + d * log_gamma(half + kDiagonalShape);
    for (int j = 0; j < d; ++j) {
      total -= log_gamma(half - 0.5 * j) + (half + kDiagonalShape) * std::log(diagonal_rate(j));
    }
    return total;
  };
  double current = density_of_C();
  walk(shared.independence, prior.independence, current, rng, density_of_C);

  const double own_freedom = d + shared.independence, freedom = own_freedom + data.get_K() * nu();
  Eigen::MatrixXd precision = Eigen::MatrixXd::Zero(d, d), root = precision;
  for (int k = 0; k < data.get_K(); ++k) {
    const auto whitening = drawn(k).rightCols(d);  // lower triangular
    for (int j = 0; j < d; ++j) {
      for (int i = j; i < d; ++i)
        precision(i, j) += whitening.col(i).tail(d - i).dot(whitening.col(j).tail(d - i));
    }
  }
  precision *= scale_factor();
  for (int j = 0; j < d; ++j) {
    precision(j, j) += own_freedom * rng.gamma(0.5 * own_freedom + kDiagonalShape) / diagonal_rate(j);
    root(j, j) = std::sqrt(2 * rng.gamma(0.5 * (freedom - j)));
    for (int i = j + 1; i < d; ++i) root(i, j) = rng.normal();
  }
  const Eigen::LLT<Eigen::MatrixXd> precision_root(precision);
  if (precision_root.info() != Eigen::Success) return;
  precision_root.matrixU().solveInPlace(root);
  Eigen::MatrixXd C = root * root.transpose();
  const Eigen::LLT<Eigen::MatrixXd> new_root(C);
  if (new_root.info() == Eigen::Success &&
      new_root.matrixLLT().diagonal().minCoeff() > std::sqrt(kLeastVariance)) {
    shared.C = C.selfadjointView<Eigen::Lower>();
  }
}

void GaussianModule::State::resample_item_scales(bool with_tails, Rng& rng) {
  if (!has_heavy_tails()) return;
  const int n = rows.n_fitted;
  const double dimension = rows.shape.power * n_modelled();
  distances_.resize(n);
  gram_kernels().squared_norms(rows.shape, rows.row(0), n, labels(), draws.data(), distances_.data());
  distances_ *= rows.shape.power * rows.present.head(n);
  const auto density_of_rows = [&] {  // with every u integrated out
    const double t = shared.tails + 2;
    work_ = distances_ * (1 / t);
    log1p_in_place({work_.data(), static_cast<std::size_t>(n)});
    const double each = log_gamma(0.5 * (t + dimension)) - log_gamma(0.5 * t) - 0.5 * dimension * std::log(t);
    return each * rows.present.head(n).sum() - 0.5 * (t + dimension) * work_.sum();
  };
  if (with_tails) {
    double current = density_of_rows();
    for (int step = 0; step < kTailSteps; ++step)
      walk(shared.tails, prior.tails, current, rng, density_of_rows);
  }
  const double t = shared.tails + 2;
  for (int i = 0; i < n; ++i) rows.scales[i] = 2 * rng.gamma(0.5 * (t + dimension)) / (t + distances_[i]);
}

}  // namespace gibbous
