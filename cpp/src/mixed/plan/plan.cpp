#include "mixed/plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gibbous/linalg/graph.hpp"

namespace gibbous {
namespace {

/// Terms being gathered into a block.
struct Group {
  std::vector<PlacedTerm> terms;
  std::unique_ptr<const Block> block;
};

/// How the levels of two terms meet in the data.
struct Crossing {
  double pairs_per_level;  // of the term with more levels: 1 if it is nested in the other
  bool dense;              // so that even ordering their joint matrix would be slow, and of no use
};

Crossing measure_crossing(const TermStructure& a, const TermStructure& b, const Cells& cells) {
  if (a.indexed.empty() || b.indexed.empty()) return {HUGE_VAL, false};
  std::vector<Edge> edges;
  for (const int row : cells.row_of_cell)
    edges.push_back({a.indexed[0].index[row], a.n_sparse + b.indexed[0].index[row]});
  const Graph meetings(a.n_sparse + b.n_sparse, std::move(edges));
  double n_levels = 0;
  bool dense = false;
  for (const auto& nodes : meetings.components()) {
    if (nodes.size() == 1) continue;
    const auto first_of_b = std::ranges::lower_bound(nodes, a.n_sparse);
    const auto [fewer, more] = std::minmax({first_of_b - nodes.begin(), nodes.end() - first_of_b});
    std::int64_t n_pairs = 0;
    for (const int node : std::span(nodes.begin(), first_of_b))
      n_pairs += std::ssize(meetings.neighbours(node));
    dense |= n_pairs > 3 * more && (fewer >= 1000 || (fewer >= 50 && n_pairs >= 200'000));
    n_levels += static_cast<double>(more);
  }
  return {static_cast<double>(meetings.edges().size()) / n_levels, dense};
}

/// The groups that a term might join, by pairs per level. Those with a term nested in it come first, as they
/// are the most confounded.
std::multimap<double, Group*> candidate_groups(const PlacedTerm& term, std::vector<Group>& groups,
                                               const Cells& cells, const Workers& workers) {
  std::multimap<double, Group*> by_nesting;
  for (Group& group : groups) {
    Crossing closest{HUGE_VAL, false};
    for (const auto& other : group.terms) {
      workers.checkpoint();
      const Crossing crossing = measure_crossing(term.structure(), other.structure(), cells);
      closest = {std::min(closest.pairs_per_level, crossing.pairs_per_level),
                 closest.dense || crossing.dense};
    }
    if (!closest.dense) by_nesting.emplace(closest.pairs_per_level, &group);
  }
  return by_nesting;
}

double sweep_work(const Block& block) {
  return 2 * block.factor_work() + block.gram_work() + 3 * block.likelihood_work();
}

/// A joint draw mixes better than separate ones, so it may cost a few times as much, and small costs are
/// waived. Nested terms can stand in for each other, and drawn apart they hardly mix.
bool worth_joining(const Block& joint, double separate_work, double pairs_per_level) {
  return sweep_work(joint) <= (pairs_per_level < 1.5 ? 30 : 4) * separate_work + 2e6;
}

}  // namespace

Plan::Plan(const MixedModel& model, bool merge_rows, bool may_screen, const Workers& workers)
    : cells(model, merge_rows) {
  std::vector<PlacedTerm> shared, sparse, allocated;
  for (const auto& term : model.terms) {
    terms.push_back(
        {term.get(), static_cast<int>(hyperparameters.size()), n_latent, term->summary_names().size()});
    for (const Term* part : term->parts()) {
      const TermStructure& structure = part->structure();
      auto& alike = structure.n_sparse == 0 ? shared : part->has_allocation() ? allocated : sparse;
      alike.push_back({part, static_cast<int>(hyperparameters.size()), n_latent, terms.back().n_summaries});
      hyperparameters.insert(hyperparameters.end(), structure.hyperparameters.begin(),
                             structure.hyperparameters.end());
      n_latent += structure.size();
      if (structure.n_sparse == 0) n_shared += structure.size();
    }
  }
  if (model.family == Family::neg_binomial_2) hyperparameters.push_back({"r", model.size_prior, 5});

  const auto make_block = [&](const std::vector<PlacedTerm>& own, bool screen) {
    workers.checkpoint();
    std::vector<PlacedTerm> all = shared;
    all.insert(all.end(), own.begin(), own.end());
    return std::make_unique<const Block>(all, cells, screen, workers);
  };

  // Each term, from the largest down, joins a group that can afford it, or starts one.
  std::ranges::stable_sort(sparse, std::greater(),
                           [](const PlacedTerm& term) { return term.structure().n_sparse; });
  std::vector<Group> groups;
  for (const PlacedTerm& term : sparse) {
    auto alone = make_block({term}, may_screen);
    const auto joins = [&](const auto& candidate) {
      const auto [pairs_per_level, group] = candidate;
      std::vector<PlacedTerm> together = group->terms;
      together.push_back(term);
      std::unique_ptr<const Block> joint;
      try {
        joint = make_block(together, may_screen);
      } catch (const FactorTooLarge&) {
        return false;
      }
      if (!worth_joining(*joint, sweep_work(*group->block) + sweep_work(*alone), pairs_per_level))
        return false;
      *group = {std::move(together), std::move(joint)};
      return true;
    };
    if (std::ranges::none_of(candidate_groups(term, groups, cells, workers), joins))
      groups.push_back({{term}, std::move(alone)});
  }
  for (auto& group : groups) blocks.push_back(std::move(group.block));
  // An allocation changes which cells meet which values, so it cannot share a sparse pattern.
  for (const PlacedTerm& term : allocated) blocks.push_back(make_block({term}, false));
  if (blocks.empty()) blocks.push_back(make_block({}, false));
}

}  // namespace gibbous
