#pragma once

#include <pybind11/pybind11.h>

namespace gibbous::python {

namespace py = pybind11;

// One function per file of this folder, in the order in which the module calls them.
void bind_chains(py::module_& module);
void bind_random(py::module_& module);
void bind_diagnostics(py::module_& module);

void bind_term(py::module_& module);
void bind_mixed_model(py::module_& module);
void bind_links(py::module_& module);
void bind_spatial(py::module_& module);
void bind_graph(py::module_& module);
void bind_terms(py::module_& module);

void bind_modules(py::module_& module);
void bind_partitions(py::module_& module);

}  // namespace gibbous::python
