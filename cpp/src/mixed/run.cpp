#include "mixed/run.hpp"

#include <optional>

#include "core/checks.hpp"
#include "mixed/chain.hpp"
#include "mixed/settings.hpp"
#include "mixed/warmup/mode_search.hpp"
#include "mixed/warmup/schedule.hpp"

namespace gibbous {
namespace {

/// A chain of a run, which stores its draws.
class RecordedChain : public Chain {
 public:
  RecordedChain(std::unique_ptr<MixedChain> chain, int index, const RunOptions& options,
                Eigen::Index n_parameters, MixedDraws& draws)
      : chain_(std::move(chain)),
        index_(index),
        options_(options),
        parameters_(n_parameters),
        draws_(draws) {}

  ~RecordedChain() override { draws_.warmups[index_] = chain_->warmup_report(); }

  void warm_up(std::int64_t iteration, std::int64_t warmup) override {
    if (!options_.tunings.empty()) return step();
    if (iteration == 0) warmup_.emplace(*chain_, warmup);
    warmup_->iterate();
    if (iteration + 1 == warmup) warmup_.reset();
  }
  void step() override { chain_->step(); }
  void record(std::int64_t row) override {
    if (n_recorded_ == 0 && options_.tunings.empty())
      draws_.tunings[index_] = Archive::pack(chain_->state.tuning);
    chain_->report(draws_.last[index_], parameters_.data());
    if (options_.columns) {
      store(*options_.columns, draws_.values, row);
    } else {
      draws_.values.row(row) = parameters_;
    }
    if (n_recorded_ % options_.thinned_every == 0) {
      const auto rows_per_chain = draws_.thinned.rows() / std::ssize(draws_.last);
      store(options_.thinned_columns, draws_.thinned,
            index_ * rows_per_chain + n_recorded_ / options_.thinned_every);
    }
    ++n_recorded_;
  }

 private:
  void store(const std::vector<Eigen::Index>& columns, DrawMatrix<double>& matrix, std::int64_t row) const {
    double* out = matrix.data() + row * matrix.cols();
    for (const Eigen::Index column : columns) *out++ = parameters_[column];
  }

  std::unique_ptr<MixedChain> chain_;
  std::optional<Warmup> warmup_;
  int index_;
  const RunOptions& options_;
  Eigen::VectorXd parameters_;
  MixedDraws& draws_;
  std::int64_t n_recorded_ = 0;
};

/// Searches for a mode and tunes one chain there.
class Pilot {
 public:
  Pilot(const Prepared& model, std::uint64_t seed, int number, Workers& workers)
      : chain_(model.plan, model.response, model.moves, Rng(seed, number, kStreams), workers),
        search_(chain_) {
    serves_all = !search_.find_mode(number);
    for (const auto& block : chain_.blocks) serves_all &= !block.reallocation;
  }

  /// Returns the iterations made.
  std::int64_t tune(double ess, Workers& workers, PackedTuning& tuning) {
    chain_.state.workers = &workers;
    search_.disperse(true);
    Warmup warmup = Warmup::until_settled(chain_, ess);
    for (; !warmup.ended(); warmup.iterate()) workers.checkpoint();
    tuning = Archive::pack(chain_.state.tuning);
    return warmup.n_done();
  }

  /// Makes a step, and leaves that draw for a dispersed start.
  void find_start(MixedState& start) {
    MixedState draw;
    chain_.step();
    chain_.read_state(draw);
    search_.disperse(false);
    chain_.read_state(start);
    chain_.set_state(draw);
  }

  bool serves_all;

 private:
  static constexpr int kStreams = 3;  // apart from the chains', the stepped chain's and the planner's

  MixedChain chain_;
  ModeSearch search_;
};

}  // namespace

Eigen::Index count_parameters(const MixedModel& model) {
  Eigen::Index count = std::ssize(model.family->traits().parameters);
  for (const Term* term : model.all_terms()) count += std::ssize(term->summary_names()) + term->n_effects();
  return count;
}

MixedDraws room_for_draws(const Control& control, const RunOptions& options, Eigen::Index n_parameters) {
  const auto check_columns = [&](const std::vector<Eigen::Index>& columns) {
    for (const Eigen::Index column : columns) {
      require(column >= 0 && column < n_parameters, "columns must lie between 0 and ", n_parameters - 1,
              ", not at ", column);
    }
    return std::ssize(columns);
  };
  require(options.thinned_every >= 1, "thinned_every must be at least 1, not ", options.thinned_every);
  const Eigen::Index n_columns = options.columns ? check_columns(*options.columns) : n_parameters;
  const Eigen::Index n_thinned = check_columns(options.thinned_columns);
  check_draws_fit(control, (n_columns + n_thinned / options.thinned_every) * Eigen::Index{sizeof(double)});
  return {
      DrawMatrix<double>(control.n_chains * control.n_saved(), n_columns),
      std::vector<std::int64_t>(control.n_chains, 0),
      std::vector<MixedState>(control.n_chains),
      DrawMatrix<double>(control.n_chains * ((control.n_saved() - 1) / options.thinned_every + 1), n_thinned),
      std::vector<WarmupReport>(control.n_chains),
      std::vector<PackedTuning>(options.tunings.empty() ? control.n_chains : 0)};
}

void record_chains(const Prepared& model, const Control& control, const RunOptions& options,
                   Eigen::Index n_parameters, MixedDraws& draws) {
  draws.recorded = run_chains(control, [&](int index, Rng rng, Workers& workers) {
    auto chain = std::make_unique<MixedChain>(model.plan, model.response, model.moves, rng, workers);
    if (options.tunings.empty()) {
      find_start(*chain, control.first_chain + index);
      if (!options.starts.empty()) chain->set_state(options.starts[index]);
    } else {
      chain->resume(options.starts[index], options.tunings[index % options.tunings.size()]);
    }
    return std::make_unique<RecordedChain>(std::move(chain), index, options, n_parameters, draws);
  });
}

TunedStarts tune_starts(const Prepared& model, const Control& control, double ess,
                        const std::atomic<bool>& cancelled) {
  Workers workers(control.n_threads, &cancelled);
  Pilot first(model, control.seed, control.first_chain, workers);
  TunedStarts tuned{std::vector<MixedState>(control.n_chains),
                    std::vector<PackedTuning>(first.serves_all ? 1 : control.n_chains), 0,
                    kSettings.warmup.burn_in};
  if (first.serves_all) {
    tuned.iterations = first.tune(ess, workers, tuned.tunings[0]);
    for (MixedState& start : tuned.starts) first.find_start(start);
    return tuned;
  }
  std::vector<std::int64_t> iterations(control.n_chains);
  workers.for_each(control.n_chains, [&](int index) {
    Workers own(std::max(1, control.n_threads / control.n_chains), &cancelled);
    std::optional<Pilot> other;
    Pilot& pilot = index == 0 ? first : other.emplace(model, control.seed, control.first_chain + index, own);
    iterations[index] = pilot.tune(ess, own, tuned.tunings[index]);
    pilot.find_start(tuned.starts[index]);
  });
  tuned.iterations = std::ranges::min(iterations);
  return tuned;
}

}  // namespace gibbous
