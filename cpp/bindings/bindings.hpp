#pragma once

#include <pybind11/pybind11.h>

namespace gibbous::python {

namespace py = pybind11;

// One function per file of this folder, in the order in which the module calls them.
void bind_chains(py::module_& module);
void bind_random(py::module_& module);
void bind_diagnostics(py::module_& module);

void bind_priors_and_terms(py::module_& module);
void bind_likelihoods(py::module_& module);
void bind_mixed_model(py::module_& module);
void bind_vector_math(py::module_& module);
void bind_gp(py::module_& module);
void bind_graph(py::module_& module);
void bind_latent(py::module_& module);
void bind_fields(py::module_& module);
void bind_field_terms(py::module_& module);
void bind_field_kinds(py::module_& module);

void bind_partition_modules(py::module_& module);
void bind_gaussian_modules(py::module_& module);
void bind_partitions(py::module_& module);

}  // namespace gibbous::python
