// The pieces from which terms fill in their structures. `term` is the term's name, for error messages.
#pragma once

#include <string_view>

#include "gibbous/fields/scaled_term.hpp"
#include "gibbous/linalg/graph.hpp"

namespace gibbous {

void check_index(std::string_view term, const std::vector<int>& index, int size);
void check_finite(std::string_view term, const Eigen::MatrixXd& columns);

/// Appends `size` sparse values, of which row i gets number index[i].
void add_values(TermStructure& structure, std::string_view term, std::vector<int> index, int size);

/// A positive hyperparameter named "sigma".
Hyperparameter scale_parameter(std::string_view term, const Prior& prior);
/// A hyperparameter named "rho", between `lower` and one.
Hyperparameter rho_parameter(std::string_view term, const Prior& prior, double lower);

/// Appends the identity on values first, ..., first + size - 1 to the pattern.
UnitPrecision add_identity(TermStructure& structure, int first, int size);
/// Appends D - W on the first values to the pattern, the diagonal first, and returns its entries.
std::vector<double> add_laplacian(TermStructure& structure, const Graph& graph);
/// The same, with one on an island's diagonal, and a constraint and an anchor for every other component.
UnitPrecision add_intrinsic_field(TermStructure& structure, const Graph& graph);

/// The standard deviation (n - 1 divisor), or zero if the values differ by no more than rounding.
double spread(const Eigen::Ref<const Eigen::VectorXd>& column);

}  // namespace gibbous
