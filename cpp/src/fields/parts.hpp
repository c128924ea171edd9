// The pieces from which fields and terms fill in their structures. `term` names one in error messages.
#pragma once

#include <string_view>

#include "gibbous/fields/field.hpp"
#include "gibbous/linalg/graph.hpp"

namespace gibbous {

void check_index(std::string_view term, const std::vector<int>& index, int size);
void check_finite(std::string_view term, const Eigen::MatrixXd& columns);

/// A positive hyperparameter named "sigma".
Hyperparameter scale_parameter(std::string_view term, const Prior& prior);
/// A hyperparameter named "rho", between `lower` and one.
Hyperparameter rho_parameter(std::string_view term, const Prior& prior, double lower);

/// Appends D - W on the first values to the pattern, the diagonal first, and returns its entries.
std::vector<double> add_laplacian(std::vector<Entry>& pattern, const Graph& graph);
/// The same, with one on an island's diagonal, and a constraint and an anchor for every other component.
std::vector<double> add_intrinsic_field(FieldStructure& structure, const Graph& graph);

/// The standard deviation (n - 1 divisor), or zero if the values differ by no more than rounding.
double spread(const Eigen::Ref<const Eigen::VectorXd>& column);

}  // namespace gibbous
