#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "core/checks.hpp"
#include "gibbous/core/machine.hpp"
#include "gibbous/mixed/model.hpp"
#include "mixed/chain.hpp"
#include "mixed/model_checks.hpp"
#include "mixed/plan/choice.hpp"
#include "mixed/run.hpp"
#include "mixed/settings.hpp"
#include "mixed/warmup/mode_search.hpp"
#include "mixed/warmup/new_data.hpp"
#include "mixed/warmup/schedule.hpp"

namespace gibbous {
namespace {

/// Each chain that is running holds two factors of each block.
void check_factors_fit(const Plan& plan, const Control& control) {
  double bytes = 0;
  for (const auto& block : plan.blocks)
    bytes += 2 * sizeof(double) * static_cast<double>(block->pattern.system_size());
  const int at_once = std::min(control.n_chains, control.n_threads);
  require(bytes * at_once < 1e8 || bytes * at_once <= usable_bytes() / 2, "the fields' sparse factors take ",
          std::round(bytes / 1e6), " MB for each of ", at_once,
          " chains at a time, more than half of the usable memory; use fewer threads, or smaller fields");
}

/// The chain that the caller steps. Its rows are never merged, since set_offset() can tell any two apart.
struct SteppedChain : Prepared {
  SteppedChain(const MixedModel& model, Moves moves, std::uint64_t seed, Workers& workers)
      : Prepared(model, choose_plan(model, moves, false, workers), moves),
        chain(plan, response, moves, Rng(seed, 0, 1), workers) {
    find_start(chain);
  }

  MixedChain chain;
  std::optional<FrozenTuning> frozen;  ///< once the data have changed since the last warm-up
  bool stale = false;                  ///< whether the tuning is yet to follow them
};

}  // namespace

struct PolyaGammaGibbs::Impl {
  Impl(MixedModel model, Moves moves, std::uint64_t seed)
      : model(std::move(model)), moves(moves), seed(seed) {}

  /// Made on first use, as run() does without it.
  MixedChain& chain(Workers& workers) {
    if (!stepped) stepped.emplace(model, moves, seed, workers);
    stepped->chain.state.workers = &workers;
    return stepped->chain;
  }
  MixedChain& chain() { return chain(own_thread); }

  /// The chain, ready to move.
  MixedChain& tuned_chain() {
    MixedChain& ready = chain();
    if (std::exchange(stepped->stale, false)) stepped->frozen->carry_over(ready);
    return ready;
  }

  /// Calls job(cancelled) once `for_runs` is made. Returns false if the control cancelled either.
  template <class Job>
  bool prepare(const Control& control, Job&& job) {
    bool stopped = false;
    run_cancellable(
        [&](const std::atomic<bool>& cancelled) {
          if (const std::lock_guard lock(preparing); !for_runs) {
            Workers cancellable(1, &cancelled);
            for_runs.emplace(model, choose_plan(model, moves, true, cancellable), moves);
          }
          check_factors_fit(for_runs->plan, control);
          job(cancelled);
        },
        [&] {
          if (control.on_progress) control.on_progress(0, control.n_iter * control.n_chains);
          return stopped = control.should_cancel && control.should_cancel();
        });
    return !stopped;
  }

  /// Applies change(model), unless the result is impossible.
  template <class Change>
  void change_data(Change&& change) {
    MixedModel changed = model;
    change(changed);
    check_observations(changed);
    for_runs.reset();
    model = std::move(changed);
    if (!stepped) return;
    if (!stepped->frozen && moves != Moves::polya_gamma) stepped->frozen.emplace(chain());
    stepped->stale = stepped->frozen.has_value();
    stepped->response = Response(model, stepped->plan);
    chain().refresh();
  }

