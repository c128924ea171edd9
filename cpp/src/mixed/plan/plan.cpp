#include "mixed/plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gibbous/linalg/graph.hpp"
#include "mixed/settings.hpp"

namespace gibbous {
namespace {

constexpr const auto& kPlanning = kSettings.planning;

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
    dense |= static_cast<double>(n_pairs) > kPlanning.crossed_pairs * static_cast<double>(more) &&
             (fewer >= kPlanning.many_levels ||
              (fewer >= kPlanning.some_levels && n_pairs >= kPlanning.many_pairs));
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

/// How many times their separate cost a joint draw of a term and a group is worth. Nested terms can stand in
/// for each other, and drawn apart they hardly mix, unless the data say little about each level. Predictors
/// that the likelihood keeps apart gain nothing.
double worth_of_joining(const MixedModel& model, const PlacedTerm& term, const Group& group,
                        double pairs_per_level) {
  const Likelihood::Traits& traits = model.family->traits();
  if (traits.separable && std::ranges::count(group.terms, term.predictor, &PlacedTerm::predictor) == 0)
    return 0;
  const double n_trials = model.trials.size() > 0 ? model.trials.sum() : static_cast<double>(model.y.size());
  const bool faint = is_faint_term(traits, term, n_trials);
  return pairs_per_level < kPlanning.nested_pairs && !faint ? kPlanning.nested_joint_cost
                                                            : kPlanning.joint_cost;
}

/// The standard deviation of the responses that are known, less their offsets.
double unit_of(const MixedModel& model) {
  if (!model.family->traits().in_units_of_y) return 1;
  Eigen::ArrayXd y = model.y;
  if (model.upper.size() > 0) y = y.isFinite().select(y, model.upper);
  if (model.offset.size() > 0) y -= model.offset.array();
  const Eigen::ArrayX<bool> known = y.isFinite();
  const auto n = static_cast<double>(known.count());
  const double mean = known.select(y, 0).sum() / n,
               sd = std::sqrt(known.select(y - mean, 0).square().sum() / n);
  return sd > 0 ? sd : 1;
}

int count_hypers(const MixedModel& model) {
  std::size_t count = 0;
  for (const Term* term : model.all_terms()) count += term->structure().hyperparameters.size();
  return static_cast<int>(count);
}

}  // namespace

bool is_faint_term(const Likelihood::Traits& traits, const PlacedTerm& term, double n_outcomes) {
  return (traits.levels_off >> term.predictor & 1) != 0 &&
         n_outcomes < kPlanning.faint_trials * term.structure().n_sparse;
}

std::vector<int> Plan::own_of(const Block& block) const {
  const auto finest = std::ranges::max_element(blocks, {}, [](const auto& other) {
    int n_values = 0;
    for (const auto& member : other->members) {
      if (member.predictor == 0) n_values = std::max(n_values, member.structure().n_sparse);
    }
    return n_values;
  });
  return traits.has_cuts || finest->get() == &block ? own.positions() : std::vector<int>();
}

std::vector<int> Plan::hypers_of(const Block& block) const {
  std::vector<int> all = block.hypers;
  for (const int j : own_of(block)) all.push_back(j);
  return all;
}

Eigen::VectorXd Plan::typical_hypers() const {
  Eigen::VectorXd free(std::ssize(hyperparameters) + own.size());
  for (int j = 0; j < std::ssize(hyperparameters); ++j)
    free[j] = hyperparameters[j].prior.free_near(hyperparameters[j].typical);
  own.set_typical(free);
  return free;
}

double Plan::log_prior(const Eigen::VectorXd& free) const {
  double total = own.log_prior(free);
  for (int j = 0; j < std::ssize(hyperparameters); ++j)
    total += hyperparameters[j].prior.log_density(free[j]);
  return total;
}

std::vector<Warp> Plan::warps() const {
  std::vector<Warp> all;
  for (const auto& hyperparameter : hyperparameters) {
    const Prior::Map map = hyperparameter.prior.map();
    all.push_back(map == Prior::Map::logistic ? Warp::both_tails()
                                              : Warp::one_tail(map == Prior::Map::log ? 0.5 : 1));
  }
  for (int k = 0; k < own.size(); ++k) all.push_back(own.warp(k));
  return all;
}

Plan::Plan(const MixedModel& model, bool merge_rows, bool may_screen, const Workers& workers,
           double least_saving)
    : traits(model.family->traits()),
      unit(unit_of(model)),
      cells(model, merge_rows),
      own(traits, count_hypers(model), unit) {
  std::vector<PlacedTerm> shared, sparse, apart;
  for (int k = 0; k < model.n_predictors(); ++k) {
    for (const auto& term : model.predictor(k).terms) {
      terms.push_back(
          {term.get(), static_cast<int>(hyperparameters.size()), n_latent, term->summary_names().size()});
      for (const Term* part : term->parts()) {
        const TermStructure& structure = part->structure();
        const bool in_every_block = term->is_fixed() && structure.n_sparse == 0;
        PlacedTerm placed{part, static_cast<int>(hyperparameters.size()), n_latent, k, k == 0 ? unit : 1};
        placed.separated = structure.kronecker && structure.kronecker->saving > least_saving;
        if (in_every_block && traits.cuts_at_means) placed.means = structure.border.colwise().mean();
        for (Hyperparameter hyperparameter : structure.hyperparameters) {
          if (hyperparameter.is_scale) hyperparameter.typical *= placed.unit;
          hyperparameters.push_back(std::move(hyperparameter));
        }
        n_latent += structure.size();
        if (in_every_block) n_shared += structure.size();
        (in_every_block                               ? shared
         : part->has_allocation() || placed.separated ? apart
                                                      : sparse)
            .push_back(std::move(placed));
      }
    }
  }

  const auto make_block = [&](const std::vector<PlacedTerm>& own, bool screen) {
    workers.checkpoint();
    std::vector<PlacedTerm> all = shared;
    all.insert(all.end(), own.begin(), own.end());
    return std::make_unique<const Block>(all, cells, traits, screen, workers);
  };

  const auto try_block = [&](const std::vector<PlacedTerm>& own,
                             bool screen) -> std::unique_ptr<const Block> {
    try {
      return make_block(own, screen);
    } catch (const FactorTooLarge&) {
      return nullptr;
    }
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
      const double worth = worth_of_joining(model, term, *group, pairs_per_level);
      // Two fields that cannot share an incomplete factor may still afford a whole one.
      const bool may_be_whole =
          worth == kPlanning.nested_joint_cost && group->block->pattern.size() <= kPlanning.most_whole_values;
      std::unique_ptr<const Block> joint = try_block(together, may_screen);
      if (!joint && may_screen && may_be_whole) joint = try_block(together, false);
      if (!joint || joint->cost.sweep() >
                        worth * (group->block->cost.sweep() + alone->cost.sweep()) + kPlanning.free_work)
        return false;
      *group = {std::move(together), std::move(joint)};
      return true;
    };
    if (std::ranges::none_of(candidate_groups(term, groups, cells, workers), joins))
      groups.push_back({{term}, std::move(alone)});
  }
  for (auto& group : groups) blocks.push_back(std::move(group.block));
  // An allocation changes which cells meet which values, and separation their basis, so neither can share a
  // sparse pattern.
  for (const PlacedTerm& term : apart) blocks.push_back(make_block({term}, false));
  if (blocks.empty()) blocks.push_back(make_block({}, false));
}

}  // namespace gibbous
