#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"
#include "gibbous/likelihoods/family.hpp"
#include "gibbous/likelihoods/pointwise.hpp"
#include "vectors.hpp"

namespace gibbous::python {
namespace {

using Vector = Eigen::VectorXd;
using Optional = std::optional<Vector>;
using ByDraw = py::array_t<double, py::array::f_style | py::array::forcecast>;

Eigen::Map<const Eigen::MatrixXd> as_matrix(const ByDraw& matrix) {
  if (matrix.ndim() != 2) throw py::value_error("predictors and parameters must be matrices");
  return {matrix.data(), matrix.shape(0), matrix.shape(1)};
}

template <Pointwise kWhat>
ByDraw pointwise(const Family& family, const Observations& rows, const std::vector<ByDraw>& eta,
                 const ByDraw& parameters, std::uint64_t seed) {
  std::vector<Eigen::Ref<const Eigen::MatrixXd>> predictors;
  for (const ByDraw& predictor : eta) predictors.emplace_back(as_matrix(predictor));
  const auto own = as_matrix(parameters);
  ByDraw result({own.rows(), rows.y.size()});
  Eigen::Map<Eigen::MatrixXd> out(result.mutable_data(), own.rows(), rows.y.size());
  {
    const py::gil_scoped_release release;
    Rng rng(seed);
    compute_pointwise(kWhat, *family, rows, predictors, own, rng, out);
  }
  return result;
}

/// The column, the rule and the rows that break it, or None.
py::object fault(const Family& family, const Observations& rows, const Optional& offset) {
  const auto found = find_fault(*family, rows, offset.value_or(Vector()));
  if (!found) return py::none();
  return py::make_tuple(found->fault.column, found->fault.rule, to_array(found->rows));
}

}  // namespace

void bind_likelihoods(py::module_& module) {
  using namespace py::literals;

  py::class_<Observations>(module, "Observations")
      .def(py::init([](Vector y, const Optional& trials, const Optional& upper, const Optional& weights,
                       const std::optional<Array<int>>& units) {
             return Observations{std::move(y), trials.value_or(Vector()), upper.value_or(Vector()),
                                 weights.value_or(Vector()), units ? to_vector(*units) : std::vector<int>()};
           }),
           "y"_a, "trials"_a = py::none(), "upper"_a = py::none(), "weights"_a = py::none(),
           "units"_a = py::none());

  py::class_<Family> family(module, "Family");
  family
      .def(py::init([](const std::string& name, std::vector<Prior> priors, std::string link, int n_categories,
                       bool cuts_at_means) {
             return Family::named(name, {std::move(priors), std::move(link), n_categories, cuts_at_means});
           }),
           "name"_a, "priors"_a = py::list(), "link"_a = "logit", "n_categories"_a = 0,
           "cuts_at_means"_a = false)
      .def("with_dispersion", &Family::with_dispersion)
      .def("zero_inflated", &Family::zero_inflated)
      .def("with_hurdle", &Family::with_hurdle)
      .def("censored", &Family::censored)
      .def_property_readonly("n_predictors", [](const Family& self) { return self->traits().n_predictors; })
      .def_property_readonly("has_trials", [](const Family& self) { return self->traits().has_trials; })
      .def("fault", &fault, "rows"_a, "offset"_a = py::none());
  for (const auto& [name, function] : {std::pair{"log_likelihood", &pointwise<Pointwise::log_likelihood>},
                                       {"mean", &pointwise<Pointwise::mean>},
                                       {"simulate", &pointwise<Pointwise::simulation>},
                                       {"at_most", &pointwise<Pointwise::at_most>}}) {
    family.def(name, function, "rows"_a, "eta"_a, "parameters"_a, "seed"_a = 0);
  }
}

}  // namespace gibbous::python
