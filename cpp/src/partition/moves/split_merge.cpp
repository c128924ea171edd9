// Gibbs updates move one item at a time, and so can hardly divide a large cluster or join two. This move does
// either in one step (Dahl and Newcomb 2022). It picks two items, the anchors: if they are together it
// proposes a split between them, and otherwise a merge.
//
// Both directions build a split of the anchors' clusters by adding the other members one at a time, in random
// order, each to one side with probability proportional to its predictive weight. With q the probability of
// those choices, a split is accepted with probability p(split) / (p(merged) q), and a merge with the inverse.
#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "partition/moves/batches.hpp"
#include "partition/moves/item_variables.hpp"
#include "partition/moves/moves.hpp"

namespace gibbous {
namespace {

using Pair = std::array<double, 2>;
constexpr int kLookAhead = 4;  // items whose values are on their way from memory
/// Where the modules allow batches, only so many items are dealt one at a time, unless few would be left.
constexpr int kDealtSingly = 8, kFewestBatched = 8;
constexpr double kBatchedCost = 0.3;  // of dealing an item, as a share of a Gibbs update
/// The other proposals hold the items' variables still, and so can make the changes that carry() refuses.
constexpr double kShareCarrying = 0.75;
constexpr int kRehearsals = 100;
constexpr double kMostWork = 4000;  // items times effort
constexpr double kShareOfScan =
    0.7;  // the work of the proposals at an effort of 1, over that of a Gibbs scan
constexpr double kMostProposals = 200;
constexpr double kNewestWeight = 0.05;  // in the running mean of a proposal's work

/// The two sides as the modules' own drafts. The Data changes only if the move is accepted.
class ModuleDrafts {
 public:
  explicit ModuleDrafts(Scorer& scorer) : scorer_(scorer) {}

  double merge_gain(int first, int second) const {
    const Data& data = scorer_.data();
    double total = 0;
    each([&](auto& module, double power) {
      total += power * module.merge_gain(data.label(first), data.label(second));
    });
    return total;
  }

  double similarity(int member) const {
    double total = 0;
    each([&](auto& module, double power) {
      total += power * module.loss_without(scorer_.data().label(member));
    });
    return total;
  }

  /// Starts each side with its anchor, and returns the similarity of the two.
  double open(std::span<const int> items) {
    each([](auto& module, double) { module.clear_drafts(); });
    double alone = 0;
    for (const int side : {0, 1}) {
      alone += gains(items[side])[side];
      add(items[side], side);
    }
    return alone;
  }

  Pair gains(int item) const {
    Pair total{};
    each([&](auto& module, double power) {
      const Pair gain = module.draft_gains(item);
      total[0] += power * gain[0];
      total[1] += power * gain[1];
    });
    return total;
  }

  void add(int item, int side) {
    each([&](auto& module, double) { module.add_to_draft(item, side); });
  }

  static constexpr bool kChangesData = false;

 private:
  template <class Call>
  void each(Call&& call) const {
    for (const auto& [module, power] : scorer_.modules())
      call(*static_cast<IncrementalModule*>(module), power);
  }

  Scorer& scorer_;
};

/// The two sides as clusters of the Data, for modules that have only the three compute_similarity methods.
class DataDrafts {
 public:
  explicit DataDrafts(Scorer& scorer) : scorer_(scorer), data_(scorer.data()) {}

  double merge_gain(int first, int second) {
    const double apart = similarity_of({first, second});
    while (data_.label(first) != data_.label(second)) {
      const auto members = data_.members(data_.label(second));
      const int leaving = members.back() != second || members.size() == 1 ? members.back() : members.front();
      data_.set_allocation(leaving, data_.label(first));
    }
    return similarity(first) - apart;
  }

  double similarity(int member) const { return similarity_of({member}); }

  double open(std::span<const int> items) {
    for (const int item : items) data_.set_allocation(item, -1);
    anchors_ = {items[0], items[1]};
    for (const int anchor : anchors_) data_.set_allocation(anchor, data_.get_K());
    return similarity_of({items[0], items[1]});
  }

  Pair gains(int item) const {
    const auto gain = [&](int anchor) {
      return total(
          [&](const Module& module) { return module.compute_similarity_obs(item, data_.label(anchor)); });
    };
    return {gain(anchors_[0]), gain(anchors_[1])};
  }

