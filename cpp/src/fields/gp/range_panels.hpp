#pragma once

#include <array>
#include <vector>

#include "fields/gp/gp_kernels.hpp"
#include "gibbous/mcmc/diagnostics.hpp"

namespace gibbous {

/// Draws sorted by range and cut into panels. Kriging weights are smooth in log range, so a factorisation at
/// each of a panel's Chebyshev nodes serves all its draws. A panel of few draws has their ranges as its
/// nodes.
struct RangePanels {
  struct Panel {
    int begin, end;  ///< slots
    std::array<double, kNodes> inverse_ranges;
  };

  /// The first two columns of `draws` are sigma and the range.
  explicit RangePanels(const DrawsView& draws);

  int n_slots() const { return static_cast<int>(sigma.size()); }

  std::vector<Panel> panels;
  std::vector<int> slot_of_draw;
  std::vector<double> sigma, basis;  ///< by slot, as in DrawPanel; zero where a panel is padded
};

}  // namespace gibbous
