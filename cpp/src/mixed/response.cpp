#include "mixed/response.hpp"

#include <algorithm>
#include <cmath>

namespace gibbous {
namespace {

/// log Gamma(a + m) - log Gamma(a) for a whole m, without the cancellation of two large values.
double log_rising(double a, double m) {
  double product = 1;
  for (; m > 0 && (a < 16 || m <= 8); --m) product *= a++;
  if (m == 0) return std::log(product);
  const auto stirling = [](double x) {
    const double t = 1 / (x * x);
    return (1. / 12 - t * (1. / 360 - t * (1. / 1260 - t / 1680))) / x;
  };
  return std::log(product) + (a - 0.5) * std::log1p(m / a) + m * (std::log(a + m) - 1) + stirling(a + m) -
         stirling(a);
}

}  // namespace

Response::Response(const MixedModel& model, const Cells& cells)
    : family_(model.family),
      y_(Eigen::VectorXd::Zero(cells.size())),
      trials_(Eigen::VectorXd::Zero(cells.size())),
      offset_(Eigen::VectorXd::Zero(cells.size())) {
  std::vector<double> counts;
  for (Eigen::Index row = 0; row < model.y.size(); ++row) {
    double offset = model.offset.size() > 0 ? model.offset[row] : 0;
    if (std::isinf(offset)) continue;
    for (const auto& term : model.terms) {
      if (term->structure().offset.size() > 0) offset += term->structure().offset[row];
    }
    const int cell = cells.cell_of_row[row];
    offset_[cell] = offset;
    if (std::isnan(model.y[row])) continue;
    y_[cell] += model.y[row];
    trials_[cell] += model.trials.size() > 0 ? model.trials[row] : 1;
    if (family_ == Family::neg_binomial_2 && model.y[row] > 0) counts.push_back(model.y[row]);
  }
  std::ranges::sort(counts);
  for (std::size_t k = 0; k < counts.size(); ++k) {
    const double from = k > 0 ? counts[k - 1] : 0;
    if (counts[k] > from) ladder_.push_back({from, counts[k], static_cast<double>(counts.size() - k)});
  }
}

CellCounts Response::counts(double size) const {
  return {y_.data(),
          trials_.data(),
          static_cast<int>(y_.size()),
          family_ == Family::poisson,
          family_ == Family::neg_binomial_2 ? 1. : 0.,
          size,
          size == 1 ? 0 : std::log(size)};
}

double Response::log_normaliser(double size) const {
  double total = 0;
  for (const auto [from, to, n_rows] : ladder_) total += n_rows * log_rising(size + from, to - from);
  return total;
}

Eigen::VectorXd Response::empirical_predictor() const {
  Eigen::VectorXd eta(y_.size());
  for (Eigen::Index i = 0; i < eta.size(); ++i) {
    const double against = family_ == Family::binomial ? trials_[i] - y_[i] + 0.5 : std::max(trials_[i], 1.);
    eta[i] = std::log((y_[i] + 0.5) / against);
  }
  return eta;
}

double Response::polya_gamma_work() const {
  const auto n_binary = family_ == Family::binomial ? (trials_.array() <= 1).count() : 0;
  return 25. * static_cast<double>(n_binary) + 80. * static_cast<double>(y_.size() - n_binary);
}

void draw_weights(const CellCounts& cells, const double* eta, VectorRng& rng, double* weight,
                  double* linear) {
  double shape[Cells::kChunk], tilt[Cells::kChunk];
  const auto n = static_cast<std::size_t>(cells.n);
  const double y_in_shape = cells.y_in_shape, size = cells.size, log_size = cells.log_size;
  for (std::size_t i = 0; i < n; ++i) {
    shape[i] = y_in_shape * cells.y[i] + size * cells.trials[i];
    tilt[i] = eta[i] - log_size;
  }
  rng.polya_gamma({shape, n}, {tilt, n}, {weight, n});
  for (std::size_t i = 0; i < n; ++i) linear[i] = cells.y[i] - shape[i] / 2 + weight[i] * log_size;
}

}  // namespace gibbous
