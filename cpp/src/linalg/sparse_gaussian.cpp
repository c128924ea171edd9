#include "gibbous/linalg/sparse_gaussian.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "linalg/constrained_gaussian.hpp"

namespace gibbous {
namespace {

void check_pattern(std::span<const Entry> pattern, Eigen::Index size) {
  const auto inside = [size](Entry at) { return 0 <= at.column && at.column <= at.row && at.row < size; };
  require(std::ranges::all_of(pattern, inside), "a pattern must lie in the lower triangle of its matrix");
}

}  // namespace

// Patterns mostly go row by row, so a row's sum can stay in a register.
void add_symmetric_product(std::span<const Entry> pattern, const double* entries, const double* x,
                           double* product) {
  for (std::size_t k = 0; k < pattern.size();) {
    const int row = pattern[k].row;
    const double own = x[row];
    double total = 0, diagonal = 0;
    for (; k < pattern.size() && pattern[k].row == row; ++k) {
      const int column = pattern[k].column;
      if (column == row) {
        diagonal += entries[k];
      } else {
        total += entries[k] * x[column];
        product[column] += entries[k] * own;
      }
    }
    product[row] += total + diagonal * own;
  }
}

VectorRows symmetric_products(std::span<const Entry> pattern, const Eigen::Ref<const VectorRows>& entries,
                              const Eigen::Ref<const VectorRows>& x) {
  check_pattern(pattern, x.cols());
  require(entries.rows() == x.rows() && entries.cols() == std::ssize(pattern), "each x needs its entries");
  VectorRows products = VectorRows::Zero(x.rows(), x.cols());
  for (Eigen::Index k = 0; k < x.rows(); ++k)
    add_symmetric_product(pattern, entries.row(k).data(), x.row(k).data(), products.row(k).data());
  return products;
}

SparseGaussian::SparseGaussian(const std::vector<bool>& is_border, std::vector<Entry> pattern,
                               std::vector<Constraint> constraints, std::vector<int> anchors,
                               const Workers& workers) {
  check_pattern(pattern, std::ssize(is_border));
  const auto n_sparse = static_cast<int>(std::ranges::count(is_border, false));
  std::vector<int> numbers;  // with the border last
  int next_sparse = 0, next_border = n_sparse;
  for (const bool border : is_border) numbers.push_back(border ? next_border++ : next_sparse++);

  std::vector<Entry> sparse_part;
  for (Entry& entry : pattern) {
    entry = {numbers[entry.row], numbers[entry.column]};
    if (std::max(entry.row, entry.column) < n_sparse) sparse_part.push_back(entry);
  }
  for (int& value : anchors) value = numbers.at(value);
  for (Constraint& constraint : constraints) {
    for (int& value : constraint.index) value = numbers.at(value);
  }
  plan_ = std::make_shared<GaussianPattern>(n_sparse, next_border - n_sparse, std::move(sparse_part),
                                            constraints, anchors, workers);
  for (const int number : numbers) positions_.push_back(plan_->position(number));
  for (const Entry entry : pattern) slots_.push_back(plan_->slot(entry));
}

// With h = 0, colour() is a linear map L whose L L' is the covariance, and pull_back() is L'.
VectorRows SparseGaussian::solve(const Eigen::Ref<const VectorRows>& entries,
                                 const Eigen::Ref<const VectorRows>& linear,
                                 std::optional<std::uint64_t> seed, const Workers& workers) const {
  require((entries.rows() == 1 || entries.rows() == linear.rows()) && entries.cols() == std::ssize(slots_) &&
              linear.cols() == std::ssize(positions_),
          "the entries and linear terms do not match the pattern");
  ConstrainedGaussian gaussian(*plan_);
  Rng rng(seed.value_or(0));
  VectorRows solutions(linear.rows(), linear.cols());
  Eigen::VectorXd z(plan_->size()), x;
  bool definite = false;
  for (Eigen::Index k = 0; k < linear.rows(); ++k) {
    workers.checkpoint();
    if (k < entries.rows()) {
      Eigen::VectorXd& system = gaussian.system().setZero();
      for (Eigen::Index e = 0; e < entries.cols(); ++e) system[slots_[e]] += entries(k, e);
      definite = std::isfinite(gaussian.factorize(workers));
    }
    if (!definite) {
      solutions.row(k).setConstant(std::numeric_limits<double>::quiet_NaN());
      continue;
    }
    z.setZero();
    for (Eigen::Index value = 0; value < linear.cols(); ++value) z[positions_[value]] = linear(k, value);
    gaussian.pull_back(z);
    if (seed) {
      for (double& coordinate : z) coordinate += rng.normal();
    }
    gaussian.colour(z, x);
    for (Eigen::Index value = 0; value < linear.cols(); ++value) solutions(k, value) = x[positions_[value]];
  }
  return solutions;
}

}  // namespace gibbous
