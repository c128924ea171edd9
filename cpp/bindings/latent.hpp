#pragma once

#include "bindings.hpp"

namespace gibbous::python {

void bind_latent(py::module_& module);

}  // namespace gibbous::python
