#include "gibbous/core/random.hpp"

#include <algorithm>

#include "vectors.hpp"

namespace gibbous::python {
namespace {

constexpr py::ssize_t kChunk = 4096, kBetweenSignals = 256 * kChunk;

/// `n` draws. Each of `b` and `z` has that many values, or one.
Array<double> polya_gamma(const Array<double>& b, const Array<double>& z, py::ssize_t n, std::uint64_t seed) {
  if ((b.size() != n && b.size() != 1) || (z.size() != n && z.size() != 1)) {
    throw py::value_error("b and z must each have one value, or one for each draw");
  }
  Array<double> draws(n);
  double* const out = draws.mutable_data();
  const auto chunks_of = [n](const Array<double>& values) {
    const std::vector<double> repeated(values.size() == n ? 0 : std::min(n, kChunk),
                                       n > 0 ? *values.data() : 0);
    return [repeated, data = values.data()](py::ssize_t first, std::size_t size) {
      return std::span(repeated.empty() ? data + first : repeated.data(), size);
    };
  };
  const auto shapes = chunks_of(b), tilts = chunks_of(z);
  Rng source(seed);
  VectorRng rng(source);
  for (py::ssize_t first = 0; first < n;) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    const py::gil_scoped_release release;
    for (const py::ssize_t end = std::min(n, first + kBetweenSignals); first < end; first += kChunk) {
      const auto size = static_cast<std::size_t>(std::min(kChunk, end - first));
      rng.polya_gamma(shapes(first, size), tilts(first, size), {out + first, size});
    }
  }
  return draws;
}

}  // namespace

void bind_random(py::module_& module) { module.def("polya_gamma", &polya_gamma); }

}  // namespace gibbous::python