  void add(int item, int side) { data_.set_allocation(item, data_.label(anchors_[side])); }

  static constexpr bool kChangesData = true;

 private:
  /// Of the members' clusters, or of all clusters where a move changes the others' scores too.
  double similarity_of(std::initializer_list<int> members) const {
    return total([&](const Module& module) {
      double sum = 0;
      if (module.couples_clusters()) {
        for (int k = 0; k < data_.get_K(); ++k) sum += module.compute_similarity_cls(k);
      } else {
        for (const int member : members) sum += module.compute_similarity_cls(data_.label(member));
      }
      return sum;
    });
  }

  template <class Value>
  double total(Value&& value_of) const {
    double sum = 0;
    for (const auto& [module, power] : scorer_.modules()) sum += power * value_of(*module);
    require(sum < INFINITY, "a module gave ", sum, ", but a log similarity must be a number or -infinity");
    return sum;
  }

  Scorer& scorer_;
  Data& data_;
  std::array<int, 2> anchors_{};
};

/// A product of many factors between 1 and 2, with a logarithm taken only now and then.
class LogProduct {
 public:
  void multiply(double factor) {
    if ((product_ *= factor) < 1e100) return;
    logs_ += std::log(product_);
    product_ = 1;
  }
  double log() const { return logs_ + std::log(product_); }

