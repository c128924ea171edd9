#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "gibbous/partition/sample_partitions.hpp"
#include "gibbous/partition/summaries/estimates.hpp"
#include "gibbous/partition/summaries/new_items.hpp"
#include "gibbous/partition/term.hpp"
#include "interrupts.hpp"
#include "similarities.hpp"

namespace gibbous::python {
namespace {

using PartitionStart = std::tuple<Eigen::VectorXi, double, Eigen::VectorXd, DrawMatrix<double>>;

template <class Integer, class... Wider>
LabelView view_as(const py::array& labels) {
  if (py::isinstance<py::array_t<Integer, py::array::c_style>>(labels) && labels.ndim() == 2) {
    return {static_cast<const Integer*>(labels.data()), labels.shape(0), static_cast<int>(labels.shape(1))};
  }
  if constexpr (sizeof...(Wider) > 0) return view_as<Wider...>(labels);
  throw py::type_error("labels must be a C-contiguous matrix of int8, int16 or int32");
}

LabelView view_labels(const py::array& labels) {
  return view_as<std::int8_t, std::int16_t, std::int32_t>(labels);
}

PartitionLoss to_loss(bool binder) { return binder ? PartitionLoss::binder : PartitionLoss::vi; }

py::tuple sample(Data& data, const PoweredModules& modules, const Process& process, bool gibbs,
                 bool split_merge, int rounds, double effort, bool disperse,
                 const std::vector<PartitionStart>& starts, const Control& control,
                 const py::object& progress) {
  PartitionOptions options{gibbs, split_merge, rounds, disperse, {}, effort};
  for (const auto& [allocations, log_u, parameters, history] : starts) {
    options.starts.push_back({allocations, log_u, parameters, history});
  }
  return run_interruptibly(control, progress, [&](const Control& watched) {
    PartitionDraws draws = sample_partitions(data, to_similarities(modules), process, watched, options);
    return std::tuple(std::move(draws.labels), std::move(draws.traces), std::move(draws.recorded));
  });
}

}  // namespace

void bind_partitions(py::module_& module) {
  module.def("sample_partitions", &sample);
  py::classh<PartitionTerm, Term>(module, "PartitionTerm")
      .def(py::init([](std::string name, const Eigen::VectorXi& units, const Data& data,
                       const PoweredModules& modules, const Process& process, const Prior& sigma,
                       const std::string& moves) {
        const UnitMoves chosen = moves == "weights" ? UnitMoves::weights
                                 : moves == "exact" ? UnitMoves::exact
                                                    : UnitMoves::automatic;
        return new PartitionTerm(std::move(name), {units.data(), units.data() + units.size()}, data,
                                 to_similarities(modules), process, sigma, chosen);
      }));
  module.attr("cluster_scale") = kClusterScale;
  module.def("labels_of_effects", &labels_of_effects);
  module.def("point_estimate", [](const py::array& labels, bool binder, int n_starts, int max_clusters,
                                  std::uint64_t seed, int n_threads) {
    return call_interruptibly(n_threads, [&, draws = view_labels(labels)](Workers& workers) {
      return point_estimate(draws, {to_loss(binder), n_starts, max_clusters, seed}, workers);
    });
  });
  module.def("losses", [](const py::array& labels, const Eigen::VectorXi& estimate, bool binder) {
    return call_interruptibly(1, [&, draws = view_labels(labels)](Workers& workers) {
      return losses(draws, estimate, to_loss(binder), workers);
    });
  });
  module.def("coclustering", [](const py::array& labels, int n_threads) {
    return call_interruptibly(
        n_threads, [draws = view_labels(labels)](Workers& workers) { return coclustering(draws, workers); });
  });
  module.def("membership", [](const py::array& labels, const Eigen::VectorXi& reference) {
    return call_interruptibly(1, [&, draws = view_labels(labels)](Workers& workers) {
      return membership(draws, reference, workers);
    });
  });
  module.def(
      "predict_items",
      [](const Data& data, const PoweredModules& covariates, const Process& process, const py::array& labels,
         const Eigen::VectorXd& log_u, const Eigen::VectorXi& reference, Module* response,
         const DrawMatrix<double>& parameters, int n_simulations, std::uint64_t seed, int n_threads) {
        const ExtendedModel model{data, to_similarities(covariates), process, view_labels(labels), log_u};
        PartitionPrediction result = call_interruptibly(n_threads, [&](Workers& workers) {
          return predict_items(model, reference, response, parameters, n_simulations, seed, workers);
        });
        return py::make_tuple(std::move(result.membership), std::move(result.mean), std::move(result.sd),
                              std::move(result.log_density), std::move(result.simulated));
      });
  module.def(
      "draw_companions", [](const Data& data, const PoweredModules& covariates, const Process& process,
                            const py::array& labels, const Eigen::VectorXd& log_u,
                            const std::vector<std::uint64_t>& keys, std::uint64_t seed, int n_threads) {
        const ExtendedModel model{data, to_similarities(covariates), process, view_labels(labels), log_u};
        return call_interruptibly(
            n_threads, [&](Workers& workers) { return draw_companions(model, keys, seed, workers); });
      });
}

}  // namespace gibbous::python
