#include "mixed/plan/cells.hpp"

#include <bit>
#include <numeric>

#include "core/simd/dispatch.hpp"

namespace gibbous {
namespace {

/// Every column of numbers that sets a row's predictor.
struct Design {
  explicit Design(const MixedModel& model) {
    if (model.offset.size() > 0) reals.push_back(model.offset.data());
    for (const auto& term : model.terms) {
      const TermStructure& structure = term->structure();
      for (const auto& column : structure.indexed) {
        integers.push_back(column.index.data());
        if (!column.weight.empty()) reals.push_back(column.weight.data());
      }
      for (Eigen::Index j = 0; j < structure.border.cols(); ++j)
        reals.push_back(structure.border.col(j).data());
      if (structure.offset.size() > 0) reals.push_back(structure.offset.data());
    }
  }

  std::uint64_t hash(int row) const {
    std::uint64_t hash = 0;
    const auto mix = [&](std::uint64_t bits) {
      hash = (hash ^ bits ^ ((hash ^ bits) >> 32)) * 0x9e3779b97f4a7c15ULL;
    };
    for (const int* column : integers) mix(column[row]);
    for (const double* column : reals) mix(std::bit_cast<std::uint64_t>(column[row] + 0.));  // -0 is 0
    return hash;
  }

  bool same(int a, int b) const {
    const auto agrees = [&](const auto* column) { return column[a] == column[b]; };
    return std::ranges::all_of(integers, agrees) && std::ranges::all_of(reals, agrees);
  }

  std::vector<const int*> integers;
  std::vector<const double*> reals;
};

/// For each row, the first row with its design.
std::vector<int> first_alike(const MixedModel& model) {
  const Design design(model);
  const int n_rows = static_cast<int>(model.y.size()), bits = std::bit_width(2U * n_rows);
  std::vector<int> first(n_rows), table(std::size_t{1} << bits, -1);
  for (int row = 0; row < n_rows; ++row) {
    std::size_t at = design.hash(row) >> (64 - bits);
    while (table[at] >= 0 && !design.same(table[at], row)) at = (at + 1) & (table.size() - 1);
    if (table[at] < 0) table[at] = row;
    first[row] = table[at];
  }
  return first;
}

/// Sorted by the largest term's index, for the cache, and then dealt from a few piles in turn, so that
/// neighbouring cells seldom wait to add to the same sum.
std::vector<int> visiting_order(std::vector<int> rows, const MixedModel& model) {
  const TermStructure* largest = nullptr;
  for (const auto& term : model.terms) {
    const TermStructure& structure = term->structure();
    if (!structure.indexed.empty() && (largest == nullptr || structure.n_sparse > largest->n_sparse)) {
      largest = &structure;
    }
  }
  if (largest == nullptr) return rows;
  std::ranges::stable_sort(rows, {}, [&](int row) { return largest->indexed[0].index[row]; });
  constexpr std::size_t kPiles = 4;
  const std::size_t pile = (rows.size() + kPiles - 1) / kPiles;
  std::vector<int> dealt;
  dealt.reserve(padded(rows.size()));
  for (std::size_t depth = 0; depth < pile; ++depth) {
    for (std::size_t k = depth; k < rows.size(); k += pile) dealt.push_back(rows[k]);
  }
  return dealt;
}

}  // namespace

Cells::Cells(const MixedModel& model, bool merge) : cell_of_row(model.y.size()) {
  std::vector<int> first(model.y.size());
  std::iota(first.begin(), first.end(), 0);
  if (merge) first = first_alike(model);
  for (int row = 0; row < std::ssize(first); ++row) {
    if (first[row] == row) row_of_cell.push_back(row);
  }
  row_of_cell = visiting_order(std::move(row_of_cell), model);
  for (int cell = 0; cell < size(); ++cell) cell_of_row[row_of_cell[cell]] = cell;
  for (int row = 0; row < std::ssize(first); ++row) cell_of_row[row] = cell_of_row[first[row]];
  row_of_cell.resize(padded(row_of_cell.size()), 0);
}

}  // namespace gibbous
