#include "partition/summaries/summary_kernels.hpp"

#include "core/simd/vec.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

/// Sums `kVectors` vectors of each row, with even and odd draws apart to shorten the chain of additions.
template <int kVectors>
GIBBOUS_INLINE void sum_strip(const double* table, std::int64_t width, const int* first_row,
                              const std::uint16_t* labels, int n_draws, double* sums) {
  Vec even[kVectors] = {}, odd[kVectors] = {};
  const auto add = [&](Vec* totals, int t) {
    const double* row = table + (first_row[t] + labels[t]) * width;
    for (int j = 0; j < kVectors; ++j) totals[j] += load(row + j * kLanes);
  };
  for (int t = 0; t + 1 < n_draws; t += 2) add(even, t), add(odd, t + 1);
  if (n_draws % 2 == 1) add(even, n_draws - 1);
  for (int j = 0; j < kVectors; ++j) store(sums + j * kLanes, even[j] + odd[j]);
}

void sum_rows(const double* table, int width, const int* first_row, const std::uint16_t* labels, int n_draws,
              int count, double* sums) {
  int k = 0;
  for (; k + 3 * kLanes < count; k += 4 * kLanes) {
    sum_strip<4>(table + k, width, first_row, labels, n_draws, sums + k);
  }
  for (; k + kLanes < count; k += 2 * kLanes)
    sum_strip<2>(table + k, width, first_row, labels, n_draws, sums + k);
  if (k < count) sum_strip<1>(table + k, width, first_row, labels, n_draws, sums + k);
}

int count_equal(const std::uint16_t* first, const std::uint16_t* second, int n_draws) {
  constexpr int kBlock = 1 << 15;  // short enough for 16-bit lanes to count
  int total = 0;
  for (int start = 0; start < n_draws; start += kBlock) {
    const int length = n_draws - start < kBlock ? n_draws - start : kBlock;
    std::uint16_t equal = 0;
    for (int t = 0; t < length; ++t) equal += first[start + t] == second[start + t];
    total += equal;
  }
  return total;
}

}  // namespace

const SummaryKernels summary_kernels = {sum_rows, count_equal};

}  // namespace gibbous::GIBBOUS_ISA
