// A greedy search after Dahl, Johnson and Müller (2022): place the items one by one, sweep until none moves,
// and try to dissolve and rebuild whole clusters. It also merges clusters, and starts from draws.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "gibbous/core/random.hpp"
#include "partition/summaries/draw_tables.hpp"
#include "partition/summaries/summary_kernels.hpp"

namespace gibbous {
namespace {

constexpr double kLargestTableBytes = 2e9;
constexpr int kMostSweeps = 100, kMostRounds = 20, kMostRebuilds = 10;

/// An estimate, and its contingency table against every draw.
class Search {
 public:
  Search(const LabelsByItem& draws, const std::vector<double>& f, int max_clusters, Rng rng,
         const Workers& workers)
      : draws_(draws),
        f_(f),
        max_clusters_(max_clusters),
        width_(padded(max_clusters)),
        tolerance_(1e-11 * (f.back() - f[f.size() - 2])),
        rng_(rng),
        workers_(workers),
        labels_(draws.n_items, -1),
        order_(draws.n_items),
        sizes_(width_),
        counts_(static_cast<std::size_t>(draws.first_cluster.back()) * width_),
        steps_(counts_.size(), step(0)),
        sums_(width_) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  /// Starts from a random draw, or else from nothing.
  void run(bool from_draw) {
    if (from_draw) {
      const int draw = rng_.below(draws_.n_draws);
      for (const int item : order_) {
        if (const int label = draws_.of(item)[draw]; label < max_clusters_) move(item, label);
      }
    }
    for (int round = 0; round < kMostRounds; ++round) {
      for (int sweep = 0; sweep < kMostSweeps && place(order_); ++sweep) {
      }
      bool changed = false;
      while (merge_best_pair()) changed = true;
      if (!rebuild_clusters() && !changed) break;
    }
  }

  const std::vector<int>& labels() const { return labels_; }
  /// The expected loss, up to a constant.
  double loss() const {
    double shared = 0, own = 0;
    for (std::size_t row = 0; row < counts_.size(); row += width_) {
      for (int k = 0; k < used_; ++k) shared += f_[counts_[row + k]];
    }
    for (const int size : sizes_) own += f_[size];
    return own - 2 * shared / draws_.n_draws;
  }

 private:
  double step(int size) const { return size < draws_.n_items ? f_[size + 1] - f_[size] : 0; }

  template <class Visit>
  void each_cell(int item, int cluster, Visit&& visit) {
    const std::uint16_t* labels = draws_.of(item);
    const int* first = draws_.first_cluster.data();
    const std::size_t width = width_;
    for (int t = 0, end = draws_.n_draws; t < end; ++t) visit((first[t] + labels[t]) * width + cluster);
  }

  void count(int item, int cluster, int change) {
    if (cluster < 0) return;
    sizes_[cluster] += change;
    each_cell(item, cluster, [&](std::size_t cell) { steps_[cell] = step(counts_[cell] += change); });
  }

  void move(int item, int cluster) {
    workers_.checkpoint();
    if (labels_[item] == cluster) return;
    count(item, labels_[item], -1);
    count(item, cluster, 1);
    labels_[item] = cluster;
    used_ = std::max(used_, cluster + 1);
    while (used_ > 0 && sizes_[used_ - 1] == 0) --used_;
  }

  int best_cluster(int item) {
    const double weight = 2.0 / draws_.n_draws;
    int best = labels_[item];
    double lowest = INFINITY;
    if (best >= 0) {
      double shared = 0;
      each_cell(item, best, [&](std::size_t cell) { shared += f_[counts_[cell]] - f_[counts_[cell] - 1]; });
      lowest = step(sizes_[best] - 1) - weight * shared;
    }
    summary_kernels().sum_rows(steps_.data(), width_, draws_.first_cluster.data(), draws_.of(item),
                               draws_.n_draws, used_, sums_.data());
    for (int k = 0; k < std::min(used_ + 1, max_clusters_); ++k) {
      const double cost = k < used_ ? step(sizes_[k]) - weight * sums_[k] : -step(0);
      if (k != labels_[item] && cost < lowest - tolerance_) lowest = cost, best = k;
    }
    return best;
  }

  template <class Value>
  void shuffle(std::vector<Value>& values) {
    for (int k = 1; k < std::ssize(values); ++k) std::swap(values[k], values[rng_.below(k + 1)]);
  }

  /// Gives each of the items its best cluster, in random order. Returns whether any moved.
  bool place(std::vector<int>& items) {
    shuffle(items);
    bool moved = false;
    for (const int item : items) {
      const int best = best_cluster(item);
      moved = moved || best != labels_[item];
      move(item, best);
    }
    return moved;
  }

  std::vector<int> members(int cluster) const {
    std::vector<int> found;
    std::ranges::copy_if(order_, std::back_inserter(found), [&](int i) { return labels_[i] == cluster; });
    return found;
  }

