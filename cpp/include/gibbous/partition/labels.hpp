// Draws of a partition: a row of labels for each draw, a column for each item.
#pragma once

#include <cstdint>
#include <variant>

#include "gibbous/mcmc/chains.hpp"

namespace gibbous {

/// In the smallest type that holds the labels.
using LabelMatrix = std::variant<DrawMatrix<std::int8_t>, DrawMatrix<std::int16_t>, DrawMatrix<std::int32_t>>;

/// Refers to labels that someone else owns. In each row they must be 0, ..., K - 1 with no gap.
class LabelView {
 public:
  template <class Integer>
  LabelView(const Integer* labels, Eigen::Index n_draws, int n_items)
      : first_(labels), n_draws_(n_draws), n_items_(n_items) {}
  LabelView(const LabelMatrix& labels);

  Eigen::Index n_draws() const { return n_draws_; }
  int n_items() const { return n_items_; }
  /// Copies a row to `out`, and returns its number of clusters. Throws std::invalid_argument for a label that
  /// is negative or not below the number of items.
  int read(Eigen::Index draw, int* out) const;

 private:
  std::variant<const std::int8_t*, const std::int16_t*, const std::int32_t*> first_;
  Eigen::Index n_draws_;
  int n_items_;
};

}  // namespace gibbous