 private:
  double product_ = 1, logs_ = 0;
};

}  // namespace

void SplitMerge::tune(const Scorer& scorer) {
  const Data& data = scorer.data();
  const double n = data.get_n();
  double work = 2;
  for (int k = 0; k < data.get_K(); ++k) {
    // A split allocates its whole cluster. A merge is mostly refused at once, unless the Data must show it.
    const double share = data.size(k) / n;
    const int singly =
        scorer.tables().empty() ? data.size(k) : std::min(data.size(k), kDealtSingly + kFewestBatched);
    work += (singly + kBatchedCost * (data.size(k) - singly)) * share * (scorer.incremental() ? share : 2);
  }
  if (n_made_ > 0) work += n_carried_ / n_made_;
  n_made_ = n_carried_ = 0;
  work_ = work_ == 0 ? work : (1 - kNewestWeight) * work_ + kNewestWeight * work;
  const double effort = scorer.item_variables().empty() ? 1 : std::min(effort_, std::max(1.0, kMostWork / n));
  n_proposals_ = static_cast<int>(std::clamp(kShareOfScan * effort * n / work_, 1.0, kMostProposals));
}

void SplitMerge::rehearse(Scorer& scorer, Rng& rng, const Workers& workers) {
  const int n = scorer.data().get_n();
  for (int k = 0; k < kRehearsals && n > 1 && !scorer.item_variables().empty(); ++k) {
    propose(scorer, pick_anchors(n, rng), rng, workers, [](auto, auto, bool) { return false; });
  }
  tune(scorer);
}

std::array<int, 2> SplitMerge::pick_anchors(int n_items, Rng& rng) {
  const int first = rng.below(n_items), other = rng.below(n_items - 1);
  return {first, other + (other >= first)};
}

void SplitMerge::propose(Scorer& scorer, Rng& rng, const Workers& workers) {
  if (const int n = scorer.data().get_n(); n > 1) propose(scorer, pick_anchors(n, rng), rng, workers, {});
}

void SplitMerge::propose(Scorer& scorer, std::array<int, 2> anchors, Rng& rng, const Workers& workers,
                         const Confirm& confirm) {
  if (scorer.incremental()) return run<ModuleDrafts>(scorer, anchors[0], anchors[1], rng, workers, confirm);
  run<DataDrafts>(scorer, anchors[0], anchors[1], rng, workers, confirm);
}

template <class Drafts>
void SplitMerge::run(Scorer& scorer, int first, int second, Rng& rng, const Workers& workers,
                     const Confirm& confirm) {
  Data& data = scorer.data();
  Drafts drafts(scorer);
  ++n_made_;
  const int labels[2] = {data.label(first), data.label(second)};
  const bool splitting = labels[0] == labels[1];
  const auto gather = [&] {
    items_.assign({first, second});
    sides_.assign({0, 1});
    for (int side = 0; side < (splitting ? 1 : 2); ++side) {
      for (const int item : data.members(labels[side])) {
        if (item == first || item == second) continue;
        items_.push_back(item);
        sides_.push_back(side);
      }
    }
  };
  if constexpr (Drafts::kChangesData) gather();

  // `margin` ends as the log acceptance ratio less the log of a uniform variate.
  double margin = -std::log(rng.uniform());
  const int size = data.size(labels[0]);
  if (splitting) {
    margin += scorer.log_opening(data.get_K()) - scorer.log_cohesion(size) - drafts.similarity(first);
  } else {
    const int other_size = data.size(labels[1]);
    margin += scorer.log_cohesion(size + other_size) - scorer.log_cohesion(size) -
              scorer.log_cohesion(other_size) - scorer.log_opening(data.get_K() - 1);
    margin += drafts.merge_gain(first, second);
  }

  // Sides are always dealt under the variables that the items have in the merged cluster.
  std::span<ItemVariables* const> carried = scorer.item_variables();
  if (!carried.empty() && rng.uniform() >= kShareCarrying) carried = {};
  double most_carried = 0;
  for (const ItemVariables* variables : carried) {
    most_carried += variables->most_gain(splitting ? size : size + data.size(labels[1]));
  }
  const auto carry = [&] {
    for (ItemVariables* variables : carried) {
      if (margin + most_carried <= 0) {
        margin = -HUGE_VAL;
        return;
      }
      margin += variables->carry(items_, sides_, splitting);
      most_carried -= variables->most_gain(static_cast<int>(items_.size()));
      n_carried_ += static_cast<double>(items_.size());
    }
  };
  const auto exchange = [&] {
    if (!splitting) std::ranges::for_each(carried, &ItemVariables::exchange);
  };
  if (!Drafts::kChangesData && (splitting || margin + most_carried > 0)) gather();
  if (!splitting) carry();

  // q is at most 1, so a merge is refused as soon as the margin is spent: usually before any allocation.
  if (splitting || margin > 0) {
    exchange();
    const double alone = drafts.open(items_);
    if (splitting) margin += alone;
    const int count = static_cast<int>(items_.size());
    const bool batched = !scorer.tables().empty() && count >= kDealtSingly + kFewestBatched;
    const int singly = batched ? kDealtSingly : count;
    std::array<int, 2> sizes{1, 1};
    LogProduct normalisers;
    for (int next = 2, shuffled = 2; next < singly && (splitting || margin > 0); ++next) {
      workers.checkpoint();
      for (; shuffled < std::min(count, next + kLookAhead); ++shuffled) {
        const int pick = shuffled + rng.below(count - shuffled);
        std::swap(items_[shuffled], items_[pick]);
        std::swap(sides_[shuffled], sides_[pick]);
        scorer.prefetch(items_[shuffled]);
      }
      Pair weight = drafts.gains(items_[next]);
      for (const int side : {0, 1}) weight[side] += scorer.log_joining(sizes[side]);
      const int better = weight[1] > weight[0];
      const double odds = std::exp(weight[1 - better] - weight[better]);
      normalisers.multiply(1 + odds);
      if (splitting) sides_[next] = better ^ (rng.uniform() * (1 + odds) < odds);
      const int side = sides_[next];
      margin += splitting ? weight[better] : weight[side] - weight[better];
      drafts.add(items_[next], side);
      ++sizes[side];
    }
    margin += splitting ? normalisers.log() : -normalisers.log();
    if (batched) {
      const Dealt dealt =
          deal_in_batches(scorer, std::span(items_).subspan(singly), std::span(sides_).subspan(singly), sizes,
                          splitting, -margin, rng, workers);
      margin += splitting ? dealt.gain - dealt.log_chance : dealt.log_chance;
    }
    exchange();
  }
  if (splitting) carry();

  const bool accepted = margin > 0 && (!confirm || confirm(items_, sides_, splitting));
  const bool apart = accepted == splitting;
  if (!accepted && !Drafts::kChangesData) return;
  if (!apart) {
    data.set_allocation(second, data.label(first));
  } else if (data.label(second) == data.label(first)) {
    data.set_allocation(second, data.get_K());
  }
  for (std::size_t k = 2; k < items_.size(); ++k) {
    data.set_allocation(items_[k], data.label(apart && sides_[k] == 1 ? second : first));
  }
  std::ranges::for_each(carried, &ItemVariables::keep);
}

}  // namespace gibbous
