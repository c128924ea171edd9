#include "linalg/dense_factors.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace gibbous {

Spectrum spectrum_of(const Eigen::MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Eigen::MatrixXd lower_root(const Eigen::MatrixXd& matrix) { return matrix.llt().matrixL(); }

Eigen::MatrixXd solve_definite(const Eigen::MatrixXd& matrix, Eigen::MatrixXd right) {
  matrix.llt().solveInPlace(right);
  return right;
}

}  // namespace gibbous
