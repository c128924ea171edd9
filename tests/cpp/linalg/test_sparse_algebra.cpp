// The sparse factor and the constrained Gaussian, against dense algebra.
#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <cmath>
#include <numeric>

#include "linalg/constrained_gaussian.hpp"
#include "linalg/dense_kernels.hpp"
#include "testing.hpp"

using namespace gibbous;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

MatrixXd random_matrix(Eigen::Index rows, Eigen::Index columns, Rng& rng) {
  return MatrixXd::NullaryExpr(rows, columns, [&] { return rng.normal(); });
}

/// The Laplacian of a path through each `part` of the nodes, with random edges added within the parts.
MatrixXd laplacian(int size, int part, int n_extra_edges, Rng& rng) {
  MatrixXd matrix = MatrixXd::Zero(size, size);
  const auto join = [&](int a, int b) {
    if (a == b || a / part != b / part) return;
    const double weight = 0.5 + rng.uniform();
    matrix(a, a) += weight;
    matrix(b, b) += weight;
    matrix(a, b) = matrix(b, a) -= weight;
  };
  for (int a = 1; a < size; ++a) join(a, a - 1);
  for (int k = 0; k < n_extra_edges; ++k) join(rng.below(size), rng.below(size));
  return matrix;
}

std::vector<Entry> lower_entries(const MatrixXd& matrix) {
  std::vector<Entry> entries;
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int column = 0; column <= row; ++column) {
      if (matrix(row, column) != 0) entries.push_back({row, column});
    }
  }
  return entries;
}

std::vector<double> assemble(const SparseCholesky& plan, const MatrixXd& matrix) {
  std::vector<double> factor(plan.n_values(), 0.);
  for (const Entry entry : lower_entries(matrix)) factor[plan.slot(entry)] += matrix(entry.row, entry.column);
  return factor;
}

/// Intrinsic fields on parts of ten nodes, the last without data, and a border whose last value is tied to
/// the sparse values by one more constraint.
struct Problem {
  static constexpr int kSparse = 40, kBorder = 5, kSize = kSparse + kBorder;

  explicit Problem(Rng& rng) : precision(MatrixXd::Zero(kSize, kSize)), linear(random_matrix(kSize, 1, rng)) {
    precision.topLeftCorner(kSparse, kSparse) = laplacian(kSparse, 10, 100, rng);
    for (int j = kSparse; j < kSize - 1; ++j) precision(j, j) = 0.2;
    for (int row = 0; row < 30; ++row) {
      VectorXd design = VectorXd::Unit(kSize, row);
      design.tail(kBorder) = random_matrix(kBorder, 1, rng);
      precision += design * design.transpose();
    }
    for (int first = 0; first < kSparse; first += 10) {
      constraints.push_back({std::vector<int>(10), std::vector<double>(10, 1.)});
      std::iota(constraints.back().index.begin(), constraints.back().index.end(), first);
      anchors.push_back(first + 3);
    }
    constraints.push_back({{2, 17, 35, kSize - 1}, {0.5, -1, 2, -1}});
  }

  /// An orthonormal basis of the subspace that the constraints leave.
  MatrixXd basis() const {
    MatrixXd normals = MatrixXd::Zero(kSize, std::ssize(constraints));
    for (int k = 0; k < normals.cols(); ++k) {
      for (std::size_t j = 0; j < constraints[k].index.size(); ++j)
        normals(constraints[k].index[j], k) = constraints[k].weight[j];
    }
    return MatrixXd(normals.householderQr().householderQ()).rightCols(kSize - normals.cols());
  }

  double factorize(const GaussianPattern& pattern, ConstrainedGaussian& gaussian) const {
    gaussian.system().setZero();
    for (const Entry entry : lower_entries(precision))
      gaussian.system()[pattern.slot(entry)] += precision(entry.row, entry.column);
    for (int j = 0; j < kSize; ++j)
      gaussian.system()[pattern.position(j) * pattern.stride() + kBorder] = linear[j];
    return gaussian.factorize(Workers());
  }

