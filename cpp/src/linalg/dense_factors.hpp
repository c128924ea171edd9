// Factors of small, dense, symmetric matrices, of which the lower triangle is read. Eigen's take seconds to
// compile, so code that seldom needs one calls these.
#pragma once

#include <Eigen/Core>

namespace gibbous {

struct Spectrum {
  Eigen::VectorXd values;   ///< increasing
  Eigen::MatrixXd vectors;  ///< orthonormal; a column for each value
};

Spectrum spectrum_of(const Eigen::MatrixXd& matrix);

// These two need a positive definite matrix.
/// The lower triangular L with L L' = matrix.
Eigen::MatrixXd lower_root(const Eigen::MatrixXd& matrix);
/// matrix^-1 right
Eigen::MatrixXd solve_definite(const Eigen::MatrixXd& matrix, Eigen::MatrixXd right);

}  // namespace gibbous
