#include "gibbous/fields/gp/nngp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "fields/gp/gp_kernels.hpp"
#include "fields/gp/kd_tree.hpp"

namespace gibbous {
namespace {

constexpr std::size_t kMostPairs = 500'000'000;

/// How many earlier sites an incomplete factor keeps for each site; 0 where a whole factor is about as quick.
/// Smooth fields screen less well.
int sites_to_keep(int n_sites, Covariance covariance) {
  if (covariance == Covariance::exponential) return n_sites >= 500 ? 15 : 0;
  return n_sites >= 2000 ? 30 : 0;
}

/// Sites in max-min order, each with its nearest earlier ones. `earlier` goes by rank, and holds ranks.
struct Ordering {
  Ordering(const Points& sites, std::vector<int> max_min_order, int n_neighbours, Workers& workers)
      : order(std::move(max_min_order)),
        rank(order.size()),
        earlier(earlier_neighbours(sites(order, Eigen::indexing::all), n_neighbours, workers)) {
    for (int k = 0; k < std::ssize(order); ++k) rank[order[k]] = k;
  }

  std::vector<int> order, rank;
  NeighbourTable earlier;
};

/// The sites of each clique: first the leading one, then the others in the order `visit_order`.
NeighbourTable find_cliques(const Ordering& ordering, const std::vector<int>& visit_order, int size) {
  const auto& [order, rank, earlier] = ordering;
  const int n = static_cast<int>(order.size());
  NeighbourTable cliques(n - size + 1, size);
  std::copy_n(order.begin(), size, cliques.data());
  for (int clique = 1; const int site : visit_order) {
    if (rank[site] < size) continue;
    for (int j = 0; j < size - 1; ++j) cliques(clique, j) = order[earlier(rank[site], j)];
    cliques(clique++, size - 1) = site;
  }
  return cliques;
}

/// Eliminating each site before its neighbours leaves the prior no fill, and the likelihood little (Schafer,
/// Katzfuss and Owhadi 2021). Within that rule it follows `visit_order`, for the cache.
Screening screen(const Ordering& ordering, const std::vector<int>& visit_order) {
  const auto& [order, rank, earlier] = ordering;
  std::vector<int> waits_for(order.size(), 1), ready;  // its turn, and the sites that it is a neighbour of
  for (const int k : earlier.reshaped<Eigen::RowMajor>()) {
    if (k >= 0) ++waits_for[k];
  }
  const auto release = [&](int k) {
    if (k >= 0 && --waits_for[k] == 0) ready.push_back(k);
  };
  Screening screening;
  screening.near.resize(earlier.size());
  for (const int site : visit_order) {
    for (release(rank[site]); !ready.empty();) {
      const int k = ready.back();
      ready.pop_back();
      screening.order.push_back(order[k]);
      int* near = screening.near.data() + order[k] * earlier.cols();
      for (const int neighbour : earlier.row(k)) {
        *near++ = neighbour < 0 ? -1 : order[neighbour];
        release(neighbour);
      }
    }
  }
  return screening;
}

}  // namespace

GPField::GPField(const Points& sites, Covariance covariance, int n_neighbours, const Prior& range,
                 Workers* workers, int largest_copy)
    : Field("gp", static_cast<int>(sites.rows())), covariance_(covariance) {
  check_points(sites, "sites");
  const int n = structure_.n_levels;
  require(n_neighbours >= 1 && std::min(n_neighbours, n - 1) <= kMostNeighbours,
          "the number of neighbours must be between 1 and ", kMostNeighbours, ", not ", n_neighbours);
  clique_size_ = std::min(n_neighbours, n - 1) + 1;
  require(n_pairs(clique_size_) * (n - clique_size_) <= kMostPairs, n, " sites with ", n_neighbours,
          " neighbours each are past the limit of 5e8 pairs of neighbours; use fewer neighbours");
  require(range.lower() >= 0, "the prior of a GP's range must not reach below 0");

  const double extent = (sites.colwise().maxCoeff() - sites.colwise().minCoeff()).maxCoeff();
  structure_.hyperparameters = {{"range", range, extent > 0 ? extent / 6 : 1}};

  Workers alone;
  Workers& crew = workers != nullptr ? *workers : alone;
  const KdTree tree(sites, crew);
  const std::vector<int> visit_order = tree.spatial_order();  // keeps precision() within the cache
  const int n_kept = sites_to_keep(std::max(n, largest_copy), covariance);
  const Ordering ordering(sites, tree.max_min_order(n, crew), std::max(clique_size_ - 1, n_kept), crew);
  if (n_kept > 0) structure_.screening = screen(ordering, visit_order);
  index_pairs(sites, find_cliques(ordering, visit_order, clique_size_), visit_order, crew);
}

void GPField::index_pairs(const Points& sites, const NeighbourTable& cliques,
                          const std::vector<int>& visit_order, const Workers& workers) {
  const int n = structure_.n_levels, size = clique_size_, n_others = n - size;
  const std::size_t pairs = n_pairs(size);
  leading_slots_.resize(pairs);
  slots_.resize(pairs * padded(n_others));
  const auto slot = [&](int clique, std::size_t pair) -> int& {
    if (clique-- == 0) return leading_slots_[pair];
    return slots_[(clique / kMaxLanes * pairs + pair) * kMaxLanes + clique % kMaxLanes];
  };

  // Where each site occurs in the table of cliques.
  std::vector<int> start(n + 1, 0), occurrences(cliques.size());
  for (const int site : cliques.reshaped<Eigen::RowMajor>()) ++start[site];
  std::partial_sum(start.begin(), start.end(), start.begin());
  for (auto k = static_cast<int>(cliques.size()); k-- > 0;) occurrences[--start[cliques(k)]] = k;

  auto& pattern = structure_.pattern;
  std::vector<int> latest(n, -1);  // each site's newest entry as a column
  for (const int row : visit_order) {
    workers.checkpoint();
    const int first_entry = static_cast<int>(pattern.size());
    for (int k = start[row]; k < start[row + 1]; ++k) {
      const int clique = occurrences[k] / size, i = occurrences[k] % size;
      for (int j = 0; j < size; ++j) {
        const int column = cliques(clique, j);
        if (column > row) continue;
        if (latest[column] < first_entry) {
          latest[column] = static_cast<int>(pattern.size());
          pattern.push_back({row, column});
          distances_.push_back((sites.row(row) - sites.row(column)).norm());
        }
        slot(clique, pairs - n_pairs(size - std::min(i, j)) + std::abs(i - j)) = latest[column];
      }
    }
  }
  distances_.resize(padded(distances_.size()));
  for (int clique = n_others + 1; clique <= padded(n_others); ++clique) {  // spare lanes repeat the last
    for (std::size_t pair = 0; pair < pairs; ++pair) slot(clique, pair) = slot(n_others, pair);
  }
}

double GPField::precision(std::span<const double> hyper, std::span<double> entries) const {
  thread_local Eigen::VectorXd scratch;
  const auto needed = static_cast<Eigen::Index>(distances_.size() + clique_work(clique_size_));
  if (scratch.size() < needed) scratch.resize(needed);
  double *correlation = scratch.data(), *work = correlation + distances_.size();

  const GpKernels& kernels = gp_kernels();
  const int n = structure_.n_levels, size = clique_size_;
  kernels.correlations(covariance_, 1 / hyper[0], distances_.data(), correlation, distances_.size());
  std::ranges::fill(entries, 0.0);
  double log_variances = kernels.add_inverse(leading_slots_.data(), size, correlation, entries.data(), work);
  log_variances += kernels.add_conditionals(slots_.data(), n - size, size, correlation, entries.data(), work);
  return -log_variances;
}

double GPField::precision_work() const {
  const double size = clique_size_, cube = size * size * size,
               pairs = static_cast<double>(n_pairs(clique_size_));
  const double exponentials = 15 * static_cast<double>(distances_.size());
  return exponentials + cube / 2 + (structure_.n_levels - size) * (cube / 6 + 4 * pairs);
}

}  // namespace gibbous