  GaussianPattern pattern() const {
    return {kSparse,     kBorder, lower_entries(precision.topLeftCorner(kSparse, kSparse)),
            constraints, anchors, Workers()};
  }

  MatrixXd precision;
  VectorXd linear;
  std::vector<Constraint> constraints;
  std::vector<int> anchors;
};

VectorXd coloured_values(const GaussianPattern& pattern, const ConstrainedGaussian& gaussian,
                         const VectorXd& z) {
  VectorXd x;
  gaussian.colour(z, x);
  return VectorXd::NullaryExpr(Problem::kSize,
                               [&](Eigen::Index j) { return x[pattern.position(static_cast<int>(j))]; });
}

void require_dense_results(const SparseCholesky& plan, const MatrixXd& matrix, Rng& rng) {
  const int size = plan.size();
  std::vector<double> factor = assemble(plan, matrix);
  const double log_determinant = plan.factorize(factor.data());

  MatrixXd ordered(size, size);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) ordered(plan.position(i), plan.position(j)) = matrix(i, j);
  }
  const MatrixXd lower = ordered.llt().matrixL();
  REQUIRE_NEAR(log_determinant, 2 * lower.diagonal().array().log().sum(), 1e-9);
  const VectorXd b = random_matrix(size, 1, rng);
  VectorXd forward = b, backward = b, product = b;
  plan.forward(factor.data(), forward.data());
  plan.backward(factor.data(), backward.data());
  plan.multiply_transposed(factor.data(), product.data());
  REQUIRE((lower * forward).isApprox(b, 1e-11));
  REQUIRE((lower.transpose() * backward).isApprox(b, 1e-11));
  REQUIRE(product.isApprox(lower.transpose() * b, 1e-11));

  const MatrixXd many = random_matrix(row_stride(11), size, rng);  // its transpose is row-major
  MatrixXd solved = many;
  plan.forward_many(factor.data(), solved.data(), row_stride(11));
  REQUIRE((lower * solved.transpose()).isApprox(many.transpose(), 1e-11));
}

/// Groups of `width` values, each of which meets about `share` of the items in its own set of those.
MatrixXd groups_and_items(int n_groups, int width, int n_sets, int n_items, double share, Rng& rng) {
  const int size = n_groups * width + n_sets * n_items;
  MatrixXd matrix = MatrixXd::Identity(size, size);
  for (int group = 0; group < n_groups; ++group) {
    VectorXd design = VectorXd::Zero(size);
    for (int item = -1; item < n_items; ++item) {
      if (item >= 0 && rng.uniform() > share) continue;
      design.setZero().segment(group * width, width) = random_matrix(width, 1, rng);
      if (item >= 0) design[n_groups * width + group % n_sets * n_items + item] = 1;
      matrix += design * design.transpose();
    }
  }
  return matrix;
}

}  // namespace

TEST_CASE("factor matches dense from diagonal to full") {
  Rng rng(1);
  for (const auto& [size, part, n_extra] :
       {std::tuple{1, 1, 0}, {9, 1, 0}, {30, 30, 0}, {61, 20, 150}, {150, 150, 300}, {130, 130, 9000}}) {
    const MatrixXd matrix = laplacian(size, part, n_extra, rng) + 0.3 * MatrixXd::Identity(size, size);
    require_dense_results(SparseCholesky(size, lower_entries(matrix)), matrix, rng);
  }
}

TEST_CASE("bundles match dense for lone, nested and crossed groups") {
  Rng rng(1);
  for (const auto& [n_groups, width, n_sets, n_items, share] : {std::tuple{13, 1, 1, 0, 1.},
                                                                {70, 8, 1, 0, 1.},
                                                                {45, 1, 4, 1, 1.},
                                                                {43, 2, 2, 3, 0.8},
                                                                {61, 1, 1, 11, 0.7},
                                                                {35, 3, 1, 9, 1.}}) {
    MatrixXd matrix = groups_and_items(n_groups, width, n_sets, n_items, share, rng);
    const SparseCholesky plan(static_cast<int>(matrix.rows()), lower_entries(matrix), 0, 0, Workers(), {}, 1,
                              true);
    REQUIRE(2 * plan.bundles().n_columns() > n_groups * width);
    require_dense_results(plan, matrix, rng);
    for (int node = 0; node < plan.size(); ++node) {
      if (plan.position(node) == 0) matrix(node, node) = -1;
    }
    REQUIRE(std::isnan(plan.factorize(assemble(plan, matrix).data())));
  }
}

