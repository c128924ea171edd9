#include "linalg/screened_columns.hpp"

#include <algorithm>
#include <utility>

#include "gibbous/linalg/graph.hpp"

namespace gibbous {
namespace {

constexpr double kMostPairsOverOwn = 8;
constexpr double kMostPairs = 2e9;  // so that slots fit an int

/// The nodes outside the field that meet one node of it, and otherwise only neighbours of that node.
std::vector<int> nested_nodes(int n_free, std::span<const Entry> entries, const std::vector<bool>& in_field) {
  std::vector<Edge> edges;
  for (const auto [row, column] : entries) {
    if (!in_field[row] || !in_field[column]) edges.push_back({row, column});
  }
  const Graph graph(static_cast<int>(in_field.size()), std::move(edges));
  std::vector<int> nested;
  for (int node = 0; node < n_free; ++node) {
    const auto neighbours = graph.neighbours(node);
    const auto host = std::ranges::find_if(neighbours, [&](int other) { return in_field[other]; });
    if (in_field[node] || host == neighbours.end()) continue;
    const auto shared = [&](int other) {
      return other == *host || std::ranges::binary_search(graph.neighbours(*host), other);
    };
    if (std::ranges::all_of(neighbours, shared)) nested.push_back(node);
  }
  return nested;
}

/// Earlier columns, each waiting at the next of its rows, which it will update.
class WaitingColumns {
 public:
  explicit WaitingColumns(int size) : first_at_(size, -1) {}

  /// `rows` increase.
  void add(std::span<const int> rows) {
    const std::size_t begin = rows_.size();
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    columns_.push_back({begin, rows_.size(), -1});
    enqueue(static_cast<int>(columns_.size()) - 1);
  }

  /// Visits the later rows of every column that waits at `row`, and moves those columns on.
  template <class Visit>
  void pass(int row, Visit&& visit) {
    for (int k = first_at_[row], next = -1; k >= 0; k = next) {
      Column& column = columns_[k];
      next = column.next;
      for (std::size_t i = ++column.at; i < column.end; ++i) visit(rows_[i]);
      enqueue(k);
    }
  }

 private:
  struct Column {
    std::size_t at, end;
    int next;
  };

  void enqueue(int k) {
    Column& column = columns_[k];
    if (column.at < column.end) column.next = std::exchange(first_at_[rows_[column.at]], k);
  }

  std::vector<int> rows_, first_at_;
  std::vector<Column> columns_;
};

ScreenedColumns screen_one_field(int size, int n_free, std::span<const Entry> entries,
                                 const Screening& screening, int first_node, const Workers& workers) {
  std::vector<bool> in_field(size, false);
  std::fill_n(in_field.begin() + first_node, screening.order.size(), true);
  std::vector<int> node_at = nested_nodes(n_free, entries, in_field);
  const int n_nested = static_cast<int>(node_at.size());
  for (const int site : screening.order) node_at.push_back(first_node + site);
  const int n_first = static_cast<int>(node_at.size());
  ScreenedColumns columns;
  columns.order = node_at;
  columns.n_nested = n_nested;

  std::vector<int> place(size, -1);
  for (int j = 0; j < n_first; ++j) place[node_at[j]] = j;
  for (int node = 0; node < size; ++node) {
    if (place[node] >= 0) continue;
    place[node] = static_cast<int>(node_at.size());
    node_at.push_back(node);
  }

  const Adjacency later = neighbours_by_position(entries, place, true);
  const auto n_near = static_cast<double>(screening.near_to(0).size());
  double pairs_left = std::min(kMostPairsOverOwn * n_first * n_near * n_near / 2, kMostPairs);
  WaitingColumns waiting(size);
  std::vector<int> rows, kept, seen_by(size, -1), near_to(size, -1);
  for (int j = 0; j < size; ++j) {
    workers.checkpoint();
    rows.clear();
    const auto add = [&](int row) {
      if (std::exchange(seen_by[row], j) != j) rows.push_back(row);
    };
    for (const int row : later[j]) add(row);
    waiting.pass(j, add);
    if (j >= n_first) {
      for (const int row : rows) columns.remaining.push_back({node_at[row], node_at[j]});
      continue;
    }

    if (j >= n_nested) {
      for (const int site : screening.near_to(node_at[j] - first_node)) {
        if (site >= 0) near_to[place[first_node + site]] = j;
      }
    }
    std::ranges::sort(rows);
    kept.clear();
    for (const int row : rows)
      (j < n_nested || row >= n_first || near_to[row] == j ? kept : columns.dropped.nodes).push_back(row);
    columns.dropped.start.push_back(columns.dropped.nodes.size());
    for (const int row : kept) columns.kept.push_back({node_at[row], node_at[j]});
    waiting.add(kept);
    pairs_left -= static_cast<double>(kept.size() * kept.size()) / 2;
    if (pairs_left < 0) throw FactorTooLarge("a field is too densely connected to the other terms");
  }
  return columns;
}

/// Follows each node of the field with its twin, which lies `shift` further on.
ScreenedColumns with_twins(const ScreenedColumns& single, int first_node, int shift) {
  const int n_nested = single.n_nested, n_sites = static_cast<int>(single.order.size()) - n_nested;
  const auto copies = [&](int node) { return node >= first_node && node < first_node + n_sites ? 2 : 1; };
  ScreenedColumns both;
  both.n_nested = n_nested;
  both.remaining = single.remaining;
  for (int j = 0; const int node : single.order) {
    for (int copy = 0; copy < copies(node); ++copy) {
      both.order.push_back(node + copy * shift);
      for (const int row : single.dropped[j])
        both.dropped.nodes.insert(both.dropped.nodes.end(), {2 * row - n_nested, 2 * row - n_nested + 1});
      both.dropped.start.push_back(both.dropped.nodes.size());
    }
    if (j++ >= n_nested) both.kept.push_back({node + shift, node});
  }
  for (const auto [row, column] : single.kept) {
    for (int a = 0; a < copies(row); ++a) {
      for (int b = 0; b < copies(column); ++b) both.kept.push_back({row + a * shift, column + b * shift});
    }
  }
  return both;
}

}  // namespace

ScreenedColumns screen_columns(int size, int n_free, std::span<const Entry> entries,
                               const ScreenedFields& fields, const Workers& workers) {
  const Screening& screening = *fields.screening;
  const int first = fields.first_nodes.front(), second = fields.first_nodes.back();
  if (first == second) return screen_one_field(size, n_free, entries, screening, first, workers);

  const auto untwinned = [&](int node) {
    return node >= second && node < second + std::ssize(screening.order) ? node - second + first : node;
  };
  std::vector<Entry> merged;
  merged.reserve(entries.size());
  for (const auto [row, column] : entries) merged.push_back({untwinned(row), untwinned(column)});
  return with_twins(screen_one_field(size, n_free, merged, screening, first, workers), first, second - first);
}

}  // namespace gibbous
