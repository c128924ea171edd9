#include "gibbous/mixed/model.hpp"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"
#include "interrupts.hpp"

namespace gibbous::python {
namespace {

using Vector = Eigen::VectorXd;
using State = std::pair<Vector, Vector>;

template <class Enum>
Enum parse(const char* what, const std::string& name, std::initializer_list<const char*> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw py::value_error("unknown " + std::string(what) + ": " + name);
  return static_cast<Enum>(found - names.begin());
}

/// Calls release the GIL, so a second Python thread must be kept out.
class Sampler {
 public:
  Sampler(const std::string& family, Vector y, Vector trials, Vector offset,
          const std::vector<std::shared_ptr<Term>>& terms, const Prior& size_prior, const std::string& moves,
          std::uint64_t seed)
      : sampler_({parse<Family>("family", family, {"binomial", "neg_binomial_2", "poisson"}),
                  std::move(y),
                  std::move(trials),
                  std::move(offset),
                  {terms.begin(), terms.end()},
                  size_prior},
                 parse<Moves>("moves", moves, {"automatic", "polya_gamma", "surrogate"}), seed) {}

  /// Returns call(sampler), which may read it beside other readers or else must have it to itself.
  template <class Call>
  auto use(bool reads_only, Call&& call) {
    struct Claim {
      int &users, share;
      ~Claim() { users -= share; }
    };
    if (reads_only ? users_ < 0 : users_ != 0)
      throw std::runtime_error("the sampler is in use by another thread");
    const Claim claim{users_, reads_only ? 1 : -1};
    users_ += claim.share;
    return call(sampler_);
  }

  template <class Method, class... Arguments>
  auto call(Method method, const Arguments&... arguments) {
    return use(false, [&](PolyaGammaGibbs& sampler) {
      const py::gil_scoped_release release;
      return (sampler.*method)(arguments...);
    });
  }

 private:
  PolyaGammaGibbs sampler_;
  int users_ = 0;  // readers, or -1; guarded by the GIL
};

py::tuple run(Sampler& self, const Control& control, const py::object& progress,
              std::optional<std::vector<Eigen::Index>> columns, const std::vector<State>& starts,
              std::vector<Eigen::Index> thinned_columns, std::int64_t thinned_every) {
  RunOptions options{std::move(columns), {}, std::move(thinned_columns), thinned_every};
  for (const auto& [hyper, latent] : starts) options.starts.push_back({hyper, latent});
  return self.use(true, [&](const PolyaGammaGibbs& sampler) {
    return run_interruptibly(control, progress, [&](const Control& watched) {
      MixedDraws draws = sampler.run(watched, options);
      std::vector<State> last;
      for (auto& state : draws.last) last.emplace_back(std::move(state.hyper), std::move(state.latent));
      return std::tuple(std::move(draws.values), std::move(draws.recorded), std::move(last),
                        std::move(draws.thinned));
    });
  });
}

}  // namespace

void bind_mixed_model(py::module_& module) {
  py::class_<Sampler>(module, "PolyaGammaGibbs")
      .def(py::init<const std::string&, Vector, Vector, Vector, const std::vector<std::shared_ptr<Term>>&,
                    const Prior&, const std::string&, std::uint64_t>(),
           py::arg("family"), py::arg("y"), py::arg("trials"), py::arg("offset"), py::arg("terms"),
           py::arg("size_prior"), py::arg("moves"), py::arg("seed"))
      .def("run", &run, py::arg("control"), py::arg("progress"), py::arg("columns"), py::arg("starts"),
           py::arg("thinned_columns"), py::arg("thinned_every"))
      .def("warm_up",
           [](Sampler& self, std::int64_t iterations) {
             SignalWatch watch;
             self.call(&PolyaGammaGibbs::warm_up, iterations, watch.callback());
             watch.rethrow();
           })
      .def("step", [](Sampler& self) { self.call(&PolyaGammaGibbs::step); })
      .def_property(
          "state",
          [](Sampler& self) {
            MixedState state = self.call(&PolyaGammaGibbs::state);
            return State(std::move(state.hyper), std::move(state.latent));
          },
          [](Sampler& self, const State& state) {
            self.call(&PolyaGammaGibbs::set_state, MixedState{state.first, state.second});
          })
      .def("set_response",
           [](Sampler& self, const Vector& y) { self.call(&PolyaGammaGibbs::set_response, y); })
      .def("set_offset",
           [](Sampler& self, const Vector& offset) { self.call(&PolyaGammaGibbs::set_offset, offset); })
      .def("parameters", [](Sampler& self) { return self.call(&PolyaGammaGibbs::parameters); })
      .def("linear_predictor", [](Sampler& self) { return self.call(&PolyaGammaGibbs::linear_predictor); });
}

}  // namespace gibbous::python
