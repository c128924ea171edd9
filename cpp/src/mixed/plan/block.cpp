#include "mixed/plan/block.hpp"

#include <algorithm>
#include <bit>

#include "mixed/settings.hpp"

namespace gibbous {
namespace {

std::vector<double> multiply(const std::vector<double>& a, const std::vector<double>& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  std::vector<double> product(a.size());
  std::ranges::transform(a, b, product.begin(), std::multiplies());
  return product;
}

/// Appends the distinct pairs (a[i], b[i]) to `pairs`, and returns where each cell's pair is.
std::vector<int> number_pairs(const std::vector<int>& a, const std::vector<int>& b,
                              std::vector<Entry>& pairs) {
  std::vector<std::pair<std::int64_t, int>> keyed(a.size());
  for (int i = 0; i < std::ssize(a); ++i) keyed[i] = {std::int64_t{a[i]} << 32 | b[i], i};
  std::ranges::sort(keyed);
  std::vector<int> numbers(a.size());
  for (std::size_t k = 0; k < keyed.size(); ++k) {
    const int i = keyed[k].second;
    if (k == 0 || keyed[k].first != keyed[k - 1].first) pairs.push_back({a[i], b[i]});
    numbers[i] = static_cast<int>(pairs.size()) - 1;
  }
  return numbers;
}

/// A term's columns for the cells. Where every cell has zeros, as under slopes for the levels of a factor,
/// they are packed into fewer.
std::vector<IndexedColumn> packed_columns(const TermStructure& structure, const Cells& cells) {
  std::vector<IndexedColumn> columns;
  for (const auto& [index, weight] : structure.indexed)
    columns.push_back({cells.pick(index), cells.pick(weight)});
  const auto weighted =
      std::ranges::stable_partition(columns, [](const auto& column) { return column.weight.empty(); });
  std::ptrdiff_t n_needed = weighted.size() == columns.size() && !columns.empty();
  for (int cell = 0; cell < cells.size(); ++cell) {
    auto next = weighted.begin();
    for (IndexedColumn& column : weighted) {
      if (column.weight[cell] == 0) continue;
      std::swap(column.index[cell], next->index[cell]);
      std::swap(column.weight[cell], (next++)->weight[cell]);
    }
    n_needed = std::max(n_needed, next - weighted.begin());
  }
  columns.erase(weighted.begin() + n_needed, columns.end());
  return columns;
}

/// The field that keeps the most near values, with another whose values lie on the same rows and sites.
ScreenedFields choose_screened(const std::vector<Block::Member>& members) {
  const Block::Member& first = *std::ranges::max_element(
      members, {}, [](const auto& member) { return member.structure().screening.near.size(); });
  const TermStructure& field = first.structure();
  if (field.screening.order.empty()) return {};
  const auto companion = std::ranges::find_if(members, [&](const Block::Member& member) {
    const TermStructure& other = member.structure();
    const auto equally_near = [&](int value) {
      const auto own = other.screening.near_to(value);
      return std::ranges::equal(own, field.screening.near_to(value).first(own.size()));
    };
    return &member != &first && other.screening.order.size() == field.screening.order.size() &&
           std::ranges::equal(other.indexed, field.indexed, {}, &IndexedColumn::index,
                              &IndexedColumn::index) &&
           std::ranges::all_of(other.screening.order, equally_near);
  });
  ScreenedFields fields{&field.screening, {first.positions[0]}};
  if (companion != members.end()) fields.first_nodes.push_back(companion->positions[0]);
  return fields;
}

}  // namespace

Block::Block(const std::vector<PlacedTerm>& terms, const Cells& cells, const Likelihood::Traits& traits,
             bool may_screen, const Workers& workers)
    : pattern(lay_out(terms, cells, traits.separable, may_screen, workers)),
      n_cells(cells.size()),
      n_predictors(traits.n_predictors) {
  for (auto& member : members) {
    for (const auto [row, column] : member.structure().pattern) {
      if (!member.separated)
        member.slots.push_back(pattern.slot({member.positions[row], member.positions[column]}));
    }
    for (int& value : member.positions) value = pattern.position(value);
    for (int j = 0; j < std::ssize(member.structure().hyperparameters); ++j)
      hypers.push_back(member.first_hyper + j);
  }
  for (auto& column : sparse.columns) {
    for (int& value : column.index) value = pattern.position(value);
    sparse.products.push_back({{column.index, multiply(column.weight, column.weight)},
                               triangle_index(column.source, column.source)});
  }
  copy_border(cells);
  cost = Cost(*this, traits);
  // Each shard has a Gram of its own to clear and add up, which must stay a small part of its work.
  const double affordable = kSettings.planning.shard_overhead * cost.gram / static_cast<double>(gram_size());
  n_shards = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp<double>(
      std::min<double>(n_cells / kSettings.planning.cells_per_shard, std::max(2., affordable)), 1,
      kMostShards))));
}

