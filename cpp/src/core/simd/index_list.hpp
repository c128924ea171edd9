// Positions picked out by vector comparisons, so that rare cases can be packed into full vectors.
#pragma once

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {

/// The positions of the set bits of 0, ..., 15.
alignas(16) inline constexpr int kSetBits[16][4] = {
    {},  {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

/// Appends first + k to the `size` entries of `list` for each true lane k, without a branch, and returns the
/// new size. It may write eight entries past the old size.
GIBBOUS_INLINE int append_true(int* list, int size, Mask mask, int first) {
  using Four = int __attribute__((vector_size(16)));
  const unsigned lanes = true_lanes(mask);
  for (int lane = 0; lane < kLanes; lane += 4) {
    const unsigned bits = (lanes >> lane) & 15;
    Four positions;
    __builtin_memcpy(&positions, kSetBits[bits], sizeof positions);
    positions += first + lane;
    __builtin_memcpy(list + size, &positions, sizeof positions);
    size += static_cast<int>((0x4332322132212110ULL >> (4 * bits)) & 15);  // the count of set bits
  }
  return size;
}

/// Drops the entries at the end of an ascending list that point past `n`, and returns the new size.
GIBBOUS_INLINE int trim(const int* list, int size, int n) {
  while (size > 0 && list[size - 1] >= n) --size;
  return size;
}

/// Fills the last vector of a list that is not empty with copies of its first entry.
GIBBOUS_INLINE void pad(int* list, int size) {
  const int first = list[0];
  for (int lane = 0; lane < kLanes; ++lane) list[size + lane] = first;
}

/// to[k] = from[list[k]], through the last vector of a padded list.
GIBBOUS_INLINE void gather_all(const double* from, const int* list, int size, double* to) {
  for (int k = 0; k < size; k += kLanes) store(to + k, gather(from, list + k));
}

}  // namespace gibbous::GIBBOUS_ISA
