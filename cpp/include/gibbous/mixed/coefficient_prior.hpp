#pragma once

#include <Eigen/SparseCore>
#include <optional>
#include <vector>

#include "gibbous/core/default_priors.hpp"

namespace gibbous {

using SparseMatrix = Eigen::SparseMatrix<double>;

struct Normal {
  double mean, sd;
};

/// Empty, or for each coefficient its own prior or nothing.
using GivenPriors = std::vector<std::optional<Normal>>;

/// A joint normal prior: the coefficients are mean + mixing x, for independent x[k] ~ N(0, sd[k]^2).
struct CoefficientPrior {
  Eigen::VectorXd mean;
  SparseMatrix mixing;
  Eigen::VectorXd sd;
  Eigen::VectorXd level = {};  ///< for describing it: the weights of the columns that add up to the level
};

/// Roughly where a linear predictor lies, less its offset, and the size of a notable change in it.
struct PredictorScale {
  double location = 0, unit = 1;
  double level_sd = DefaultSd::kLevel;  ///< how many units from `location` its level may well be
};

/// A given prior is on its coefficient as reported. The others get one that depends on X alone, and not on
/// the units or origins of its columns. With the sizes of DefaultSd:
///  - The level, which is the predictor at the covariates' centres, is N(location, level_sd^2). It exists if
///  X
///    has a constant column, or adjacent dummies that sum to one.
///  - Each level of a factor, the reference level too, has an effect N(0, kEffect^2), and a coefficient
///    is the difference of two. A factor is adjacent dummies that share no row, or any column with two
///    values. A rare level, of at most ten rows beside one with ten times as many, has half that sd.
///  - Any other column is first freed of the columns before it, by least squares, so that a square or product
///    acts like that of centred columns. Its effect over one column_spread() is N(0, kSlope^2).
CoefficientPrior default_coefficient_prior(const SparseMatrix& X, const GivenPriors& given = {},
                                           PredictorScale scale = {});

}  // namespace gibbous
