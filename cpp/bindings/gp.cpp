#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "draws_view.hpp"
#include "gibbous/fields/gp/kriging.hpp"
#include "interrupts.hpp"

namespace gibbous::python {
namespace {

void bind_neighbours(py::module_& module) {
  module.def("nearest_neighbours", [](const Points& sites, const Points& points, int k) {
    return call_interruptibly(
        1, [&](Workers& workers) { return nearest_neighbours(sites, points, k, workers); });
  });
  module.def("earlier_neighbours", [](const Points& points, int k) {
    return call_interruptibly(1, [&](Workers& workers) { return earlier_neighbours(points, k, workers); });
  });
  module.def("max_min_order", [](const Points& points) {
    const auto order =
        call_interruptibly(1, [&](Workers& workers) { return max_min_order(points, workers); });
    return py::array_t<int>(std::ssize(order), order.data());
  });
}

void bind_kriging(py::module_& module) {
  py::class_<Kriging>(module, "Kriging")
      .def(py::init(
          [](const Points& sites, Covariance covariance, int n_neighbours, const DrawsArray& draws,
             std::uint64_t seed) { return Kriging(sites, covariance, n_neighbours, view(draws), seed); }))
      .def(
          "draw",
          [](const Kriging& self, const Points& points, int n_threads) {
            return call_interruptibly(n_threads,
                                      [&](Workers& workers) { return self.draw(points, workers); });
          },
          py::arg("points"), py::arg("n_threads") = 1)
      .def("colour",
           [](const Kriging& self, const Points& points, const Eigen::MatrixXd& noise) {
             return call_interruptibly(1,
                                       [&](Workers& workers) { return self.colour(points, noise, workers); });
           })
      .def(
          "with_joint_draws",
          [](const Kriging& self, const Points& points, int most) {
            return call_interruptibly(
                1, [&](Workers& workers) { return self.with_joint_draws(points, most, workers); });
          },
          py::arg("points"), py::arg("most") = INT_MAX);
}

}  // namespace

void bind_gp(py::module_& module) {
  py::enum_<Covariance>(module, "Covariance")
      .value("exponential", Covariance::exponential)
      .value("matern32", Covariance::matern32)
      .value("matern52", Covariance::matern52)
      .value("matern1", Covariance::matern1);
  bind_neighbours(module);
  bind_kriging(module);
}

}  // namespace gibbous::python
