#include "fields/laplacian.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "core/checks.hpp"
#include "fields/parts.hpp"
#include "gibbous/fields/areal.hpp"

namespace gibbous {

AnchoredLaplacian::AnchoredLaplacian(const Graph& graph, const Workers& workers)
    : entries_(add_laplacian(pattern_, graph)), plan_(graph.n_nodes(), pattern_, 0, 0, workers) {
  for (const auto& nodes : graph.components()) anchors_.push_back(nodes[nodes.size() / 2]);
}

double AnchoredLaplacian::factorize(double shift, double weight, const Workers& workers) {
  factor_.assign(plan_.n_values(), 0);
  for (std::size_t k = 0; k < entries_.size(); ++k) {
    factor_[plan_.slot(pattern_[k])] = weight * entries_[k] + (k < std::size_t(plan_.size()) ? shift : 0);
  }
  for (const int node : anchors_)
    factor_[plan_.slot({node, node})] += entries_[node] > 0 ? weight * entries_[node] : 1;
  return plan_.factorize(factor_.data(), workers);
}

std::vector<double> AnchoredLaplacian::by_node(const std::vector<double>& by_position) const {
  std::vector<double> values(by_position.size());
  for (int node = 0; node < plan_.size(); ++node) values[node] = by_position[plan_.position(node)];
  return values;
}

std::vector<double> AnchoredLaplacian::inverse_row_sums() const {
  std::vector<double> sums(plan_.size(), 1.0);
  plan_.forward(factor_.data(), sums.data());
  plan_.backward(factor_.data(), sums.data());
  return by_node(sums);
}

// The recursion of Takahashi, Fagan and Chin (1973). From the last column to the first, it replaces the
// factor by the inverse's entries on the same pattern.
std::vector<double> AnchoredLaplacian::inverse_diagonal(const Workers& workers) {
  std::vector<double> diagonal(plan_.size());
  Eigen::MatrixXd inverse;  // its lower triangle, on one supernode's rows
  for (auto node = plan_.supernodes().rbegin(); node != plan_.supernodes().rend(); ++node) {
    const int width = node->width, n_lower = node->height - width;
    inverse.resize(node->height, node->height);
    const Update* run = node->updates;
    for (int j = 0; j < n_lower; ++j) {
      if (j == run->end) ++run;
      const double* column = factor_.data() + run->values + std::int64_t{run->place[j]} * run->height;
      for (int i = j; i < n_lower; ++i) inverse(width + i, width + j) = column[run->place[i]];
    }
    Eigen::Map<Eigen::MatrixXd> panel(factor_.data() + node->values, node->height, width);
    for (int j = width - 1; j >= 0; --j) {
      workers.checkpoint();
      const int below = node->height - j - 1;
      const Eigen::VectorXd regression = -panel(j, j) * panel.col(j).tail(below);
      const Eigen::VectorXd covariance =
          inverse.bottomRightCorner(below, below).selfadjointView<Eigen::Lower>() * regression;
      diagonal[node->first + j] = panel(j, j) * panel(j, j) + regression.dot(covariance);
      inverse(j, j) = panel(j, j) = diagonal[node->first + j];
      inverse.col(j).tail(below) = panel.col(j).tail(below) = covariance;
    }
  }
  return by_node(diagonal);
}

// The field's covariance is H M^-1 H, where H centres each component.
std::vector<double> icar_variances(const Graph& graph, const Workers& workers) {
  AnchoredLaplacian laplacian(graph, workers);
  require(std::isfinite(laplacian.factorize(0, 1, workers)),
          "the graph's weights differ too much in size for its field to be scaled");
  const std::vector<double> sums = laplacian.inverse_row_sums(),
                            diagonal = laplacian.inverse_diagonal(workers);
  std::vector<double> variances;
  for (const auto& nodes : graph.components()) {
    const auto size = static_cast<double>(nodes.size());
    double total = 0, log_product = 0;
    for (const int node : nodes) total += sums[node];
    for (const int node : nodes)
      log_product += std::log(diagonal[node] + (total / size - 2 * sums[node]) / size);
    variances.push_back(nodes.size() == 1 ? 1 : std::exp(log_product / size));
  }
  return variances;
}

const LaplacianDeterminant::Series& LaplacianDeterminant::series_from(int start) const {
  const std::lock_guard lock(mutex_);
  if (const auto known = series_.find(start); known != series_.end()) return known->second;
  Series series{};
  for (int j = 0; j < kNodes; ++j) {
    const double angle = std::numbers::pi * (j + 0.5) / kNodes;
    double value = laplacian_.factorize(1, std::exp(start + (1 + std::cos(angle)) / 2), Workers());
    // As (I + c L) 1 = 1, taking an anchor out multiplies the determinant by that row's sum in M^-1.
    const std::vector<double> sums = laplacian_.inverse_row_sums();
    for (const int anchor : laplacian_.anchors()) value += std::log(sums[anchor]);
    for (int k = 0; k < kNodes; ++k) series[k] += value * std::cos(k * angle) * (k == 0 ? 1 : 2) / kNodes;
  }
  return series_[start] = series;
}

double LaplacianDeterminant::log_determinant(double c) const {
  const double t = std::log(c);
  if (!std::isfinite(t)) return c == 0 ? 0 : std::numeric_limits<double>::quiet_NaN();
  const double start = std::floor(t), x = 2 * (t - start) - 1;
  const Series& series = series_from(static_cast<int>(start));
  double next = 0, after = 0;  // Clenshaw's recurrence
  for (int k = kNodes - 1; k > 0; --k) after = std::exchange(next, series[k] + 2 * x * next - after);
  return series[0] + x * next - after;
}

}  // namespace gibbous
