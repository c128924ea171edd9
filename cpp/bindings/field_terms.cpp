// Fields, loadings, and the terms that are made of them.
#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "gibbous/fields/areal.hpp"
#include "gibbous/fields/products.hpp"
#include "gibbous/fields/spline.hpp"
#include "gibbous/fields/temporal.hpp"
#include "interrupts.hpp"
#include "vectors.hpp"

namespace gibbous::python {
namespace {

/// A loading in Python: pairs of levels and weights, the latter empty for ones.
using LoadingColumns = std::vector<std::pair<Array<int>, Array<double>>>;
using Numbers = const Array<double>&;
using Matrix = const Eigen::MatrixXd&;

Loading to_loading(const LoadingColumns& columns) {
  Loading loading;
  for (const auto& [index, weight] : columns)
    loading.columns.push_back({to_vector(index), to_vector(weight)});
  return loading;
}

LoadingColumns from_loading(const Loading& loading) {
  LoadingColumns columns;
  for (const auto& [index, weight] : loading.columns) columns.emplace_back(to_array(index), to_array(weight));
  return columns;
}

/// Turns noise (draws by copies by n_noise) into effects (draws by copies by levels).
Array<double> colour(const Field& field, Numbers hyper, Numbers noise) {
  const FieldStructure& structure = field.structure();
  const auto root = field.root();
  const std::size_t n_hypers = structure.hyperparameters.size(), n_noise = root->n_noise();
  if (hyper.ndim() != 2 || noise.ndim() != 3 || hyper.shape(0) != noise.shape(0) ||
      !std::cmp_equal(hyper.shape(1), n_hypers) || !std::cmp_equal(noise.shape(2), n_noise))
    throw py::value_error("the hyperparameters or the noise have the wrong shape");
  const py::ssize_t n_draws = noise.shape(0), n_copies = noise.shape(1);
  Array<double> effects({n_draws, n_copies, py::ssize_t{structure.n_levels}});
  const double *in = noise.data(), *hypers = hyper.data();
  double* out = effects.mutable_data();
  call_interruptibly(1, [&](const Workers& workers) {
    Eigen::MatrixXd values(structure.n_levels, structure.n_layers);
    for (py::ssize_t draw = 0; draw < n_draws; ++draw) {
      workers.checkpoint();
      root->set_hyperparameters({hypers + draw * n_hypers, n_hypers});
      for (py::ssize_t copy = 0; copy < n_copies; ++copy, in += n_noise, out += structure.n_levels) {
        root->colour({in, n_noise}, {values.data(), static_cast<std::size_t>(values.size())});
        Eigen::Map<Eigen::VectorXd>(out, structure.n_levels) = values.rowwise().sum();
      }
    }
    return true;
  });
  return effects;
}

void bind_loadings(py::module_& module) {
  module.def("crossed", [](const LoadingColumns& first, const LoadingColumns& second, int n_second) {
    return from_loading(crossed(to_loading(first), to_loading(second), n_second));
  });
  module.def("seasonal_loading", [](const Array<int>& time, double period) {
    return from_loading(seasonal_loading(to_vector(time), period));
  });
  py::class_<SplineBasis>(module, "SplineBasis")
      .def(py::init<std::vector<double>, bool>())
      .def_static("place_knots",
                  [](Numbers x, int count, double low, double high) {
                    return to_array(SplineBasis::place_knots(to_vector(x), count, low, high));
                  })
      .def("loading",
           [](const SplineBasis& self, Numbers x) { return from_loading(self.loading(to_vector(x))); })
      .def("line", [](const SplineBasis& self, Numbers x) { return to_array(self.line(to_vector(x))); });
}

}  // namespace

void bind_field_terms(py::module_& module) {
  py::classh<Field>(module, "Field")
      .def_property_readonly("n_noise", [](const Field& self) { return self.root()->n_noise(); })
      .def("colour", &colour);
  py::classh<FieldTerm, Term>(module, "FieldTerm")
      .def(py::init(
          [](std::string name, SharedField field, const LoadingColumns& loading, const Prior& sigma) {
            return std::make_unique<FieldTerm>(std::move(name), std::move(field), to_loading(loading), sigma);
          }))
      .def("draw_prior", [](const FieldTerm& self, Matrix hypers, std::uint64_t seed) {
        return call_interruptibly(1, [&](const Workers& workers) {
          Rng rng(seed);
          return self.draw_prior(hypers, rng, workers);
        });
      });
  using Built = std::shared_ptr<FieldTerm>;
  module.def("sloped_term",
             [](std::string name, SharedField field, const LoadingColumns& loading, const Prior& sigma,
                Numbers places, double mean, double sd) -> Built {
               return std::make_shared<SlopedTerm>(std::move(name), std::move(field), to_loading(loading),
                                                   Lines{to_vector(places), mean, sd}, sigma);
             });
  module.def("projected_term",
             [](std::string name, SharedField field, const LoadingColumns& loading, const Prior& sigma,
                Matrix left, Matrix right) -> Built {
               return std::make_shared<ProjectedTerm>(std::move(name), std::move(field), to_loading(loading),
                                                      Projection{left, right}, sigma);
             });
  module.def("bym2_parts",
             [](std::string name, const Array<int>& unit, const Graph& graph, const Prior& sigma,
                const Prior& rho, Numbers variances) -> Built {
               return std::make_shared<BYM2>(std::move(name), to_vector(unit), graph,
                                             BYM2Options{sigma, rho, true, to_vector(variances)});
             });
  bind_loadings(module);
}

}  // namespace gibbous::python
