#include "gibbous/mixed/term.hpp"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"
#include "gibbous/core/default_priors.hpp"
#include "gibbous/mixed/fixed_effects.hpp"

namespace gibbous::python {
namespace {

void bind_prior(py::module_& module) {
  py::class_<Prior>(module, "Prior")
      .def_static("half_cauchy", &Prior::half_cauchy)
      .def_static("half_normal", &Prior::half_normal)
      .def_static("exponential", &Prior::exponential)
      .def_static("gamma", &Prior::gamma)
      .def_static("log_normal", &Prior::log_normal)
      .def_static("normal", &Prior::normal)
      .def_static("uniform", &Prior::uniform)
      .def_static("beta", &Prior::beta)
      .def_static("tabulated", &Prior::tabulated)
      .def("on_power", &Prior::on_power)
      .def("truncated", &Prior::truncated)
      .def_property_readonly("lower", &Prior::lower)
      .def_property_readonly("upper", &Prior::upper)
      .def("cdf", &Prior::cdf)
      .def("quantile", py::vectorize(&Prior::quantile))
      .def("constrain", &Prior::constrain)
      .def("unconstrain", &Prior::unconstrain)
      .def("log_density", &Prior::log_density);
}

/// A sparse matrix as Python holds it: the number of rows, the values, their rows, and where columns start.
using SparseColumns = std::tuple<Eigen::Index, Eigen::VectorXd, Eigen::VectorXi, Eigen::VectorXi>;

SparseMatrix from_columns(const SparseColumns& columns) {
  const auto& [n_rows, values, rows, starts] = columns;
  const Eigen::Index width = starts.size() - 1;
  bool valid = n_rows >= 0 && width >= 0 && starts[0] == 0 && starts[width] == rows.size() &&
               rows.size() == values.size() && std::is_sorted(starts.begin(), starts.end());
  for (Eigen::Index j = 0; valid && j < width; ++j) {
    for (int k = starts[j], last = -1; k < starts[j + 1]; last = rows[k++])
      valid &= rows[k] > last && rows[k] < n_rows;
  }
  if (!valid) throw py::value_error("a sparse matrix needs increasing rows within each column");
  return Eigen::Map<const SparseMatrix>(n_rows, width, values.size(), starts.data(), rows.data(),
                                        values.data());
}

SparseColumns to_columns(const SparseMatrix& matrix) {
  return {matrix.rows(), matrix.coeffs(), Eigen::VectorXi::Map(matrix.innerIndexPtr(), matrix.nonZeros()),
          Eigen::VectorXi::Map(matrix.outerIndexPtr(), matrix.cols() + 1)};
}

void bind_defaults(py::module_& module) {
  module.attr("default_slope_sd") = DefaultSd::kSlope;
  module.def("default_scale", &default_scale);
  module.def("column_spread", [](const Eigen::VectorXd& column) { return column_spread(column).width; });
  py::class_<Normal>(module, "Normal").def(py::init<double, double>());
  module.def("default_coefficient_prior", [](const SparseColumns& X, const GivenPriors& given,
                                             double location, double unit, double level_sd) {
    const CoefficientPrior prior =
        default_coefficient_prior(from_columns(X), given, {location, unit, level_sd});
    return py::make_tuple(prior.mean, to_columns(prior.mixing), prior.sd, prior.level);
  });
}

}  // namespace

void bind_priors_and_terms(py::module_& module) {
  bind_prior(module);
  py::classh<Term>(module, "Term")
      .def_property_readonly("name", &Term::name)
      .def_property_readonly("summary_names", &Term::summary_names)
      .def_property_readonly("n_effects", &Term::n_effects);
  bind_defaults(module);
  module.def("fixed_effects",
             [](std::string name, const SparseColumns& X, const Eigen::VectorXd& mean,
                const SparseColumns& mixing, const Eigen::VectorXd& sd) -> std::shared_ptr<Term> {
               return std::make_shared<FixedEffects>(std::move(name), from_columns(X),
                                                     CoefficientPrior{mean, from_columns(mixing), sd});
             });
}

}  // namespace gibbous::python
