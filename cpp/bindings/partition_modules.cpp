#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"
#include "gibbous/partition/modules/categorical.hpp"
#include "gibbous/partition/modules/distance.hpp"
#include "gibbous/partition/modules/regression.hpp"
#include "gibbous/partition/modules/spatial.hpp"
#include "gibbous/partition/process.hpp"

namespace gibbous::python {
namespace {

/// Keeps a Python thread state for a sampler's thread until that ends. Otherwise each call into Python would
/// make and free one, which costs ten times the call.
class KeptThreadState {
 public:
  KeptThreadState() {
    if (is_ours_) py::gil_scoped_acquire().inc_ref();
  }
  ~KeptThreadState() {
    if (is_ours_) py::gil_scoped_acquire().dec_ref();
  }

 private:
  const bool is_ours_ = PyGILState_GetThisThreadState() == nullptr;
};

/// A module written in Python. It passes every move on to a Python object, which repeats it on the user's
/// own Data with the GIL held; so Python code never sees the Data that the sampler is changing.
class CallbackModule final : public Module {
 public:
  CallbackModule(const Data& data, py::object target) : target_(std::move(target)) { follow(data); }

  double compute_similarity_cls(int cls_idx, bool) const override { return call<double>("cluster", cls_idx); }
  double compute_similarity_obs(int obs_idx, int cls_idx) const override {
    return call<double>("gain", obs_idx, cls_idx);
  }
  Eigen::VectorXd compute_similarity_obs(int obs_idx) const override {
    return call<Eigen::VectorXd>("gains", obs_idx);
  }
  bool couples_clusters() const override { return call<bool>("couples_clusters"); }
  void on_move(int item, int, int to) override { call<void>("move", item, to); }

 private:
  template <class Result, class... Arguments>
  Result call(const char* method, Arguments... arguments) const {
    thread_local const KeptThreadState kept;
    const py::gil_scoped_acquire gil;
    return target_.attr(method)(arguments...).template cast<Result>();
  }

  py::object target_;
};

template <class A>
void bind_concentration(py::class_<Process>& process) {
  process.def_static("dirichlet", [](A a) -> Process { return DirichletProcess(a); })
      .def_static("pitman_yor", [](A a, double sigma) -> Process { return PitmanYor(a, sigma); })
      .def_static("nggp", [](A a, double sigma, double tau) -> Process { return NGGP(a, sigma, tau); });
}

}  // namespace

void bind_partition_modules(py::module_& module) {
  using Vector = const Eigen::VectorXd&;
  using Codes = const Eigen::VectorXi&;
  const py::keep_alive<1, 2> keeps_data;

  py::class_<Data>(module, "Data")
      .def(py::init<Codes>())
      .def("get_n", &Data::get_n)
      .def("get_K", &Data::get_K)
      .def("get_allocations", &Data::get_allocations, py::return_value_policy::copy)
      .def("get_cluster_assignments", &Data::get_cluster_assignments)
      .def("get_cluster_size", &Data::get_cluster_size)
      .def("label",
           [](const Data& data, int i) {
             data.check_item(i);
             return data.label(i);
           })
      .def("set_allocation", &Data::set_allocation);

  py::class_<Module>(module, "Module")
      .def("cluster", [](const Module& self, int k) { return self.compute_similarity_cls(k); })
      .def("gain", py::overload_cast<int, int>(&Module::compute_similarity_obs, py::const_))
      .def("gains", py::overload_cast<int>(&Module::compute_similarity_obs, py::const_));
  py::class_<CallbackModule, Module>(module, "CallbackModule")
      .def(py::init<const Data&, py::object>(), keeps_data);
  py::class_<IncrementalModule, Module>(module, "IncrementalModule")
      .def("similarity_of", [](IncrementalModule& self, const std::vector<int>& members) {
        const Module::ClusterMembers provider{{0, members}};
        const auto forget = [](Module* module) { module->set_old_cluster_members_provider(nullptr); };
        const std::unique_ptr<Module, decltype(forget)> guard(&self);
        self.set_old_cluster_members_provider(&provider);
        return self.compute_similarity_cls(0, true);
      });
  py::class_<ContinuosCovariatesModule, IncrementalModule>(module, "ContinuosCovariatesModule")
      .def(py::init<const Data&, Vector, bool, double, double, double, double, double>(), keeps_data);
  py::class_<RegressionModule, IncrementalModule>(module, "RegressionModule")
      .def(py::init<const Data&, Vector, const Eigen::MatrixXd&, double, double, double, double, double>(),
           keeps_data);
  py::class_<CategoricalCovariatesModule, IncrementalModule>(module, "CategoricalCovariatesModule")
      .def(py::init<const Data&, Codes, double, int>(), keeps_data);
  py::class_<BinaryCovariatesModule, IncrementalModule>(module, "BinaryCovariatesModule")
      .def(py::init<const Data&, Codes, double, double>(), keeps_data);
  py::class_<SpatialModule, IncrementalModule>(module, "SpatialModule")
      .def(py::init<const Data&, const Graph&, double, double>(), keeps_data);
  py::class_<DistanceModule, IncrementalModule>(module, "DistanceModule")
      .def(py::init<const Data&, Eigen::MatrixXd, double, double, double>(), keeps_data)
      .def(py::init<const Data&, Eigen::MatrixXd, double, double, double, double, double, double>(),
           keeps_data);

  py::class_<ConcentrationPrior>(module, "ConcentrationPrior").def(py::init<double, double>());
  py::class_<Process> process(module, "Process");
  bind_concentration<double>(process);
  bind_concentration<const ConcentrationPrior&>(process);
  process.def_property_readonly("latent_name", &Process::latent_name)
      .def_static("finite_mixtures", [](double components, double gamma, double spread) -> Process {
        return MixtureOfFiniteMixtures(components, gamma, spread);
      });
}

}  // namespace gibbous::python
