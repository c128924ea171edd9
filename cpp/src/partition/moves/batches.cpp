#include "partition/moves/batches.hpp"

#include <algorithm>

#include "gibbous/continuos_covariate_module.hpp"
#include "partition/moves/batch_kernels.hpp"
#include "partition/moves/moves.hpp"

namespace gibbous {
namespace {

constexpr int kSize = ItemBatch::kSize;
constexpr int kGrowth = 2;       // a batch is one part in so many of the items already dealt
constexpr int kMostDealt = 256;  // in one batch

class BatchedScan {
 public:
  BatchedScan(Scorer& scorer, Rng& rng) : scorer_(scorer), data_(scorer.data()), rng_(rng) {
    batch_.tables = scorer.tables().data();
    batch_.n_tables = static_cast<int>(scorer.tables().size());
    count_clusters();
  }

  /// Updates some items from `first` on, and returns the next.
  int update(int first) {
    const int count = std::min(kSize, data_.get_n() - first);
    load(first, count);
    kernels_.choose(batch_);
    for (int lane = 0; lane < count; ++lane) {
      const int item = first + lane, own = data_.label(item), chosen = static_cast<int>(batch_.chosen[lane]);
      if (chosen == ItemBatch::kUnsure || data_.size(own) == 1) {
        gibbs_update(scorer_, item, rng_);
        if (chosen != ItemBatch::kUnsure && data_.get_K() == batch_.n_clusters)
          continue;  // it is still alone
      } else if (chosen == own) {
        continue;
      } else if (data_.set_allocation(item, chosen); chosen < batch_.n_clusters) {
        weigh(own);
        weigh(chosen);
        if (lane + 1 < count) kernels_.choose_again(batch_, own, chosen);
        continue;
      }
      count_clusters();
      return item + 1;
    }
    return first + count;
  }

 private:
  /// Lanes beyond `count` repeat the last item.
  void load(int first, int count) {
    for (int lane = 0; lane < kSize; ++lane) {
      batch_.own[lane] = data_.label(first + std::min(lane, count - 1));
      batch_.uniforms[lane] = rng_.uniform();
    }
    for (int j = 0; j < batch_.n_tables; ++j) {
      const double* values = batch_.tables[j].table->values + first;
      if (count == kSize) {
        std::copy_n(values, kSize, batch_.values + j * kSize);
      } else {
        for (int lane = 0; lane < kSize; ++lane)
          batch_.values[j * kSize + lane] = values[std::min(lane, count - 1)];
      }
    }
  }

  void weigh(int cluster) {
    log_joining_[cluster] = scorer_.log_joining(data_.size(cluster));
    log_staying_[cluster] = scorer_.log_joining(data_.size(cluster) - 1);
  }

  void count_clusters() {
    const int n_clusters = batch_.n_clusters = data_.get_K(), rows = n_clusters + 1;
    room_.resize((batch_.n_tables + rows) * kSize + 2 * rows);
    batch_.values = room_.data();
    batch_.weights = batch_.values + batch_.n_tables * kSize;
    batch_.log_joining = log_joining_ = batch_.weights + rows * kSize;
    batch_.log_staying = log_staying_ = log_joining_ + rows;
    for (int k = 0; k < n_clusters; ++k) weigh(k);
    log_joining_[n_clusters] = log_staying_[n_clusters] = scorer_.log_opening(n_clusters);
  }

  Scorer& scorer_;
  Data& data_;
  Rng& rng_;
  const BatchKernels& kernels_ = batch_kernels();
  ItemBatch batch_{};
  std::vector<double> room_;
  double *log_joining_ = nullptr, *log_staying_ = nullptr;
};

}  // namespace

void gibbs_scan_in_batches(Scorer& scorer, Rng& rng, const Workers& workers) {
  BatchedScan scan(scorer, rng);
  for (int item = 0; item < scorer.data().get_n(); item = scan.update(item)) workers.checkpoint();
}

Dealt deal_in_batches(Scorer& scorer, std::span<int> items, std::span<int> sides, std::array<int, 2> sizes,
                      bool choosing, double floor, Rng& rng, const Workers& workers) {
  const auto total = [&] {
    double sum = scorer.log_cohesion(sizes[0]) + scorer.log_cohesion(sizes[1]);
    for (const auto& [module, power] : scorer.modules()) {
      sum += power * static_cast<const ContinuosCovariatesModule*>(module)->drafts_similarity();
    }
    return sum;
  };
  Dealt dealt{choosing ? -total() : 0, 0};
  const int n_items = static_cast<int>(items.size());
  int batch[kMostDealt], by_side[2][kMostDealt];
  double uniforms[kMostDealt];
  for (int first = 0, count = 0; first < n_items && (choosing || dealt.log_chance > floor); first += count) {
    workers.checkpoint();
    count = std::min({n_items - first, padded((sizes[0] + sizes[1]) / kGrowth), kMostDealt});
    for (int k = 0; k < count; ++k) {
      const int pick = first + k + rng.below(n_items - first - k);
      std::swap(items[first + k], items[pick]);
      if (!choosing) std::swap(sides[first + k], sides[pick]);
      batch[k] = items[first + k];
      uniforms[k] = choosing ? rng.uniform() : 2 - 3 * sides[first + k];
    }
    std::fill(batch + count, batch + padded(count), batch[0]);
    std::fill(uniforms + count, uniforms + padded(count), 0);
    dealt.log_chance +=
        batch_kernels().deal({scorer.tables().data(), static_cast<int>(scorer.tables().size()), batch, count,
                              scorer.log_joining(sizes[1]) - scorer.log_joining(sizes[0]), uniforms});
    int n_second = 0;
    for (int k = 0; k < count; ++k) {  // without branches, which could not be predicted
      by_side[0][k - n_second] = by_side[1][n_second] = batch[k];
      n_second += sides[first + k] = static_cast<int>(uniforms[k]);
    }
    for (const int side : {0, 1}) {
      const std::span<const int> joining(by_side[side], side == 1 ? n_second : count - n_second);
      sizes[side] += static_cast<int>(joining.size());
      for (const Similarity& similarity : scorer.modules()) {
        static_cast<ContinuosCovariatesModule*>(similarity.module)->add_all_to_draft(joining, side);
      }
    }
  }
  if (choosing) dealt.gain += total();
  return dealt;
}

}  // namespace gibbous
