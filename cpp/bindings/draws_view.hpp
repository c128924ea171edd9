#pragma once

#include <pybind11/numpy.h>

#include "bindings.hpp"
#include "gibbous/mcmc/diagnostics.hpp"

namespace gibbous::python {

/// Float64 with any strides. Other arrays are converted.
using DrawsArray = py::array_t<double, py::array::forcecast | int{py::detail::npy_api::NPY_ARRAY_ALIGNED_}>;

inline DrawsView view(const DrawsArray& draws) {
  if (draws.ndim() != 2) throw py::value_error("draws must be a matrix");
  constexpr py::ssize_t size = sizeof(double);
  return {draws.data(), draws.shape(0), draws.shape(1), draws.strides(0) / size, draws.strides(1) / size};
}

}  // namespace gibbous::python