TEST_CASE("an indefinite matrix gives nan") {
  Rng rng(2);
  const MatrixXd matrix = laplacian(20, 20, 30, rng) - 0.1 * MatrixXd::Identity(20, 20);
  const SparseCholesky plan(20, lower_entries(matrix));
  REQUIRE(std::isnan(plan.factorize(assemble(plan, matrix).data())));
}

TEST_CASE("constrained gaussian has the dense mean covariance and integral") {
  Rng rng(3);
  std::vector<double> integral_errors;
  for (int repeat = 0; repeat < 2; ++repeat) {
    const Problem problem(rng);
    const GaussianPattern pattern = problem.pattern();
    ConstrainedGaussian gaussian(pattern);
    const double log_integral = problem.factorize(pattern, gaussian);

    const MatrixXd basis = problem.basis();
    const Eigen::LLT<MatrixXd> reduced(basis.transpose() * problem.precision * basis);
    const MatrixXd covariance = basis * reduced.solve(basis.transpose());
    const VectorXd mean = coloured_values(pattern, gaussian, VectorXd::Zero(pattern.size()));
    REQUIRE(mean.isApprox(covariance * problem.linear, 1e-10));
    integral_errors.push_back(log_integral - mean.dot(problem.linear) / 2 +
                              reduced.matrixLLT().diagonal().array().log().sum());

    MatrixXd root(Problem::kSize, pattern.size());
    for (int k = 0; k < pattern.size(); ++k)
      root.col(k) = coloured_values(pattern, gaussian, VectorXd::Unit(pattern.size(), k)) - mean;
    REQUIRE((root * root.transpose()).isApprox(covariance, 1e-10));

    const VectorXd slope = random_matrix(Problem::kSize, 1, rng);
    VectorXd gradient = VectorXd::Zero(pattern.size());
    for (int j = 0; j < Problem::kSize; ++j) gradient[pattern.position(j)] = slope[j];
    gaussian.pull_back(gradient);
    REQUIRE(gradient.isApprox(root.transpose() * slope, 1e-10));
  }
  REQUIRE_NEAR(integral_errors[0], integral_errors[1], 1e-9);  // the constant is the constraints' alone
}

TEST_CASE("whitening a draw gives a standard normal that colours back") {
  Rng rng(4);
  const Problem problem(rng);
  const GaussianPattern pattern = problem.pattern();
  ConstrainedGaussian gaussian(pattern);
  problem.factorize(pattern, gaussian);
  constexpr int kDraws = 400;
  const auto freedom = static_cast<double>(pattern.size() - std::ssize(problem.constraints));
  const auto standard_errors_from_chi_squared = [&](Rng* noise) {
    double squares = 0;
    for (int draw = 0; draw < kDraws; ++draw) {
      const VectorXd z = random_matrix(pattern.size(), 1, rng);
      VectorXd x, again;
      gaussian.colour(z, x);
      gaussian.whiten(x, noise, again);
      REQUIRE(
          coloured_values(pattern, gaussian, again).isApprox(coloured_values(pattern, gaussian, z), 1e-9));
      squares += again.squaredNorm();
    }
    return std::abs(squares / kDraws - freedom) / std::sqrt(2 * freedom / kDraws);
  };
  REQUIRE(standard_errors_from_chi_squared(&rng) < 4);
  REQUIRE(standard_errors_from_chi_squared(nullptr) > 8);  // leaving the open directions at zero is wrong
}
