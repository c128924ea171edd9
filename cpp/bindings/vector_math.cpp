// NumPy vectorises exp and log1p only under AVX-512, and they are most of the work of predict and LOO.
#include "gibbous/core/vector_math.hpp"

#include <pybind11/numpy.h>

#include "bindings.hpp"

namespace gibbous::python {

void bind_vector_math(py::module_& module) {
  const auto bind = [&](const char* name, void (*map)(std::span<double>)) {
    const auto in_place = [map](py::array_t<double, 0> values) {
      if ((values.flags() & (py::array::c_style | py::array::f_style)) == 0) {
        throw py::value_error("values must be contiguous");
      }
      const std::span span(values.mutable_data(), static_cast<std::size_t>(values.size()));
      {
        const py::gil_scoped_release release;
        map(span);
      }
      return values;
    };
    module.def(name, in_place, py::arg("values").noconvert());
  };
  bind("exp_in_place", exp_in_place);
  bind("log1p_in_place", log1p_in_place);
}

}  // namespace gibbous::python
