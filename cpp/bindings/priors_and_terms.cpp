#include "gibbous/mixed/term.hpp"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"

namespace gibbous::python {
namespace {

void bind_prior(py::module_& module) {
  py::class_<Prior>(module, "Prior")
      .def_static("half_cauchy", &Prior::half_cauchy)
      .def_static("half_normal", &Prior::half_normal)
      .def_static("exponential", &Prior::exponential)
      .def_static("gamma", &Prior::gamma)
      .def_static("log_normal", &Prior::log_normal)
      .def_static("uniform", &Prior::uniform)
      .def_static("beta", &Prior::beta)
      .def("on_power", &Prior::on_power)
      .def("truncated", &Prior::truncated)
      .def_property_readonly("lower", &Prior::lower)
      .def_property_readonly("upper", &Prior::upper)
      .def("constrain", &Prior::constrain)
      .def("unconstrain", &Prior::unconstrain)
      .def("log_density", &Prior::log_density);
}

}  // namespace

void bind_priors_and_terms(py::module_& module) {
  bind_prior(module);
  py::classh<Term>(module, "Term")
      .def_property_readonly("name", &Term::name)
      .def_property_readonly("summary_names", &Term::summary_names)
      .def_property_readonly("n_effects", &Term::n_effects);
}

}  // namespace gibbous::python
