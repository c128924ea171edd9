#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"
#include "gibbous/partition/modules/local_regression.hpp"
#include "gibbous/partition/modules/multivariate.hpp"

namespace gibbous::python {
namespace {

constexpr std::pair<const char*, Learned GaussianPrior::*> kLearned[] = {
    {"pooling", &GaussianPrior::pooling},
    {"B", &GaussianPrior::B},
    {"slope_B", &GaussianPrior::slope_B},
    {"independence", &GaussianPrior::independence},
    {"tails", &GaussianPrior::tails}};

/// The settings by name. One that is learned is (median, log sd).
py::dict to_settings(const GaussianPrior& prior) {
  py::dict settings;
  for (const auto& [name, member] : kLearned)
    settings[name] = std::pair((prior.*member).median, (prior.*member).log_sd);
  settings["bend"] = prior.bend;
  settings["variance"] = prior.variance;
  settings["cost"] = prior.cost;
  return settings;
}

GaussianPrior to_prior(const py::dict& settings) {
  GaussianPrior prior;
  for (const auto& [name, member] : kLearned) {
    const auto [median, log_sd] = settings[name].cast<std::pair<double, double>>();
    prior.*member = {median, log_sd};
  }
  prior.bend = settings["bend"].cast<double>();
  prior.variance = settings["variance"].cast<double>();
  prior.cost = settings["cost"].cast<double>();
  return prior;
}

}  // namespace

void bind_gaussian_modules(py::module_& module) {
  using Matrix = const Eigen::MatrixXd&;
  const py::keep_alive<1, 2> keeps_data;
  module.def("default_gaussian_prior", [] { return to_settings({}); });
  py::class_<MultivariateModule, IncrementalModule>(module, "MultivariateModule")
      .def(py::init([](const Data& data, Matrix X, const py::dict& prior, int n_fitted) {
             return new MultivariateModule(data, X, to_prior(prior), n_fitted);
           }),
           keeps_data);
  py::class_<LocalRegressionModule, IncrementalModule>(module, "LocalRegressionModule",
                                                       py::multiple_inheritance())
      .def(py::init([](const Data& data, const Eigen::VectorXd& y, Matrix X, Matrix shared, double beta_sd,
                       const py::dict& prior, int n_fitted) {
             return new LocalRegressionModule(data, y, X, shared, beta_sd, to_prior(prior), n_fitted);
           }),
           keeps_data);
}

}  // namespace gibbous::python
