#include "linalg/sparse_cholesky.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <utility>

#include "gibbous/core/machine.hpp"

namespace gibbous {
namespace {

constexpr int kWidest = 48;          // so that a panel stays in cache
constexpr double kZeroShare = 0.12;  // of a panel, that may be stored zeros
constexpr double kWorkPerBatch = 3e7;

double* scratch(std::size_t size) {
  thread_local std::vector<double> buffer;
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

/// A chain holds two factors beside their plan.
void require_room(int size, double n_values, double n_places) {
  const double bytes = 2 * sizeof(double) * n_values + sizeof(int) * n_places;
  if (bytes < 1e8 || bytes <= usable_bytes() / 2) return;
  throw FactorTooLarge(
      "a field is too large or too densely connected: the sparse factor of its " + std::to_string(size) +
      " values would take " + std::to_string(std::lround(bytes / 1e6)) +
      " MB, more than half of the usable memory; keep only near neighbours, or use fewer levels");
}

}  // namespace

SparseCholesky::SparseCholesky(int size, std::span<const Entry> entries, int n_negative, int n_last,
                               const Workers& workers, const ScreenedFields& fields, int n_copies,
                               bool bundled) {
  const NodeCounts nodes{size - n_negative - n_last, n_negative, n_last, n_copies};
  ScreenedColumns screened;
  if (fields.screening != nullptr) {
    screened = screen_columns(size, nodes.values, entries, fields, workers);
    n_screened_ = static_cast<int>(screened.order.size());
    first_twinned_ = fields.first_nodes.size() > 1 ? screened.n_nested : n_screened_;
    n_screened_supernodes_ = (first_twinned_ + n_screened_) / 2;
    dropped_ = std::move(screened.dropped);
    entries = screened.remaining;
  }
  Elimination plan = plan_elimination(nodes, entries, screened.order, workers);
  std::vector<Entry> with_fill;
  if (bundled && n_screened_ == 0) {
    bundles_ = Bundles(plan, nodes.values, entries);
    n_values_ = bundles_.n_values();
    with_fill = bundles_.fill();
    with_fill.insert(with_fill.end(), entries.begin(), entries.end());
    entries = with_fill;
  }
  position_ = plan.position;  // until the plan is complete, positions are steps
  step_.resize(size);
  std::iota(step_.begin(), step_.end(), 0);
  std::vector<int> kinds(size);
  for (int node = 0; node < size; ++node) kinds[position_[node]] = nodes.kind(node);
  if (n_screened_ > 0) {
    // To the plan these columns are isolated. Twins become one supernode.
    for (const Entry entry : screened.kept) ++plan.count[position_[entry.column]];
    for (int j = first_twinned_; j < n_screened_; j += 2) plan.parent[j] = j + 1;
    screened.kept.insert(screened.kept.end(), entries.begin(), entries.end());
    entries = screened.kept;
  }
  group_columns(plan, kinds);
  find_rows(entries);
  first_dropped_ = n_values_;
  n_values_ += std::ssize(dropped_.nodes) + 2 * n_screened_ - first_twinned_;
  workers.checkpoint();
  plan_screened_updates();
  workers.checkpoint();
  plan_updates();
  count_work();
  sort_positions_by_kind(nodes, kinds);
}

void SparseCholesky::sort_positions_by_kind(NodeCounts nodes, const std::vector<int>& kinds) {
  int next[] = {0, nodes.values, nodes.values + nodes.multipliers};
  std::vector<int> position_at(size());
  for (int step = 0; step < size(); ++step) position_at[step] = next[kinds[step]]++;
  bundles_.finish([this](int row, int column) { return slot_at(row, column); }, position_at);
  for (int step = 0; step < size(); ++step) step_[position_at[step]] = step;
  for (int& position : position_) position = position_at[position];
  for (int& row : rows_) row = position_at[row];
  for (Supernode& node : supernodes_) node.first = position_at[node.first];
}

void SparseCholesky::count_work() {
  const auto n_dropped = static_cast<double>(dropped_.nodes.size());
  factor_work_ = 2 * n_dropped + bundles_.factor_work();
  solve_work_ = n_dropped + bundles_.solve_work();
  double next_batch = kWorkPerBatch;
  for (std::size_t s = 0; s < supernodes_.size(); ++s) {
    const double width = supernodes_[s].width, height = supernodes_[s].height, lower = height - width;
    factor_work_ += width * (15 + 3 * height + width * height / 8) + lower * lower * (0.6 + width / 12);
    solve_work_ += width * (6 + width + lower * (width < 3 ? 1.5 : 0.5));
    scratch_size_ = std::max(scratch_size_, static_cast<std::size_t>((width + 4) * (height + 2 * kMaxLanes)));
    if (std::cmp_greater_equal(s, n_screened_supernodes_) &&
        (factor_work_ >= next_batch || s + 1 == supernodes_.size())) {
      batch_ends_.push_back(s + 1);
      next_batch = factor_work_ + kWorkPerBatch;
    }
  }
}

void SparseCholesky::group_columns(const Elimination& plan, const std::vector<int>& kinds) {
  double entries = 0;  // true ones, in the open supernode
  supernode_of_.resize(bundles_.n_columns());
  for (int j = bundles_.n_columns(); j < size(); ++j) {
    bool joins = !supernodes_.empty() && plan.parent[j - 1] == j && kinds[j - 1] == kinds[j] &&
                 supernodes_.back().width < kWidest;
    if (joins && plan.count[j - 1] != plan.count[j] + 1) {
      const double width = supernodes_.back().width + 1;
      const double stored = width * plan.count[j] + width * (width - 1) / 2;
      joins = stored - (entries + plan.count[j]) <= kZeroShare * stored;
    }
    if (!joins) {
      supernodes_.push_back({j, 0, 0, kinds[j] == 1 ? -1. : 1., 0, nullptr, nullptr});
      entries = 0;
    }
    Supernode& open = supernodes_.back();
    open.height = open.width++ + plan.count[j];
    entries += plan.count[j];
    supernode_of_.push_back(static_cast<int>(supernodes_.size()) - 1);
  }
}

/// A supernode's rows are its columns' own entries and the lower rows of its children. A screened
/// column is no child: its fill is among the entries.
void SparseCholesky::find_rows(std::span<const Entry> entries) {
  const Adjacency later = neighbours_by_position(entries, position_, true);
  std::size_t n_rows = 0;
  for (const auto& node : supernodes_) n_rows += node.height;
  rows_.reserve(n_rows);

  const int n_supernodes = static_cast<int>(supernodes_.size());
  std::vector<int> first_child(n_supernodes, -1), sibling(n_supernodes), seen_by(size(), -1);
  for (int s = 0; s < n_supernodes; ++s) {
    Supernode& node = supernodes_[s];
    const auto start = std::ssize(rows_);
    const auto add = [&](int row) {
      if (seen_by[row] != s) rows_.push_back(row);
      seen_by[row] = s;
    };
    for (int j = node.first; j < node.first + node.width; ++j) {
      add(j);
      for (const int row : later[j]) add(row);
    }
    for (int c = first_child[s]; c >= 0; c = sibling[c]) {
      std::for_each(supernodes_[c].rows + supernodes_[c].width, supernodes_[c].rows + supernodes_[c].height,
                    add);
    }
    std::sort(rows_.begin() + start, rows_.end());
    node.rows = rows_.data() + start;
    node.values = n_values_;
    n_values_ += std::int64_t{node.width} * node.height;
    if (s >= n_screened_supernodes_ && node.height > node.width) {
      const int parent = supernode_of_[node.rows[node.width]];
      sibling[s] = first_child[parent];
      first_child[parent] = s;
    }
  }
}

void SparseCholesky::plan_updates() {
  const auto for_each_run = [this](const Supernode& node, auto visit) {
    const std::span lower(node.rows + node.width, node.rows + node.height);
    for (int begin = 0, end = 0; begin < std::ssize(lower); begin = end) {
      const int target = supernode_of_[lower[begin]];
      while (end < std::ssize(lower) && supernode_of_[lower[end]] == target) ++end;
      visit(lower.subspan(begin), begin, end, supernodes_[target]);
    }
  };
  const std::span whole = std::span(supernodes_).subspan(n_screened_supernodes_);
  std::size_t n_updates = 0, n_places = 0;
  for (const auto& node : whole) {
    for_each_run(node, [&](std::span<const int> rows, int, int, const Supernode&) {
      ++n_updates;
      n_places += rows.size();
    });
  }
  require_room(size(), static_cast<double>(n_values_), static_cast<double>(n_places));
  updates_.reserve(n_updates);
  places_.reserve(n_places);
  for (auto& node : whole) {
    node.updates = updates_.data() + updates_.size();
    for_each_run(node, [&](std::span<const int> rows, int begin, int end, const Supernode& target) {
      updates_.push_back({end, target.height, target.values, places_.data() + places_.size() - begin});
      int place = 0;
      for (const int row : rows) {
        while (target.rows[place] != row) ++place;
        places_.push_back(place);
      }
    });
  }
}

void SparseCholesky::plan_screened_updates() {
  if (n_screened_ == 0) return;
  if (n_values_ > INT_MAX)
    throw FactorTooLarge("a field is too large: its factor would have more than 2e9 entries");
  const std::span screened = std::span(supernodes_).first(n_screened_supernodes_);
  std::size_t n_pairs = 0;
  for (const auto& node : screened) n_pairs += node.height * (node.height - std::size_t{1}) / 2;
  screened_targets_.reserve(n_pairs);
  for (const auto& node : screened) {
    for (int a = node.width; a < node.height; ++a) {
      for (int b = a; b < node.height; ++b)
        screened_targets_.push_back(static_cast<int>(slot_at(node.rows[b], node.rows[a])));
    }
  }
}

std::int64_t SparseCholesky::slot(Entry entry) const {
  const auto [column, row] = std::minmax(step_[position_[entry.row]], step_[position_[entry.column]]);
  return slot_at(row, column);
}

std::int64_t SparseCholesky::slot_at(int row, int column) const {
  if (column < bundles_.n_columns()) return bundles_.slot_at(row, column);
  const Supernode& node = supernodes_[supernode_of_[column]];
  const auto step_of = [this](int position) { return step_[position]; };
  const auto place =
      std::ranges::lower_bound(node.rows, node.rows + node.height, row, {}, step_of) - node.rows;
  if (place < node.height && step_[node.rows[place]] == row)
    return node.values + std::int64_t{column - step_[node.first]} * node.height + place;
  return first_dropped_ + (&*std::ranges::lower_bound(dropped_[column], row) - dropped_.nodes.data());
}

Dropped SparseCholesky::dropped() const {
  return {n_screened_,           first_twinned_, dropped_.start.data(),
          dropped_.nodes.data(), first_dropped_, first_dropped_ + std::ssize(dropped_.nodes)};
}

double SparseCholesky::factorize(double* factor, const Workers& workers, bool cautious) const {
  double log_diagonal = n_screened_ == 0
                            ? bundle_kernels().factorize(bundles_.begin(), bundles_.end(), factor)
                            : screened_kernels().factorize(supernodes_.data(), dropped(),
                                                           screened_targets_.data(), cautious, factor);
  const Supernode* begin = supernodes_.data() + n_screened_supernodes_;
  for (const std::size_t batch_end : batch_ends_) {
    if (std::isnan(log_diagonal)) break;
    workers.checkpoint();
    const Supernode* end = supernodes_.data() + batch_end;
    log_diagonal += cholesky_kernels().factorize(begin, end, factor, scratch(scratch_size_));
    begin = end;
  }
  return 2 * log_diagonal;
}

void SparseCholesky::forward(const double* factor, double* x) const {
  bundle_kernels().forward(bundles_.begin(), bundles_.end(), factor, x);
  cholesky_kernels().forward(supernodes_.data(), supernodes_.data() + supernodes_.size(), factor, x);
}

void SparseCholesky::backward(const double* factor, double* x) const {
  cholesky_kernels().backward(supernodes_.data(), supernodes_.data() + supernodes_.size(), factor, x,
                              scratch(scratch_size_));
  bundle_kernels().backward(bundles_.begin(), bundles_.end(), factor, x);
}

void SparseCholesky::forward_many(const double* factor, double* b, int stride) const {
  bundle_kernels().forward_many(bundles_.begin(), bundles_.end(), factor, b, stride);
  cholesky_kernels().forward_many(supernodes_.data(), supernodes_.data() + supernodes_.size(), factor, b,
                                  stride);
}

void SparseCholesky::backward_many(const double* factor, double* b, int stride) const {
  cholesky_kernels().backward_many(supernodes_.data(), supernodes_.data() + supernodes_.size(), factor, b,
                                   stride);
}

double SparseCholesky::add_surplus(const double* factor, const double* x, double* out) const {
  return screened_kernels().add_surplus(dropped(), factor, x, out);
}

void SparseCholesky::add_surplus_many(const double* factor, const double* b, int stride, double* out) const {
  screened_kernels().add_surplus_many(dropped(), factor, b, stride, out);
}

void SparseCholesky::multiply_transposed(const double* factor, double* x) const {
  bundle_kernels().multiply_transposed(bundles_.begin(), bundles_.end(), factor, x);
  for (const auto& node : supernodes_) {
    for (int k = 0; k < node.width; ++k) {
      const double* column = factor + node.values + std::int64_t{k} * node.height;
      double value = x[node.first + k] / column[k];
      for (int i = k + 1; i < node.height; ++i) value += column[i] * x[node.rows[i]];
      x[node.first + k] = value;
    }
  }
}

}  // namespace gibbous
