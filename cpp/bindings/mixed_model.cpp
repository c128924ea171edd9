#include "gibbous/mixed/model.hpp"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "bindings.hpp"
#include "interrupts.hpp"

namespace gibbous::python {
namespace {

using Vector = Eigen::VectorXd;
using State = std::pair<Vector, Vector>;

using Terms = std::vector<std::shared_ptr<Term>>;
using Predictors = std::vector<std::pair<std::optional<Vector>, Terms>>;

Moves parse_moves(const std::string& name) {
  if (name == "automatic") return Moves::automatic;
  if (name == "polya_gamma") return Moves::polya_gamma;
  if (name == "surrogate") return Moves::surrogate;
  throw py::value_error("unknown moves: " + name);
}

MixedModel make_model(const Family& family, const Observations& observations, const Predictors& predictors) {
  std::vector<Predictor> all;
  for (const auto& [offset, terms] : predictors)
    all.push_back({offset.value_or(Vector()), {terms.begin(), terms.end()}});
  return {observations, all.at(0), family, {all.begin() + 1, all.end()}};
}

/// A row for each block: its terms, and then the numbers of WarmupReport::Block and the sweeps.
using ReportRow = std::tuple<std::vector<std::string>, bool, bool, double, double, double, double, int>;

std::vector<ReportRow> rows_of(const WarmupReport& report) {
  std::vector<ReportRow> rows;
  for (const auto& [terms, incomplete, rescales, share, step, trajectories, proposals] : report.blocks)
    rows.emplace_back(terms, incomplete, rescales, share, step, trajectories, proposals, report.sweeps);
  return rows;
}

/// Calls release the GIL, so a second Python thread must be kept out.
class Sampler {
 public:
  Sampler(const Family& family, const Observations& observations, const Predictors& predictors,
          const std::string& moves, std::uint64_t seed)
      : sampler_(make_model(family, observations, predictors), parse_moves(moves), seed) {}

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

std::vector<State> as_pairs(std::vector<MixedState>& states) {
  std::vector<State> pairs;
  for (auto& state : states) pairs.emplace_back(std::move(state.hyper), std::move(state.latent));
  return pairs;
}

std::vector<Vector> as_arrays(const std::vector<PackedTuning>& tunings) {
  std::vector<Vector> arrays;
  for (const auto& tuning : tunings) arrays.emplace_back(Vector::Map(tuning.data(), std::ssize(tuning)));
  return arrays;
}

py::tuple tune(Sampler& self, const Control& control, const py::object& progress, double ess) {
  return self.use(true, [&](const PolyaGammaGibbs& sampler) {
    return run_interruptibly(control, progress, [&](const Control& watched) {
      TunedStarts tuned = sampler.tune(watched, ess);
      return std::tuple(as_pairs(tuned.starts), as_arrays(tuned.tunings), tuned.iterations, tuned.burn_in);
    });
  });
}

py::tuple run(Sampler& self, const Control& control, const py::object& progress,
              std::optional<std::vector<Eigen::Index>> columns, const std::vector<State>& starts,
              std::vector<Eigen::Index> thinned_columns, std::int64_t thinned_every,
              const std::vector<Vector>& tunings) {
  RunOptions options{std::move(columns), {}, std::move(thinned_columns), thinned_every};
  for (const auto& [hyper, latent] : starts) options.starts.push_back({hyper, latent});
  for (const Vector& tuning : tunings) options.tunings.emplace_back(tuning.begin(), tuning.end());
  return self.use(true, [&](const PolyaGammaGibbs& sampler) {
    return run_interruptibly(control, progress, [&](const Control& watched) {
      MixedDraws draws = sampler.run(watched, options);
      std::vector<std::vector<ReportRow>> warmups;
      for (const auto& report : draws.warmups) warmups.push_back(rows_of(report));
      return std::tuple(std::move(draws.values), std::move(draws.recorded), as_pairs(draws.last),
                        std::move(draws.thinned), std::move(warmups), as_arrays(draws.tunings));
    });
  });
}

}  // namespace

void bind_mixed_model(py::module_& module) {
  py::class_<Sampler>(module, "PolyaGammaGibbs")
      .def(py::init<const Family&, const Observations&, const Predictors&, const std::string&,
                    std::uint64_t>(),
           py::arg("family"), py::arg("observations"), py::arg("predictors"), py::arg("moves"),
           py::arg("seed"))
      .def("run", &run, py::arg("control"), py::arg("progress"), py::arg("columns"), py::arg("starts"),
           py::arg("thinned_columns"), py::arg("thinned_every"), py::arg("tunings") = std::vector<Vector>())
      .def("tune", &tune, py::arg("control"), py::arg("progress"), py::arg("ess"))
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
      .def(
          "set_response",
          [](Sampler& self, const Vector& y, const std::optional<Vector>& upper) {
            self.call(&PolyaGammaGibbs::set_response, y, upper.value_or(Vector()));
          },
          py::arg("y"), py::arg("upper") = py::none())
      .def("set_offset",
           [](Sampler& self, const Vector& offset) { self.call(&PolyaGammaGibbs::set_offset, offset); })
      .def("parameters", [](Sampler& self) { return self.call(&PolyaGammaGibbs::parameters); })
      .def(
          "linear_predictor",
          [](Sampler& self, int predictor) {
            return self.call(&PolyaGammaGibbs::linear_predictor, predictor);
          },
          py::arg("predictor") = 0);
}

}  // namespace gibbous::python
