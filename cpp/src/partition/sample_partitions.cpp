#include "gibbous/partition/sample_partitions.hpp"

#include <cmath>
#include <limits>
#include <mutex>

#include "core/checks.hpp"
#include "partition/moves/moves.hpp"
#include "partition/moves/parameters.hpp"

namespace gibbous {
namespace {

/// The run's labels, in a type that widens when a draw has too many clusters for it.
class LabelStore {
 public:
  LabelStore(const Control& control, int n_items, LabelMatrix& labels) : control_(control), labels_(labels) {
    labels_ = allocate_draws<std::int8_t>(control, n_items);
    written_.resize(control.n_chains * control.n_saved());
  }

  void write(std::int64_t row, const Eigen::VectorXi& values, int n_clusters) {
    const std::lock_guard lock(mutex_);
    if (n_clusters > std::numeric_limits<std::int8_t>::max() + 1) widen<std::int8_t, std::int16_t>();
    if (n_clusters > std::numeric_limits<std::int16_t>::max() + 1) widen<std::int16_t, std::int32_t>();
    std::visit([&](auto& matrix) { std::copy_n(values.data(), values.size(), &matrix(row, 0)); }, labels_);
    written_[row] = true;
  }

 private:
  template <class Narrow, class Wide>
  void widen() {
    const auto* narrow = std::get_if<DrawMatrix<Narrow>>(&labels_);
    if (narrow == nullptr) return;
    DrawMatrix<Wide> wide = allocate_draws<Wide>(control_, narrow->cols());
    for (Eigen::Index row = 0; row < wide.rows(); ++row) {
      if (written_[row]) std::copy_n(&(*narrow)(row, 0), wide.cols(), &wide(row, 0));
    }
    labels_ = std::move(wide);
  }

  const Control& control_;
  LabelMatrix& labels_;
  std::vector<bool> written_;
  std::mutex mutex_;
};

struct Run {
  const PartitionOptions& options;
  const PartitionState& given;
  PartitionDraws& draws;
  LabelStore& store;
};

class PartitionChain final : public Chain {
 public:
  /// `clones`, if not null, owns `data` and `modules`.
  PartitionChain(std::unique_ptr<ClonedModel> clones, Data& data, const std::vector<Similarity>& modules,
                 const Process& process, Run run, int index, Rng rng, Workers& workers)
      : clones_(std::move(clones)),
        modules_(modules),
        scorer_(data, modules, process),
        split_merge_(run.options.effort),
        run_(run),
        rng_(rng),
        workers_(workers),
        canonical_(data.get_n()) {
    const bool resumed = !run.options.starts.empty();
    const PartitionState& start = resumed ? run.options.starts[index] : run.given;
    data.set_allocations(run.options.disperse && !resumed ? dispersed_allocations(data.get_n(), rng_)
                                                          : start.allocations);
    scorer_.set_log_u(start.log_u);
    for (const auto& earlier : start.history.rowwise()) {
      set_all_parameters(modules, earlier.transpose());
      for (const Similarity& similarity : modules) similarity.module->tune(1);
    }
    set_all_parameters(modules, start.parameters);
    is_grown_ = run.options.disperse && !resumed && start.parameters.size() > 0;
    if (is_grown_) grow_clusters(scorer_, rng_, workers);
    for (int item = 0; item < data.get_n(); ++item) {
      workers.checkpoint();
      if (data.label(item) < 0) gibbs_update(scorer_, item, rng_);
    }
    if (resumed) {
      for (const Similarity& similarity : modules) similarity.module->resume(rng_);
    }
    split_merge_.rehearse(scorer_, rng_, workers);
  }

  void warm_up(std::int64_t iteration, std::int64_t n_warmup) override {
    // Grown clusters get a tenth of warm-up to settle on the groups before they can be merged away.
    const bool settling = is_grown_ && run_.options.gibbs && 10 * iteration < n_warmup;
    for (int round = 0; round < run_.options.rounds; ++round)
      make_moves(run_.options.split_merge && !settling);
    split_merge_.tune(scorer_);
    for (const Similarity& similarity : modules_)
      similarity.module->tune(static_cast<double>(iteration + 1) / n_warmup);
  }

  void step() override {
    for (int round = 0; round < run_.options.rounds; ++round) make_moves(run_.options.split_merge);
  }