/// Numbers the values, sparse ones first, and finds the pattern of Q + A'WA. Until the constructor goes on,
/// `positions` and the columns' indices hold those numbers.
GaussianPattern Block::lay_out(const std::vector<PlacedTerm>& terms, const Cells& cells, bool separable,
                               bool may_screen, const Workers& workers) {
  int n_sparse = 0;
  for (const auto& term : terms) n_sparse += term.structure().n_sparse;
  int next_sparse = 0, next_border = n_sparse;
  std::vector<Entry> entries, gram_entries;
  std::vector<Constraint> constraints;
  std::vector<int> anchors;

  for (const auto& term : terms) {
    const TermStructure& structure = term.structure();
    std::vector<int> number(structure.size());
    for (int k = 0; k < structure.size(); ++k)
      number[k] = k < structure.n_sparse ? next_sparse++ : next_border++;
    const auto renumbered = [&](std::vector<int> indices) {
      for (int& index : indices) index = number[index];
      return indices;
    };
    for (auto& [index, weight] : packed_columns(structure, cells))
      sparse.columns.push_back({{renumbered(std::move(index)), std::move(weight)}, term.predictor});
    for (const auto [row, column] : structure.pattern) {
      if (std::max(row, column) < structure.n_sparse) entries.push_back({number[row], number[column]});
    }
    for (const auto& [index, weight] : structure.constraints)
      constraints.push_back({renumbered(index), weight});
    for (const int anchor : structure.anchors) anchors.push_back(number[anchor]);

    members.push_back({term, std::move(number), {}});
  }

  gram_entries.resize(n_sparse);
  for (std::size_t a = 0; a < sparse.columns.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      workers.checkpoint();
      const auto &first = sparse.columns[a], &second = sparse.columns[b];
      if (separable && first.source != second.source) continue;
      sparse.products.push_back(
          {{number_pairs(first.index, second.index, gram_entries), multiply(first.weight, second.weight)},
           triangle_index(first.source, second.source)});
    }
  }
  n_gram_entries = std::ssize(gram_entries);
  if (!terms.empty() && terms.back().separated)
    return lay_out_separated(*terms.back().structure().kronecker, std::move(gram_entries),
                             next_border - n_sparse, workers);
  entries.insert(entries.end(), gram_entries.begin() + n_sparse, gram_entries.end());

  GaussianPattern laid_out(n_sparse, next_border - n_sparse, std::move(entries), constraints, anchors,
                           workers, may_screen ? choose_screened(members) : ScreenedFields{});
  for (int value = 0; value < n_sparse; ++value) gram_entries[laid_out.position(value)] = {value, value};
  for (const Entry entry : gram_entries) gram_slots.push_back(laid_out.slot(entry));
  return laid_out;
}

GaussianPattern Block::lay_out_separated(const Kronecker& product, std::vector<Entry> gram_entries,
                                         int n_border, const Workers& workers) {
  gram_entries.erase(gram_entries.begin(), gram_entries.begin() + std::ssize(product.value));
  GaussianPattern laid_out = separation.emplace(product, gram_entries).plan(n_border, workers);
  for (int& value : members.back().positions) value = separation->renumbered(value);
  for (auto& column : sparse.columns) {
    for (int& value : column.index) value = separation->renumbered(value);
  }
  return laid_out;
}

void Block::copy_border(const Cells& cells) {
  const Eigen::Index p = pattern.n_border();
  border_by_chunk.resize(n_cells * p);
  int n_placed = 0;
  for (const auto& member : members) {
    const int count = static_cast<int>(member.structure().border.cols());
    if (count == 0) continue;
    if (border_runs.empty() || border_runs.back().predictor != member.predictor)
      border_runs.push_back({n_placed, 0, member.predictor});
    border_runs.back().count += count;
    n_placed += count;
  }
  for (int k = 0; k < n_predictors; ++k) {
    if (std::ranges::count(border_runs, k, &BorderRun::predictor) == 0) border_runs.push_back({0, 0, k});
  }
  for (int begin = 0; begin < n_cells; begin += Cells::kChunk) {
    const int n = std::min(Cells::kChunk, n_cells - begin);
    Eigen::Index j = 0;
    for (const auto& member : members) {
      const Eigen::MatrixXd& border = member.structure().border;
      for (Eigen::Index own = 0; own < border.cols(); ++own, ++j) {
        const double mean = member.means.size() > 0 ? member.means[own] : 0;
        for (int i = 0; i < n; ++i)
          border_by_chunk[begin * p + j * n + i] = border(cells.row_of_cell[begin + i], own) - mean;
      }
    }
  }
}

}  // namespace gibbous
