#include <algorithm>
#include <map>
#include <utility>

#include "linalg/dense_factors.hpp"
#include "linalg/separated_gaussian.hpp"

namespace gibbous {
namespace {

Eigen::MatrixXd allowed_basis(const Kronecker::Factor& field) {
  Eigen::MatrixXd forbidden = Eigen::MatrixXd::Zero(field.size, field.size);
  for (const auto& [index, weight] : field.constraints) {
    Eigen::VectorXd direction = Eigen::VectorXd::Zero(field.size);
    for (std::size_t k = 0; k < index.size(); ++k) direction[index[k]] = weight[k];
    forbidden.noalias() += direction / direction.squaredNorm() * direction.transpose();
  }
  return spectrum_of(forbidden).vectors.leftCols(field.size - std::ssize(field.constraints));
}

}  // namespace

Separation::Separation(const Kronecker& product, std::span<const Entry> gram)
    : large_(product.large),
      small_(product.small),
      shared_entry_(product.shared_entry),
      renumbered_(product.value.size()),
      allowed_(allowed_basis(small_)) {
  const int n = large_.size;
  for (int k = 0; k < std::ssize(product.value); ++k) renumbered_[product.value[k]] = k;
  for (int a = 0; a < n; ++a) pairs_.push_back({a, a});
  std::map<std::pair<int, int>, int> pair_of;
  for (const Entry entry : gram) {
    const int one = renumbered_[entry.row], other = renumbered_[entry.column], a = one % n, b = other % n;
    int pair = a;
    if (a != b) {
      const auto [found, is_new] = pair_of.emplace(std::minmax(a, b), pairs_.size());
      if (is_new) pairs_.push_back({a, b});
      pair = found->second;
    }
    gram_.push_back({pair, {one / n, other / n}, {one, other}});
  }
}

GaussianPattern Separation::plan(int n_border, const Workers& workers) {
  const int n = large_.size;
  std::vector<Entry> entries;
  std::vector<Constraint> constraints;
  std::vector<int> anchors;
  Screening screening;
  for (int first = 0; first < n * small_.size; first += n) {
    for (const auto* list : {&large_.pattern, &std::as_const(pairs_)}) {
      for (const auto [row, column] : *list) entries.push_back({first + row, first + column});
    }
    for (const Constraint& constraint : large_.constraints) {
      for (int& value : constraints.emplace_back(constraint).index) value += first;
    }
    for (const int value : large_.anchors) anchors.push_back(first + value);
    for (const int value : large_.screening.order) screening.order.push_back(first + value);
    for (const int value : large_.screening.near) screening.near.push_back(value < 0 ? -1 : first + value);
  }
  GaussianPattern pattern(n * small_.size, n_border, entries, constraints, anchors, workers,
                          screening.order.empty() ? ScreenedFields{} : ScreenedFields{&screening, {0}},
                          small_.size);
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const bool of_prior = k % (large_.pattern.size() + pairs_.size()) < large_.pattern.size();
    (of_prior ? prior_slots_ : pair_slots_).push_back(pattern.slot(entries[k]));
  }
  diagonal_slots_.resize(renumbered_.size());
  const auto place = [&](Entry& entry) {
    entry = {pattern.position(entry.row), pattern.position(entry.column)};
  };
  std::ranges::for_each(pairs_, place);
  std::ranges::for_each(gram_, place, &GramEntry::positions);
  for (int value = 0; value < std::ssize(renumbered_); ++value)
    diagonal_slots_[pattern.position(value)] = pattern.slot({value, value});
  return pattern;
}

double Separation::factor_work(int stride) const {
  const double size = small_.size;
  return 10 * size * size * size + (1 + stride) * solve_work() + size * static_cast<double>(gram_.size()) +
         2 * static_cast<double>(prior_slots_.size());
}

double Separation::solve_work() const {
  return static_cast<double>(renumbered_.size()) * (4 + small_.size / 3.) +
         2 * static_cast<double>(gram_.size());
}

}  // namespace gibbous