  void make_moves(bool split_merge) {
    const Data& data = scorer_.data();
    scorer_.set_log_u(scorer_.process().update_latent(scorer_.log_u(), data.get_n(), data.get_K(), rng_));
    for (const Similarity& similarity : modules_) similarity.module->resample(rng_);
    for (int k = 0; split_merge && k < split_merge_.n_proposals(); ++k) {
      split_merge_.propose(scorer_, rng_, workers_);
    }
    if (run_.options.gibbs) gibbs_scan(scorer_, rng_, workers_);
  }

  void record(std::int64_t row) override {
    const Data& data = scorer_.data();
    const int n = data.get_n(), n_clusters = data.get_K();
    renamed_.assign(n_clusters, -1);
    for (int i = 0, seen = 0; i < n; ++i) {
      int& name = renamed_[data.label(i)];
      if (name < 0) name = seen++;
      canonical_[i] = name;
    }

    const Eigen::VectorXd parameters = all_parameters(modules_);
    auto traces = run_.draws.traces.row(row);
    require(traces.size() == PartitionDraws::n_traces + parameters.size(),
            "a module changed its number of parameters");
    traces[PartitionDraws::n_clusters] = n_clusters;
    traces[PartitionDraws::entropy] = partition_entropy(data);
    traces[PartitionDraws::log_similarity] = scorer_.log_similarity();
    traces[PartitionDraws::log_u] = scorer_.log_u();
    traces.tail(parameters.size()) = parameters;
    run_.store.write(row, canonical_, n_clusters);
  }

 private:
  std::unique_ptr<ClonedModel> clones_;
  const std::vector<Similarity>& modules_;
  Scorer scorer_;
  SplitMerge split_merge_;
  Run run_;
  Rng rng_;
  Workers& workers_;
  bool is_grown_ = false;
  Eigen::VectorXi canonical_;
  std::vector<int> renamed_;
};

}  // namespace

PartitionDraws sample_partitions(Data& data, const std::vector<Similarity>& modules, const Process& process,
                                 const Control& control, const PartitionOptions& options) {
  control.validate();
  check_modules(data, modules);
  require(options.gibbs || options.split_merge, "at least one move is needed");
  require(options.rounds >= 1, "rounds must be at least 1, not ", options.rounds);
  require(options.effort > 0, "effort must be positive, not ", options.effort);
  const PartitionState given{data.get_allocations(), 0, all_parameters(modules)};
  PartitionDraws draws;
  require(options.starts.empty() || std::ssize(options.starts) == control.n_chains, "starts has ",
          options.starts.size(), " states for ", control.n_chains, " chains");
  for (const PartitionState& start : options.starts) {
    require(start.parameters.size() == given.parameters.size(), "a start has ", start.parameters.size(),
            " parameters, but the modules have ", given.parameters.size());
  }
  const Eigen::Index n_traces = PartitionDraws::n_traces + given.parameters.size();
  check_draws_fit(control, data.get_n() + n_traces * std::int64_t{sizeof(double)});
  draws.traces = allocate_draws<double>(control, n_traces);
  LabelStore store(control, data.get_n(), draws.labels);
  const Run run{options, given, draws, store};

  if (auto first = std::make_unique<ClonedModel>(data, modules); first->complete) {
    std::mutex cloning;  // a user's clone() need not be safe for threads
    draws.recorded = run_chains(control, [&](int index, Rng rng, Workers& workers) {
      std::unique_lock lock(cloning);
      auto clones = first ? std::move(first) : std::make_unique<ClonedModel>(data, modules);
      lock.unlock();
      ClonedModel& own = *clones;
      return std::make_unique<PartitionChain>(std::move(clones), own.data, own.modules, process, run, index,
                                              rng, workers);
    });
    return draws;
  }

  Control in_turn = control;
  in_turn.n_threads = 1;
  const auto restore = [&] {
    data.set_allocations(given.allocations);
    set_all_parameters(modules, given.parameters);
    for (const auto& [module, power] : modules) {
      if (power != 1) module->temper(1);
    }
  };
  try {
    const std::vector<Similarity> own = tempered(modules);
    draws.recorded = run_chains(in_turn, [&](int index, Rng rng, Workers& workers) {
      return std::make_unique<PartitionChain>(nullptr, data, own, process, run, index, rng, workers);
    });
  } catch (...) {
    restore();
    throw;
  }
  restore();
  return draws;
}

}  // namespace gibbous
