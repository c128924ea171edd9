#include "gibbous/mcmc/chains.hpp"

#include "bindings.hpp"
#include "gibbous/core/machine.hpp"

namespace gibbous::python {

void bind_chains(py::module_& module) {
  py::class_<Control>(module, "Control")
      .def(py::init<>())
      .def_readwrite("n_iter", &Control::n_iter)
      .def_readwrite("warmup", &Control::warmup)
      .def_readwrite("thin", &Control::thin)
      .def_readwrite("seed", &Control::seed)
      .def_readwrite("n_chains", &Control::n_chains)
      .def_readwrite("n_threads", &Control::n_threads)
      .def_readwrite("first_chain", &Control::first_chain)
      .def_property_readonly("n_saved", &Control::n_saved);
  module.def("check_draws_fit", &check_draws_fit, py::arg("control"), py::arg("bytes_per_draw"));
  module.def("cpu_quota", [] { return group_limits().cores; });
}

}  // namespace gibbous::python
