#include <algorithm>
#include <optional>

#include "core/checks.hpp"
#include "gibbous/mixed/model.hpp"
#include "mixed/chain.hpp"
#include "mixed/model_checks.hpp"

namespace gibbous {
namespace {

Eigen::Index count_parameters(const MixedModel& model) {
  Eigen::Index count = model.family == Family::neg_binomial_2 ? 1 : 0;
  for (const auto& term : model.terms) count += std::ssize(term->summary_names()) + term->n_effects();
  return count;
}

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

  void warm_up(std::int64_t iteration, std::int64_t warmup) override { chain_->warm_up(iteration, warmup); }
  void step() override { chain_->step(); }
  void record(std::int64_t row) override {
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
  int index_;
  const RunOptions& options_;
  Eigen::VectorXd parameters_;
  MixedDraws& draws_;
  std::int64_t n_recorded_ = 0;
};

MixedDraws allocate(const Control& control, const RunOptions& options, Eigen::Index n_parameters) {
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
  return {DrawMatrix<double>(control.n_chains * control.n_saved(), n_columns),
          std::vector<std::int64_t>(control.n_chains, 0), std::vector<MixedState>(control.n_chains),
          DrawMatrix<double>(control.n_chains * ((control.n_saved() - 1) / options.thinned_every + 1),
                             n_thinned)};
}

/// Large fields get incomplete factors if those are accurate where the posterior lies. A pilot chain judges
/// that, on a stream of its own, so that every chain and seed has the same plan.
Plan make_plan(const MixedModel& model, Moves moves, bool merge_rows, Workers& workers) {
  constexpr double kLargestError = 0.6;
  Plan plan(model, merge_rows, moves != Moves::polya_gamma, workers);
  if (std::ranges::none_of(plan.blocks, [](const auto& block) { return block->pattern.screened(); }))
    return plan;
  const Response response(model, plan.cells);
  const double error = MixedChain(plan, response, moves, Rng(0, 0, 2), workers).largest_factor_error();

  if (error <= kLargestError) return plan;
  return {model, merge_rows, false, workers};
}

/// The chain that the caller steps. Its rows are never merged, since set_offset() can tell any two apart.
struct SteppedChain {
  SteppedChain(const MixedModel& model, Moves moves, std::uint64_t seed, Workers& workers)
      : plan(make_plan(model, moves, false, workers)),
        response(model, plan.cells),
        chain(plan, response, moves, Rng(seed, 0, 1), workers) {}

  Plan plan;
  Response response;
  MixedChain chain;
};

}  // namespace

std::vector<std::string> MixedModel::parameter_names() const {
  std::vector<std::string> names;
  for (const auto& term : terms) {
    for (const auto& summary : term->summary_names()) names.push_back(term->name() + "." + summary);
    for (int k = 1; k <= term->n_effects(); ++k)
      names.push_back(term->name() + "[" + std::to_string(k) + "]");
  }
  if (family == Family::neg_binomial_2) names.emplace_back("r");
  return names;
}

struct PolyaGammaGibbs::Impl {
  Impl(MixedModel model, Moves moves, std::uint64_t seed)
      : model(std::move(model)), moves(moves), seed(seed) {}

  /// Made on first use, as run() does without it.
  MixedChain& chain(Workers& workers) {
    if (!stepped) stepped.emplace(model, moves, seed, workers);
    stepped->chain.set_workers(workers);
    return stepped->chain;
  }
  MixedChain& chain() { return chain(own_thread); }

  void refresh() {
    if (!stepped) return;
    stepped->response = Response(model, stepped->plan.cells);
    chain().refresh();
  }

  MixedModel model;
  Moves moves;
  std::uint64_t seed;
  Workers own_thread;
  std::optional<SteppedChain> stepped;
};

PolyaGammaGibbs::PolyaGammaGibbs(MixedModel model, Moves moves, std::uint64_t seed) {
  check_observations(model.family, model.y, model.trials, model.offset);
  check_terms(model);
  require(moves != Moves::polya_gamma || model.family != Family::poisson,
          "the Poisson family has no Polya-Gamma move");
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
  MixedDraws draws = allocate(control, options, n_parameters);

  std::optional<Plan> plan;
  const auto planning = [&](const std::atomic<bool>& cancelled) {
    Workers cancellable(1, &cancelled);
    plan.emplace(make_plan(model(), impl_->moves, true, cancellable));
  };
  bool stopped = false;
  run_cancellable(planning, [&] { return stopped = control.should_cancel && control.should_cancel(); });
  if (stopped) return draws;
  const Response response(model(), plan->cells);

  draws.recorded = run_chains(control, [&](int index, Rng rng, Workers& workers) {
    auto chain = std::make_unique<MixedChain>(*plan, response, impl_->moves, rng, workers);
    if (!options.starts.empty()) chain->set_state(options.starts[index]);
    return std::make_unique<RecordedChain>(std::move(chain), index, options, n_parameters, draws);
  });
  return draws;
}

bool PolyaGammaGibbs::warm_up(std::int64_t iterations, const std::function<bool()>& should_cancel) {
  require(iterations >= 0 && iterations <= 1'000'000'000'000, "iterations must be between 0 and 1e12, not ",
          iterations);
  // Only whole sweeps are cancelled, so that the state stays one that the chain has visited.
  const auto job = [&](const std::atomic<bool>& cancelled) {
    Workers cancellable(1, &cancelled);
    impl_->chain(cancellable);
    for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
      cancellable.checkpoint();
      impl_->chain().warm_up(iteration, iterations);
    }
  };
  return run_cancellable(job, should_cancel);
}

void PolyaGammaGibbs::step() { impl_->chain().step(); }

MixedState PolyaGammaGibbs::state() {
  MixedState state;
  impl_->chain().read_state(state);
  return state;
}

void PolyaGammaGibbs::set_state(const MixedState& state) {
  check_state(model(), state);
  impl_->chain().set_state(state);
}

void PolyaGammaGibbs::set_response(const Eigen::VectorXd& y) {
  require(y.size() == model().y.size(), "y must keep its ", model().y.size(), " rows, but has ", y.size());
  check_observations(model().family, y, model().trials, model().offset);
  impl_->model.y = y;
  impl_->refresh();
}

void PolyaGammaGibbs::set_offset(const Eigen::VectorXd& offset) {
  check_observations(model().family, model().y, model().trials, offset);
  impl_->model.offset = offset;
  impl_->refresh();
}

Eigen::VectorXd PolyaGammaGibbs::parameters() {
  Eigen::VectorXd values(count_parameters(model()));
  MixedState state;
  impl_->chain().report(state, values.data());
  return values;
}

Eigen::VectorXd PolyaGammaGibbs::linear_predictor() {
  const Eigen::VectorXd& by_cell = impl_->chain().eta();
  Eigen::VectorXd eta = by_cell(impl_->stepped->plan.cells.cell_of_row);
  for (Eigen::Index row = 0; row < model().offset.size(); ++row) {
    if (std::isinf(model().offset[row])) eta[row] = model().offset[row];
  }
  return eta;
}

}  // namespace gibbous
