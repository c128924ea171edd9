#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "gibbous/fields/areal.hpp"
#include "gibbous/fields/random_effects.hpp"
#include "interrupts.hpp"
#include "vectors.hpp"

namespace gibbous::python {

namespace {

void bind_areal(py::module_& module) {
  module.def("icar_variances", [](const Graph& graph) {
    return to_array(
        call_interruptibly(1, [&](const Workers& workers) { return icar_variances(graph, workers); }));
  });
  module.def("unit_design_basis", [](const Array<int>& unit, int n_units, const Eigen::MatrixXd& X) {
    return projection_off_design(to_vector(unit), n_units, X).left;
  });
}

void require_size(const char* name, const Array<double>& values, std::size_t size) {
  if (static_cast<std::size_t>(values.size()) != size)
    throw py::value_error(std::string(name) + " has the wrong length");
}

// What the sampler sees of a term.
void bind_inspection(py::module_& module) {
  module.def("term_structure", [](const Term& term) {
    const TermStructure& structure = term.structure();
    py::list indexed, constraints, priors;
    for (const auto& [index, weight] : structure.indexed)
      indexed.append(py::make_tuple(to_array(index), to_array(weight)));
    for (const auto& [index, weight] : structure.constraints)
      constraints.append(py::make_tuple(to_array(index), to_array(weight)));
    for (const auto& hyperparameter : structure.hyperparameters) priors.append(hyperparameter.prior);
    std::vector<int> rows, columns;
    for (const auto& [row, column] : structure.pattern) rows.push_back(row), columns.push_back(column);
    using namespace py::literals;
    return py::dict(
        "n_sparse"_a = structure.n_sparse, "indexed"_a = indexed, "border"_a = structure.border,
        "offset"_a = structure.offset, "pattern"_a = py::make_tuple(to_array(rows), to_array(columns)),
        "constraints"_a = constraints, "anchors"_a = to_array(structure.anchors), "priors"_a = priors);
  });
  module.def("term_precision", [](const Term& term, const Array<double>& hyper) {
    require_size("hyper", hyper, term.structure().hyperparameters.size());
    std::vector<double> entries(term.structure().pattern.size());
    const double log_determinant = term.precision(to_vector(hyper), entries);
    return py::make_tuple(to_array(entries), log_determinant);
  });
  module.def("term_report", [](const Term& term, const Array<double>& hyper, const Array<double>& x) {
    require_size("hyper", hyper, term.structure().hyperparameters.size());
    require_size("x", x, term.structure().size());
    const std::size_t n_summaries = term.summary_names().size();
    std::vector<double> draw(n_summaries + term.n_effects());
    term.report(to_vector(hyper), to_vector(x), std::span(draw).first(n_summaries),
                std::span(draw).subspan(n_summaries));
    return to_array(draw);
  });
}

}  // namespace

void bind_fields(py::module_& module) {
  module.def("random_slopes",
             [](std::string name, const Array<int>& group, int n_groups, const Eigen::MatrixXd& Z,
                const std::vector<Prior>& sigmas, double lkj_eta) -> std::shared_ptr<Term> {
               return std::make_shared<RandomSlopes>(std::move(name), to_vector(group), n_groups, Z, sigmas,
                                                     lkj_eta);
             });
  bind_areal(module);
  bind_inspection(module);
}

}  // namespace gibbous::python
