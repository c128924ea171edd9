#include "gibbous/partition/labels.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace gibbous {

LabelView::LabelView(const LabelMatrix& labels)
    : LabelView(std::visit(
          [](const auto& matrix) {
            return LabelView(matrix.data(), matrix.rows(), static_cast<int>(matrix.cols()));
          },
          labels)) {}

int LabelView::read(Eigen::Index draw, int* out) const {
  const int n = n_items_;
  std::visit([&](const auto* first) { std::copy_n(first + draw * n, n, out); }, first_);
  int lowest = 0, highest = 0;
  for (int i = 0; i < n; ++i) {
    lowest = std::min(lowest, out[i]);
    highest = std::max(highest, out[i]);
  }
  require(lowest == 0 && highest < n, "the labels of draw ", draw, " must lie between 0 and ", n - 1);
  return highest + 1;
}

}  // namespace gibbous
