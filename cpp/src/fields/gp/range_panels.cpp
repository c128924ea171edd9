#include "fields/gp/range_panels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/checks.hpp"

namespace gibbous {
namespace {

constexpr double kWidestPanel = 0.75;  // in log range

/// On [-1, 1].
double chebyshev_node(int node) { return std::cos(std::numbers::pi * (node + 0.5) / kNodes); }

}  // namespace

RangePanels::RangePanels(const DrawsView& draws) : slot_of_draw(draws.n_rows) {
  const int n = static_cast<int>(draws.n_rows);
  std::vector<std::pair<double, int>> sorted(n);
  for (int draw = 0; draw < n; ++draw) {
    const double scale = draws(draw, 0), range = draws(draw, 1);
    require(scale >= 0 && std::isfinite(scale) && range > 1e-300 && std::isfinite(range), "draw ", draw,
            " has sigma ", scale, " and range ", range, ", but both must be positive and finite");
    sorted[draw] = {std::log(range), draw};
  }
  std::ranges::sort(sorted);
  std::array<double, kNodes> nodes;
  for (int node = 0; node < kNodes; ++node) nodes[node] = chebyshev_node(node);

  for (int first = 0, count = 0; first < n; first += count) {
    const double lowest = sorted[first].first;
    for (count = 1; first + count < n && sorted[first + count].first <= lowest + kWidestPanel;) ++count;
    const bool exact = count <= kNodes;
    if (exact) count = std::min(kNodes, n - first);
    const double radius = (sorted[first + count - 1].first - lowest) / 2, centre = lowest + radius;

    Panel& panel = panels.emplace_back(Panel{n_slots(), n_slots() + padded(count), {}});
    for (int node = 0; node < kNodes; ++node) {
      const double at =
          exact ? sorted[first + std::min(node, count - 1)].first : centre + radius * nodes[node];
      panel.inverse_ranges[node] = std::exp(-at);
    }
    sigma.resize(panel.end);
    basis.resize(sigma.size() * kNodes);
    for (int k = 0; k < count; ++k) {
      const auto [log_range, draw] = sorted[first + k];
      const std::size_t slot = slot_of_draw[draw] = panel.begin + k;
      const double x = radius > 0 ? (log_range - centre) / radius : 0;
      sigma[slot] = draws(draw, 0);
      for (int node = 0; node < kNodes; ++node) {
        double weight = !exact || node == k;  // Lagrange's polynomial
        for (int other = 0; other < kNodes && !exact; ++other) {
          if (other != node) weight *= (x - nodes[other]) / (nodes[node] - nodes[other]);
        }
        basis[(slot / kMaxLanes * kNodes + node) * kMaxLanes + slot % kMaxLanes] = weight;
      }
    }
  }
}

}  // namespace gibbous
