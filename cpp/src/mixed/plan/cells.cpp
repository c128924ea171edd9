#include "mixed/plan/cells.hpp"

#include <bit>
#include <numeric>

#include "core/simd/dispatch.hpp"
#include "likelihoods/row_columns.hpp"

namespace gibbous {
namespace {

/// Every column of numbers that rows must share in order to merge.
struct Design {
  explicit Design(const MixedModel& model) {
    for (int k = 0; k < model.n_predictors(); ++k) add(model.predictor(k).offset);
    if (!model.family->traits().sums_rows) add(model.y), add(model.upper), add(model.trials);
    for (const Term* term : model.all_terms()) {
      const TermStructure& structure = term->structure();
      for (const auto& column : structure.indexed) {
        integers.push_back(column.index.data());
        if (!column.weight.empty()) reals.push_back(column.weight.data());
      }
      for (Eigen::Index j = 0; j < structure.border.cols(); ++j)
        reals.push_back(structure.border.col(j).data());
      add(structure.offset);
    }
  }

  void add(const Eigen::VectorXd& column) {
    if (column.size() > 0) reals.push_back(column.data());
  }
  /// By which -0 is 0, and a missing value equals itself.
  static std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value + 0.); }

  std::uint64_t hash(int row) const {
    std::uint64_t hash = 0;
    const auto mix = [&](std::uint64_t bits) {
      hash = (hash ^ bits ^ ((hash ^ bits) >> 32)) * 0x9e3779b97f4a7c15ULL;
    };
    for (const int* column : integers) mix(column[row]);
    for (const double* column : reals) mix(bits_of(column[row]));
    return hash;
  }

  bool same(int a, int b) const {
    const auto agrees = [&](const auto* column) { return bits_of(column[a]) == bits_of(column[b]); };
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

/// Sorted by the largest term's index, for the cache, and then cut into a few parts that take turns, so that
/// neighbouring cells seldom wait to add to the same sum. The parts' length is odd, which puts them out of
/// step in most balanced designs.
std::vector<int> visiting_order(std::vector<int> rows, const MixedModel& model) {
  const TermStructure* largest = nullptr;
  for (const Term* term : model.all_terms()) {
    const TermStructure& structure = term->structure();
    if (!structure.indexed.empty() && (largest == nullptr || structure.n_sparse > largest->n_sparse)) {
      largest = &structure;
    }
  }
  if (largest == nullptr) return rows;
  std::ranges::stable_sort(rows, {}, [&](int row) { return largest->indexed[0].index[row]; });
  constexpr std::size_t kParts = 8;
  const std::size_t part = (rows.size() + kParts - 1) / kParts | 1;
  std::vector<int> order;
  order.reserve(padded(rows.size()));
  for (std::size_t depth = 0; depth < part; ++depth) {
    for (std::size_t k = depth; k < rows.size(); k += part) order.push_back(rows[k]);
  }
  return order;
}

}  // namespace

Cells::Cells(const MixedModel& model, bool merge) : cell_of_row(model.y.size()) {
  std::vector<int> first(model.y.size());
  std::iota(first.begin(), first.end(), 0);
  if (merge && model.units.empty()) first = first_alike(model);
  for (int row = 0; row < std::ssize(first); ++row) {
    if (first[row] == row) row_of_cell.push_back(row);
  }
  row_of_cell = model.units.empty() ? visiting_order(std::move(row_of_cell), model) : order_by_unit(model);
  for (int cell = 0; cell < size(); ++cell) {
    if (row_of_cell[cell] >= 0) cell_of_row[row_of_cell[cell]] = cell;
    row_of_cell[cell] = std::max(row_of_cell[cell], 0);
  }
  for (int row = 0; row < std::ssize(first); ++row) cell_of_row[row] = cell_of_row[first[row]];
  row_of_cell.resize(padded(row_of_cell.size()), 0);
}

}  // namespace gibbous
