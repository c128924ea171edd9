#pragma once

#include <pybind11/numpy.h>

#include <vector>

#include "bindings.hpp"

namespace gibbous::python {

template <class Value>
using Array = py::array_t<Value, py::array::c_style | py::array::forcecast>;

template <class Value>
std::vector<Value> to_vector(const Array<Value>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class Value>
Array<Value> to_array(const std::vector<Value>& values) {
  return Array<Value>(std::ssize(values), values.data());
}

}  // namespace gibbous::python
