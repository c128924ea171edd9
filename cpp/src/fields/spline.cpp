#include "gibbous/fields/spline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "linalg/dense_factors.hpp"

namespace gibbous {
namespace {

double mean_of(const std::vector<double>& x) {
  return std::accumulate(x.begin(), x.end(), 0.) / static_cast<double>(x.size());
}

void check_values(const std::vector<double>& x) {
  for (std::size_t row = 0; row < x.size(); ++row)
    require(std::isfinite(x[row]), "a spline's x must be finite, but row ", row, " is ", x[row]);
}

/// The mean over the rows of b b', where b is a row's weights on the coefficients.
Eigen::MatrixXd mean_products(const Loading& loading, int size) {
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(size, size);
  for (const IndexedColumn& one : loading.columns) {
    for (const IndexedColumn& other : loading.columns) {
      for (std::size_t row = 0; row < one.index.size(); ++row)
        sums(one.index[row], other.index[row]) += one.weight[row] * other.weight[row];
    }
  }
  return sums / static_cast<double>(loading.columns[0].index.size());
}

SplineBasis basis_for(const std::vector<double>& x, int k) {
  require(!x.empty(), "a spline needs at least one row");
  return {SplineBasis::place_knots(x, k, std::ranges::min(x), std::ranges::max(x)), false};
}

}  // namespace

SplineBasis::SplineBasis(std::vector<double> knots, bool cyclic) : knots_(std::move(knots)), cyclic_(cyclic) {
  require(size() >= 3 + cyclic && size() <= kMostSize, "a spline needs from ", 3 + cyclic, " to ", kMostSize,
          " knots, not ", size());
  origin_ = knots_.front();
  span_ = knots_.back() - origin_;
  for (double& knot : knots_) knot = (knot - origin_) / span_;
  for (std::size_t j = 1; j < knots_.size(); ++j)
    require(span_ > 0 && knots_[j] > knots_[j - 1], "a spline's knots must be finite and increase");
}

std::vector<double> SplineBasis::place_knots(std::vector<double> x, int count, double low, double high) {
  check_values(x);
  require(count >= 2 && count <= kMostSize + 1 && low < high, "a spline needs from 3 to ", kMostSize,
          " knots, on values that differ");
  std::erase_if(x, [&](double value) { return value < low || value > high; });
  x.insert(x.end(), {low, high});
  std::ranges::sort(x);
  x.erase(std::unique(x.begin(), x.end()), x.end());
  const auto share_below = [&](std::size_t i) {
    return (static_cast<double>(i) / static_cast<double>(x.size() - 1) + (x[i] - low) / (high - low)) / 2;
  };
  std::vector<double> knots{low};
  for (std::size_t i = 0; std::ssize(knots) < count - 1;) {
    const double share = static_cast<double>(knots.size()) / (count - 1);
    while (share_below(i + 1) < share) ++i;
    knots.push_back(
        std::lerp(x[i], x[i + 1], (share - share_below(i)) / (share_below(i + 1) - share_below(i))));
  }
  knots.push_back(high);
  return knots;
}

/// Beyond the ends, knots repeat round the cycle, or are mirrored.
double SplineBasis::knot(int j) const {
  const int last = static_cast<int>(knots_.size()) - 1;
  if (j < 0) return cyclic_ ? knots_[j + last] - 1 : -knots_[-j];
  if (j > last) return cyclic_ ? knots_[j - last] + 1 : 2 - knots_[2 * last - j];
  return knots_[j];
}

/// Calls add(coefficient, weight) for the B-spline around knot j. Beyond the ends, a natural spline's
/// coefficients are mirrored through the end's own, which makes f'' zero there.
template <class Add>
void SplineBasis::fold(int j, double weight, Add add) const {
  if (cyclic_) return add((j + size()) % size(), weight);
  const int end = std::clamp(j, 0, size() - 1);
  if (j == end) return add(j, weight);
  add(end, 2 * weight);
  add(2 * end - j, -weight);
}

Loading SplineBasis::loading(const std::vector<double>& x) const {
  check_values(x);
  const int width = std::min(4, size());
  Loading loading{
      std::vector(width, IndexedColumn{std::vector<int>(x.size()), std::vector<double>(x.size())})};
  for (std::size_t row = 0; row < x.size(); ++row) {
    double u = (x[row] - origin_) / span_;
    if (cyclic_) u -= std::floor(u);
    const int j =
        static_cast<int>(std::upper_bound(knots_.begin() + 1, knots_.end() - 1, u) - knots_.begin()) - 1;
    double weights[4] = {1};  // of the B-splines around knots j - 1 to j + 2
    if (u < 0 || u > 1) {
      weights[0] = 0;
      weights[2] = (u - centre(j)) / (centre(j + 1) - centre(j));
      weights[1] = 1 - weights[2];
    }
    for (int degree = 1; degree <= 3 && u >= 0 && u <= 1; ++degree) {  // de Boor's (1978) recurrence
      for (int i = degree - 1; i >= 0; --i) {
        const double from = knot(j + i + 1 - degree), passed = (u - from) / (knot(j + i + 1) - from);
        weights[i + 1] += passed * weights[i];
        weights[i] *= 1 - passed;
      }
    }
    const int first = cyclic_ ? j - 1 + size() : std::clamp(j - 1, 0, size() - width);
    for (int c = 0; c < width; ++c) loading.columns[c].index[row] = (first + c) % size();
    for (int i = 0; i < 4; ++i) {
      fold(j - 1 + i, weights[i], [&](int coefficient, double weight) {
        loading.columns[(coefficient - first + 2 * size()) % size()].weight[row] += weight;
      });
    }
  }
  return loading;
}

std::vector<double> SplineBasis::line(const std::vector<double>& x) const {
  const double shift = origin_ - mean_of(x);
  std::vector<double> coefficients;
  for (int j = 0; j < size(); ++j) coefficients.push_back(shift + span_ * centre(j));
  return coefficients;
}

Eigen::MatrixXd SplineBasis::penalty() const {
  const auto curvature_at = [&](int j) {
    Eigen::VectorXd weights = Eigen::VectorXd::Zero(size());
    const auto add = [&](int coefficient, double weight) { weights[coefficient] += weight; };
    for (const int side : {-1, 1}) {
      const double weight = 2 / (knot(j + 1) - knot(j - 1)) / std::abs(centre(j + side) - centre(j));
      fold(j + side, weight, add);
      fold(j, -weight, add);
    }
    return weights;
  };
  const int n_intervals = static_cast<int>(knots_.size()) - 1;
  Eigen::MatrixXd penalty = Eigen::MatrixXd::Zero(size(), size());
  for (int j = 0; j < n_intervals; ++j) {  // f'' is linear between two knots
    const double length = knots_[j + 1] - knots_[j];
    const double weight = length * std::pow(std::min(1., 3 * n_intervals * length), 3);
    const Eigen::VectorXd mean = (curvature_at(j) + curvature_at(j + 1)) / 2;
    const Eigen::VectorXd rise = curvature_at(j + 1) - curvature_at(j);
    penalty.noalias() += weight * mean * mean.transpose();
    penalty.noalias() += weight / 12 * rise * rise.transpose();
  }
  return penalty;
}

SplineField::SplineField(const SplineBasis& basis, const std::vector<double>& x, bool with_line)
    : FixedField("s", basis.size()) {
  require(!x.empty() && std::ranges::min(x) < std::ranges::max(x), "a spline needs values of x that differ");
  const int size = basis.size(), n_free = basis.cyclic() ? 1 : 2;
  const Eigen::MatrixXd products = mean_products(basis.loading(x), size);
  Eigen::MatrixXd precision = basis.penalty();

  // The functions that the penalty leaves free, orthonormal over the rows, and the weights that measure them.
  Eigen::MatrixXd free = Eigen::MatrixXd::Ones(size, n_free);
  if (!basis.cyclic()) {
    free.col(1) = Eigen::Map<const Eigen::VectorXd>(basis.line(x).data(), size);
    free.col(1) /= free.col(1).cwiseAbs().maxCoeff();
    free.col(1) /= std::sqrt(free.col(1).dot(products.lazyProduct(free.col(1))));
  }
  const Eigen::MatrixXd measures = products.lazyProduct(free),
                        on_free = measures.lazyProduct(measures.transpose());
  // Any precision on the free functions will do for the variance of what is left without them.
  const Eigen::MatrixXd proper = precision + precision.diagonal().mean() * on_free;
  const double variance = solve_definite(proper, products - on_free).trace();
  require(variance > 0 && std::isfinite(variance), "a spline needs at least three distinct values of x");
  precision *= variance;

  with_line = with_line && !basis.cyclic();
  if (with_line) precision = 2 * (precision + measures.col(1) * measures.col(1).transpose());
  for (int column = 0; column < size; ++column) {
    for (int row = column; row < size; ++row) {
      if (precision(row, column) != 0) add_entry(row, column, precision(row, column));
    }
  }
  for (int k = 0; k < n_free - with_line; ++k) {
    Constraint constraint{std::vector<int>(size), {measures.col(k).begin(), measures.col(k).end()}};
    std::iota(constraint.index.begin(), constraint.index.end(), 0);
    structure_.constraints.push_back(std::move(constraint));
  }
  // A product needs anchors that the constraints weigh well.
  Eigen::Index heaviest = 0;
  measures.col(0).maxCoeff(&heaviest);
  structure_.anchors =
      n_free - with_line == 1 ? std::vector{static_cast<int>(heaviest)} : std::vector{0, size - 1};
}

Smooth::Smooth(std::string name, const std::vector<double>& x, int k, double slope_sd, const Prior& sigma)
    : Smooth(std::move(name), x, basis_for(x, k), slope_sd, sigma) {}

Smooth::Smooth(std::string name, const std::vector<double>& x, SplineBasis basis, double slope_sd,
               const Prior& sigma)
    : SlopedTerm(std::move(name), std::make_shared<SplineField>(basis, x), basis.loading(x),
                 {basis.line(x), 0, slope_sd}, sigma),
      basis_(std::move(basis)) {}

}  // namespace gibbous
