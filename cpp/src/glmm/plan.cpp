#include "glmm/plan.hpp"

#include <algorithm>

namespace gibbous {
namespace {

/// Terms being gathered into a block.
struct Group {
  std::vector<PlacedTerm> terms;
  std::unique_ptr<const Block> block;
};

/// Whether two large terms meet in so many pairs of levels that their joint factor is nearly dense.
/// It saves ordering a matrix only to learn that.
bool densely_crossed(const TermStructure& a, const TermStructure& b, const Cells& cells) {
  constexpr int kLarge = 1000;
  if (std::min(a.n_sparse, b.n_sparse) < kLarge || a.indexed.empty() || b.indexed.empty()) return false;
  std::vector<std::int64_t> pairs;
  for (const int row : cells.row_of_cell)
    pairs.push_back(std::int64_t{a.indexed[0].index[row]} << 32 | b.indexed[0].index[row]);
  std::ranges::sort(pairs);
  return std::unique(pairs.begin(), pairs.end()) - pairs.begin() >
         3 * std::int64_t{std::max(a.n_sparse, b.n_sparse)};
}

double sweep_work(const Block& block) {
  return 2 * block.factor_work() + block.gram_work() + 3 * block.likelihood_work();
}

/// A joint draw mixes better than separate ones, so it may cost a few times as much, and small costs are
/// waived.
bool worth_joining(const Block& joint, double separate_work) {
  return sweep_work(joint) <= 4 * separate_work + 2e6;
}

}  // namespace

Plan::Plan(const MixedModel& model, bool merge_rows, const Workers& workers) : cells(model, merge_rows) {
  std::vector<PlacedTerm> shared, sparse, allocated;
  for (const auto& term : model.terms) {
    const TermStructure& structure = term->structure();
    terms.push_back(
        {term.get(), static_cast<int>(hyperparameters.size()), n_latent, term->summary_names().size()});
    hyperparameters.insert(hyperparameters.end(), structure.hyperparameters.begin(),
                           structure.hyperparameters.end());
    n_latent += structure.size();
    if (structure.n_sparse == 0) n_shared += structure.size();
    (structure.n_sparse == 0 ? shared : term->has_allocation() ? allocated : sparse).push_back(terms.back());
  }
  if (model.family == Family::neg_binomial_2) hyperparameters.push_back({"r", model.size_prior, 5});

  const auto make_block = [&](const std::vector<PlacedTerm>& own) {
    std::vector<PlacedTerm> all = shared;
    all.insert(all.end(), own.begin(), own.end());
    return std::make_unique<const Block>(all, cells, workers);
  };

  // Each term, from the largest down, joins the first group that can afford it.
  std::ranges::stable_sort(sparse, std::greater(),
                           [](const PlacedTerm& term) { return term.structure().n_sparse; });
  std::vector<Group> groups;
  for (const PlacedTerm& term : sparse) {
    auto alone = make_block({term});
    const auto joins = [&](Group& group) {
      for (const auto& other : group.terms) {
        if (densely_crossed(term.structure(), other.structure(), cells)) return false;
      }
      std::vector<PlacedTerm> together = group.terms;
      together.push_back(term);
      auto joint = make_block(together);
      if (!worth_joining(*joint, sweep_work(*group.block) + sweep_work(*alone))) return false;
      group = {std::move(together), std::move(joint)};
      return true;
    };
    if (std::ranges::none_of(groups, joins)) groups.push_back({{term}, std::move(alone)});
  }
  for (auto& group : groups) blocks.push_back(std::move(group.block));
  // An allocation changes which cells meet which values, so it cannot share a sparse pattern.
  for (const PlacedTerm& term : allocated) blocks.push_back(make_block({term}));
  if (blocks.empty()) blocks.push_back(make_block({}));
}

}  // namespace gibbous