  MixedModel model;
  Moves moves;
  std::uint64_t seed;
  Workers own_thread;
  std::optional<SteppedChain> stepped;
  std::optional<Prepared> for_runs;
  std::mutex preparing;
};

PolyaGammaGibbs::PolyaGammaGibbs(MixedModel model, Moves moves, std::uint64_t seed) {
  check_observations(model);
  check_terms(model);
  require(moves != Moves::polya_gamma || model.family->traits().has_polya_gamma,
          "this family has no Polya-Gamma move");
  impl_ = std::make_unique<Impl>(std::move(model), moves, seed);
}

PolyaGammaGibbs::PolyaGammaGibbs(PolyaGammaGibbs&&) noexcept = default;
PolyaGammaGibbs& PolyaGammaGibbs::operator=(PolyaGammaGibbs&&) noexcept = default;
PolyaGammaGibbs::~PolyaGammaGibbs() = default;

const MixedModel& PolyaGammaGibbs::model() const { return impl_->model; }

MixedDraws PolyaGammaGibbs::run(const Control& control, const RunOptions& options) const {
  const Eigen::Index n_parameters = count_parameters(model());
  require(options.starts.empty() || std::ssize(options.starts) == control.n_chains,
          "starts must hold a state for each chain");
  for (const auto& start : options.starts) check_state(model(), start);
  require(options.tunings.empty() ||
              (!options.starts.empty() &&
               (options.tunings.size() == 1 || options.tunings.size() == options.starts.size())),
          "tunings need starts, and must be one for all chains or one for each");
  MixedDraws draws = room_for_draws(control, options, n_parameters);
  if (impl_->prepare(control, [](const std::atomic<bool>&) {}))
    record_chains(*impl_->for_runs, control, options, n_parameters, draws);
  return draws;
}

TunedStarts PolyaGammaGibbs::tune(const Control& control, double ess) const {
  control.validate();
  require(ess >= 1, "ess must be at least 1, not ", ess);
  TunedStarts tuned;
  impl_->prepare(control, [&](const std::atomic<bool>& cancelled) {
    tuned = tune_starts(*impl_->for_runs, control, ess, cancelled);
  });
  return tuned;
}

bool PolyaGammaGibbs::warm_up(std::int64_t iterations, const std::function<bool()>& should_cancel) {
  require(iterations >= 0 && iterations <= 1'000'000'000'000, "iterations must be between 0 and 1e12, not ",
          iterations);
  // Only whole sweeps are cancelled, so that the state stays one that the chain has visited.
  const auto job = [&](const std::atomic<bool>& cancelled) {
    Workers cancellable(1, &cancelled);
    impl_->chain(cancellable);
    Warmup warmup(impl_->tuned_chain(), iterations);
    if (iterations > 0) impl_->stepped->frozen.reset();
    for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
      cancellable.checkpoint();
      warmup.iterate();
    }
  };
  return run_cancellable(job, should_cancel);
}

void PolyaGammaGibbs::step() { impl_->tuned_chain().step(); }

MixedState PolyaGammaGibbs::state() {
  MixedState state;
  impl_->chain().read_state(state);
  return state;
}

void PolyaGammaGibbs::set_state(const MixedState& state) {
  check_state(model(), state);
  impl_->chain().set_state(state);
}

void PolyaGammaGibbs::set_response(const Eigen::VectorXd& y, const Eigen::VectorXd& upper) {
  require(y.size() == model().y.size(), "y must keep its ", model().y.size(), " rows, but has ", y.size());
  impl_->change_data([&](MixedModel& model) { model.y = y, model.upper = upper; });
}

void PolyaGammaGibbs::set_offset(const Eigen::VectorXd& offset) {
  impl_->change_data([&](MixedModel& model) { model.offset = offset; });
}

Eigen::VectorXd PolyaGammaGibbs::parameters() {
  Eigen::VectorXd values(count_parameters(model()));
  MixedState state;
  impl_->chain().report(state, values.data());
  return values;
}

Eigen::VectorXd PolyaGammaGibbs::linear_predictor(int predictor) {
  require(predictor >= 0 && predictor < model().n_predictors(), "the model has no predictor ", predictor);
  const MixedChain& chain = impl_->chain();
  const Plan& plan = chain.state.plan;
  const Eigen::Index n = plan.cells.size();
  Eigen::VectorXd eta = chain.state.eta.segment(predictor * n, n)(plan.cells.cell_of_row);
  if (predictor == plan.traits.log_scale_predictor) eta.array() += std::log(plan.unit);
  if (predictor > 0) return eta;
  eta = plan.unit * eta.array() + (plan.traits.cuts_at_means ? chain.level_at_means(state()) : 0);
  for (Eigen::Index row = 0; row < model().offset.size(); ++row) {
    if (std::isinf(model().offset[row])) eta[row] = model().offset[row];
  }
  return eta;
}

}  // namespace gibbous
