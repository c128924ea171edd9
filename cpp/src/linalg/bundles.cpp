#include "linalg/bundles.hpp"

#include <algorithm>
#include <map>

#include "linalg/dense_kernels.hpp"

namespace gibbous {
namespace {

constexpr int kFewest = 4;            // blocks in a bundle
constexpr double kLeastFilled = 0.3;  // share of a bundle's lower entries that its blocks have of their own

/// The first positions of the dense blocks at the tree's leaves, by their parent and width, in the nodes'
/// order.
std::map<std::pair<int, int>, std::vector<int>> sibling_blocks(const Elimination& plan,
                                                               const std::vector<int>& node_at,
                                                               int n_values) {
  std::vector<int> n_children(node_at.size());
  for (const int parent : plan.parent) {
    if (parent >= 0) ++n_children[parent];
  }
  std::map<std::pair<int, int>, std::vector<int>> siblings;
  for (int node = 0; node < n_values; ++node) {
    const int first = plan.position[node];
    if (n_children[first] > 0) continue;
    int last = first;
    while (plan.parent[last] == last + 1 && n_children[last + 1] == 1 && node_at[last + 1] < n_values &&
           plan.count[last] == plan.count[last + 1] + 1)
      ++last;
    if (last - first < Bundle::kWidest) siblings[{plan.parent[last], last - first + 1}].push_back(first);
  }
  return siblings;
}

}  // namespace

Bundles::Bundles(Elimination& plan, int n_values, std::span<const Entry> entries) {
  const int lanes = dense_kernels().lanes;
  const Adjacency later = neighbours_by_position(entries, plan.position, true);
  std::vector<int> node_at(plan.position.size()), chosen;
  for (int node = 0; node < std::ssize(node_at); ++node) node_at[plan.position[node]] = node;

  const auto consider = [&](std::span<const int> blocks, int width) {
    const int count = static_cast<int>(blocks.size());
    if (count < kFewest) return;
    std::vector<int> lower;
    double n_own = 0;
    for (const int first : blocks) {
      std::ranges::copy_if(later[first], std::back_inserter(lower),
                           [&](int row) { return row >= first + width; });
      n_own += plan.count[first] - width;
    }
    std::ranges::sort(lower);
    lower.erase(std::ranges::unique(lower).begin(), lower.end());
    const int n_lower = static_cast<int>(lower.size()), pitch = (count + lanes - 1) / lanes * lanes;
    if (n_own < kLeastFilled * n_lower * pitch) return;
    bundles_.push_back({n_columns_, count, width, n_lower, pitch, n_values_, nullptr, nullptr});
    n_columns_ += count * width;
    n_values_ = bundles_.back().array(width + n_lower, 0);
    for (int c = 0; c < width; ++c) {
      for (const int first : blocks) chosen.push_back(node_at[first + c]);
    }
    for (const int row : lower) fill_.push_back({node_at[row], node_at[lower[0]]});
  };
  for (const auto& [key, blocks] : sibling_blocks(plan, node_at, n_values)) {
    const int width = key.second, most = Bundle::kMostColumns / width / kMaxLanes * kMaxLanes;
    for (int done = 0, n = static_cast<int>(blocks.size()); done < n; done += most)
      consider(std::span(blocks).subspan(done, std::min(most, n - done)), width);
  }

  put_first(plan, chosen);
  for (const Entry entry : fill_) lower_steps_.push_back(plan.position[entry.row]);
  lower_ = lower_steps_;
  for (const int* next = lower_.data(); Bundle& bundle : bundles_)
    bundle.lower = next, next += bundle.n_lower;
}

std::int64_t Bundles::slot_at(int row, int column) const {
  const Bundle& bundle = std::ranges::upper_bound(bundles_, column, {}, &Bundle::first)[-1];
  const int* lower = lower_steps_.data() + (bundle.lower - lower_.data());
  const int place =
      row < n_columns_
          ? (row - bundle.first) / bundle.count
          : bundle.width + static_cast<int>(std::lower_bound(lower, lower + bundle.n_lower, row) - lower);
  return bundle.array(place, (column - bundle.first) / bundle.count) + (column - bundle.first) % bundle.count;
}

double Bundles::factor_work() const {
  double work = 0;
  for (const Bundle& bundle : bundles_) {
    const double height = bundle.width / 2. + bundle.n_lower;
    work +=
        30 + bundle.n_lower * bundle.n_lower + bundle.width * bundle.pitch * (4 + height * (4 + height) / 16);
  }
  return work;
}

double Bundles::solve_work() const {
  return 15. * std::ssize(bundles_) + 2. * std::ssize(lower_) +
         (3. * n_columns_ + static_cast<double>(n_values_)) / 6;
}

void Bundles::finish(const std::function<std::int64_t(int, int)>& later_slot,
                     const std::vector<int>& position_at) {
  for (const Bundle& bundle : bundles_) {
    for (int a = 0; a < bundle.n_lower; ++a) {
      for (int b = 0; b <= a; ++b) targets_.push_back(later_slot(bundle.lower[a], bundle.lower[b]));
    }
  }
  for (const std::int64_t* next = targets_.data(); Bundle& bundle : bundles_)
    bundle.targets = next, next += std::int64_t{bundle.n_lower} * (bundle.n_lower + 1) / 2;
  for (int& row : lower_) row = position_at[row];
}

}  // namespace gibbous
