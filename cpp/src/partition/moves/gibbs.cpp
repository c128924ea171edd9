#include <algorithm>

#include "partition/moves/moves.hpp"

namespace gibbous {

void gibbs_update(Scorer& scorer, int item, Rng& rng) {
  Data& data = scorer.data();
  const int count = static_cast<int>(scorer.score(item).size()), own = data.label(item);
  const int staying = own >= 0 && data.size(own) == 1 ? count - 1 : own;
  const int chosen = scorer.draw(count, staying, rng);
  if (chosen != staying) data.set_allocation(item, chosen);
}

void gibbs_scan(Scorer& scorer, Rng& rng, const Workers& workers) {
  for (int item = 0; item < scorer.data().get_n(); ++item) {
    workers.checkpoint();
    gibbs_update(scorer, item, rng);
  }
}

Eigen::VectorXi dispersed_allocations(int n_items, Rng& rng) {
  const int n_clusters = 1 + rng.below(std::min(n_items, 20));
  Eigen::VectorXi labels(n_items);
  for (int i = 0; i < n_items; ++i) {
    labels[i] = i % n_clusters;
    std::swap(labels[i], labels[rng.below(i + 1)]);
  }
  return labels;
}

}  // namespace gibbous
