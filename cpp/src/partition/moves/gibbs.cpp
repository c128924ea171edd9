#include <algorithm>

#include "partition/moves/batches.hpp"
#include "partition/moves/moves.hpp"

namespace gibbous {
namespace {

constexpr int kFewestGrown = 8, kMostAtStart = 20;  // clusters that a chain starts from

}  // namespace

void gibbs_update(Scorer& scorer, int item, Rng& rng) {
  Data& data = scorer.data();
  const int count = static_cast<int>(scorer.score(item).size()), own = data.label(item);
  const int staying = own >= 0 && data.size(own) == 1 ? count - 1 : own;
  const int chosen = scorer.draw(count, staying, rng);
  if (chosen != staying) data.set_allocation(item, chosen);
}

void gibbs_scan(Scorer& scorer, Rng& rng, const Workers& workers) {
  if (!scorer.tables().empty()) return gibbs_scan_in_batches(scorer, rng, workers);
  for (int item = 0; item < scorer.data().get_n(); ++item) {
    workers.checkpoint();
    if (scorer.has_gaps()) release_gaps(scorer, item, rng);
    gibbs_update(scorer, item, rng);
  }
}

bool release_gaps(Scorer& scorer, int item, Rng& rng) {
  const auto has_gaps = [item](const Similarity& similarity) { return similarity.module->has_gaps(item); };
  if (std::ranges::none_of(scorer.modules(), has_gaps)) return false;
  scorer.data().set_allocation(item, -1);
  for (const Similarity& similarity : scorer.modules()) similarity.module->release(item, rng);
  return true;
}

void grow_clusters(Scorer& scorer, Rng& rng, const Workers& workers) {
  Data& data = scorer.data();
  const int n = data.get_n(),
            n_seeds = std::min(n, kFewestGrown + rng.below(kMostAtStart - kFewestGrown + 1));
  std::vector<int> order(n);
  for (int i = 0; i < n; ++i) {
    order[i] = i;
    std::swap(order[i], order[rng.below(i + 1)]);
  }
  data.set_allocations(Eigen::VectorXi::Constant(n, -1));
  for (int next = 0; next < n; ++next) {
    workers.checkpoint();
    if (next < n_seeds) {
      data.set_allocation(order[next], next);
    } else {
      release_gaps(scorer, order[next], rng);
      gibbs_update(scorer, order[next], rng);
    }
  }
}

Eigen::VectorXi dispersed_allocations(int n_items, Rng& rng) {
  const int n_clusters = 1 + rng.below(std::min(n_items, kMostAtStart));
  Eigen::VectorXi labels(n_items);
  for (int i = 0; i < n_items; ++i) {
    labels[i] = i % n_clusters;
    std::swap(labels[i], labels[rng.below(i + 1)]);
  }
  return labels;
}

}  // namespace gibbous
