#pragma once

#include "gibbous/linalg/entry.hpp"

namespace gibbous {

/// Says that a precision matrix is the Kronecker product of two others, and that each one's constraints hold
/// at every value of the other. The sampler may then take it apart, which repays where its whole factor would
/// be slow.
struct Kronecker {
  /// The most values that the smaller factor may have for that.
  static constexpr int kMostSmall = 256;

  struct Factor {
    int size = 0;
    std::vector<Entry> pattern;
    /// For each entry, the product's that is it times one fixed diagonal entry of the other factor.
    std::vector<int> entry_of_product;
    std::vector<Constraint> constraints;
    std::vector<int> anchors;
    Screening screening;
  };

  Factor large, small;
  /// Roughly the work of a whole factor over that of a separated one. If infinite, it is always taken apart.
  double saving = 0;
  int shared_entry = 0;    ///< the product's entry that is those two diagonal ones' product
  std::vector<int> value;  ///< value[t * large.size + a] is the product's that pairs a with the small one's t
};

}  // namespace gibbous