  bool merge_best_pair() {
    const auto rise = [&](int a, int b) { return f_[a + b] - f_[a] - f_[b]; };
    Eigen::MatrixXd shared = Eigen::MatrixXd::Zero(used_, used_);
    std::vector<int> present;
    for (std::size_t row = 0; row < counts_.size(); row += width_) {
      workers_.checkpoint();
      present.clear();
      for (int a = 0; a < used_; ++a) {
        if (counts_[row + a] == 0) continue;
        for (const int b : present) shared(b, a) += rise(counts_[row + a], counts_[row + b]);
        present.push_back(a);
      }
    }
    double lowest = -tolerance_;
    int from = -1, to = -1;
    for (int a = 0; a < used_; ++a) {
      for (int b = 0; b < a; ++b) {
        const double cost = rise(sizes_[a], sizes_[b]) - 2 * shared(b, a) / draws_.n_draws;
        if (cost < lowest) lowest = cost, from = a, to = b;
      }
    }
    if (from < 0) return false;
    for (const int item : members(from)) move(item, to);
    return true;
  }

  /// Dissolves a few clusters in turn and places their items afresh, keeping what lowers the loss.
  bool rebuild_clusters() {
    std::vector<int> clusters;
    for (int k = 0; k < used_; ++k) {
      if (sizes_[k] > 1) clusters.push_back(k);
    }
    shuffle(clusters);
    clusters.resize(std::min<std::size_t>(clusters.size(), kMostRebuilds));
    const double at_first = loss();
    double lowest = at_first;
    for (const int cluster : clusters) {
      std::vector<int> items = members(cluster);
      for (const int item : items) move(item, -1);
      place(items);
      if (const double now = loss(); now < lowest - 1e-12) {
        lowest = now;
      } else {
        for (const int item : items) move(item, cluster);
      }
    }
    return lowest < at_first;
  }

  const LabelsByItem& draws_;
  const std::vector<double>& f_;
  const int max_clusters_, width_;
  const double tolerance_;
  Rng rng_;
  const Workers& workers_;
  int used_ = 0;  // clusters from here on are empty, as some before may be
  std::vector<int> labels_, order_, sizes_;
  std::vector<int> counts_;    // a row for each cluster of each draw, a column for each of the estimate's
  std::vector<double> steps_;  // f(count + 1) - f(count)
  std::vector<double> sums_;
};

/// Numbers the clusters by falling size, and equal sizes by first appearance.
Eigen::VectorXi largest_first(const std::vector<int>& labels) {
  std::vector<int> sizes(labels.size()), ranked;
  for (const int label : labels) {
    if (sizes[label]++ == 0) ranked.push_back(label);
  }
  std::ranges::stable_sort(ranked, [&](int a, int b) { return sizes[a] > sizes[b]; });
  std::vector<int> rank(labels.size());
  for (int r = 0; r < std::ssize(ranked); ++r) rank[ranked[r]] = r;
  Eigen::VectorXi result(labels.size());
  for (Eigen::Index i = 0; i < result.size(); ++i) result[i] = rank[labels[i]];
  return result;
}

}  // namespace

Eigen::VectorXi point_estimate(const LabelView& draws, const SearchOptions& options, Workers& workers) {
  require(options.n_starts >= 1 && options.n_starts <= 100'000,
          "n_starts must be between 1 and 100,000, not ", options.n_starts);
  require(options.max_clusters >= 0, "max_clusters must not be negative, but is ", options.max_clusters);
  const LabelsByItem by_item(draws, workers);
  const int wanted =
      options.max_clusters > 0 ? options.max_clusters : std::max(16, 2 * by_item.most_clusters);
  const int max_clusters = std::min(by_item.n_items, wanted);
  const double bytes = (12.0 * by_item.first_cluster.back() + 8.0 * max_clusters) * padded(max_clusters);
  require(bytes <= kLargestTableBytes, "the search would need ", std::ceil(bytes / 1e9), " GB for ",
          by_item.n_draws, " draws and up to ", max_clusters,
          " clusters, and the limit is 2 GB: use fewer draws, or a lower max_clusters");

  const std::vector<double> f = loss_terms(options.loss, by_item.n_items);
  std::vector<std::pair<double, Eigen::VectorXi>> results(options.n_starts);
  const auto search_from = [&](int start) {
    Search search(by_item, f, max_clusters, Rng(options.seed, start), workers);
    search.run(start % 2 == 0);
    results[start] = {search.loss(), largest_first(search.labels())};
  };
  const int at_once = static_cast<int>(kLargestTableBytes / bytes);
  for (int first = 0; first < options.n_starts; first += at_once) {
    workers.for_each(std::min(at_once, options.n_starts - first), [&](int k) { search_from(first + k); });
  }
  return std::ranges::min_element(results, {}, [](const auto& result) { return result.first; })->second;
}

}  // namespace gibbous
