#include <algorithm>
#include <utility>

#include "core/checks.hpp"
#include "gibbous/fields/products.hpp"

namespace gibbous {
namespace {

constexpr double kMostCopiedEntries = 2e8;

/// The copy with the most levels, once all are known to be of one kind and of a size that can be held.
const Field& largest_of(const std::vector<SharedField>& copies) {
  require(!copies.empty() && std::ranges::count(copies, nullptr) == 0, "copies need at least one field");
  double n_entries = 0;
  for (const SharedField& copy : copies) {
    require(copy->kind() == copies[0]->kind() &&
                copy->structure().n_layers == copies[0]->structure().n_layers &&
                copy->structure().hyperparameters.size() == copies[0]->structure().hyperparameters.size(),
            "copies must all be of one kind, but there are ", copies[0]->kind(), " and ", copy->kind());
    n_entries += static_cast<double>(copy->structure().pattern.size());
  }
  require(n_entries <= kMostCopiedEntries, copies.size(), " copies of this ", copies[0]->kind(),
          " field are too large: their precision has ", n_entries, " entries, and the limit is 2e8");
  return **std::ranges::max_element(copies, {}, [](const auto& copy) { return copy->structure().n_levels; });
}

}  // namespace

Copies::Copies(std::vector<SharedField> copies)
    : Field(largest_of(copies).kind(), 1), copies_(std::move(copies)) {
  const FieldStructure& largest = largest_of(copies_).structure();
  structure_.hyperparameters = largest.hyperparameters;
  structure_.n_layers = largest.n_layers;
  structure_.n_levels = 0;
  for (const SharedField& copy : copies_) structure_.n_levels += copy->structure().n_levels;
  const auto n_near = [](const FieldStructure& own) { return own.screening.near.size() / own.size(); };
  const bool screened = largest.n_layers == 1 && std::ranges::all_of(copies_, [&](const SharedField& copy) {
                          return n_near(copy->structure()) == n_near(largest);
                        });

  for (int first = 0; const SharedField& copy : copies_) {
    const FieldStructure& own = copy->structure();
    const auto placed = [&](int value) {
      return value / own.n_levels * structure_.n_levels + first + value % own.n_levels;
    };
    for (const auto [row, column] : own.pattern) structure_.pattern.push_back({placed(row), placed(column)});
    for (const Constraint& constraint : own.constraints) {
      for (int& value : structure_.constraints.emplace_back(constraint).index) value = placed(value);
    }
    for (const int value : own.anchors) structure_.anchors.push_back(placed(value));
    if (screened) {
      for (const int value : own.screening.order) structure_.screening.order.push_back(placed(value));
      for (const int value : own.screening.near)
        structure_.screening.near.push_back(value < 0 ? -1 : placed(value));
    }
    first += own.n_levels;
  }
}

double Copies::precision(std::span<const double> hyper, std::span<double> entries) const {
  double total = 0, log_determinant = 0, *out = entries.data();
  for (const Field* previous = nullptr; const SharedField& copy : copies_) {
    const std::size_t count = copy->structure().pattern.size();
    if (copy.get() == std::exchange(previous, copy.get())) {
      std::copy_n(out - count, count, out);
    } else {
      log_determinant = copy->precision(hyper, {out, count});
    }
    total += log_determinant;
    out += count;
  }
  return total;
}

double Copies::precision_work() const {
  auto work = static_cast<double>(structure_.pattern.size());
  for (const Field* previous = nullptr; const SharedField& copy : copies_) {
    if (copy.get() != std::exchange(previous, copy.get())) work += copy->precision_work();
  }
  return work;
}

SharedField repeated(const SharedField& field, int count) {
  require(count >= 1, "a field needs at least one copy, not ", count);
  if (const auto* product = dynamic_cast<const Product*>(field.get()))
    return std::make_shared<Product>(repeated(product->first(), count), product->second());
  return std::make_shared<Copies>(std::vector(count, field));
}

}  // namespace gibbous
