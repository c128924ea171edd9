// A mixed model and its sampler. A model is a family, what was observed, and the linear predictors that the
// family reads, each an offset plus a sum of terms.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gibbous/likelihoods/family.hpp"
#include "gibbous/likelihoods/observations.hpp"
#include "gibbous/mcmc/chains.hpp"
#include "gibbous/mixed/term.hpp"

namespace gibbous {

/// Which moves a sampler makes. Each is exact alone; `automatic` lets warm-up choose the mix.
enum class Moves { automatic, polya_gamma, surrogate };

struct Predictor {
  /// Empty means zeros. The first predictor of counts may have -infinity (no exposure) where y is 0.
  Eigen::VectorXd offset;
  std::vector<std::shared_ptr<const Term>> terms;  ///< the fixed effects are a term like any other
};

/// Its own `offset` and `terms` are the first predictor.
struct MixedModel : Observations, Predictor {
  Family family = Family::binomial;
  std::vector<Predictor> further_predictors;  ///< as many as the family reads beyond the first

  int n_predictors() const { return 1 + static_cast<int>(further_predictors.size()); }
  const Predictor& predictor(int k) const { return k == 0 ? *this : further_predictors[k - 1]; }
  /// Those of all the predictors, in turn.
  std::vector<const Term*> all_terms() const;

  /// The reported parameters: each term's summaries ("name.sigma") and effects ("name[1]", ...), and last
  /// the family's own, such as "r".
  std::vector<std::string> parameter_names() const;
};

/// All that a chain needs to go on, in the sampler's own coordinates.
struct MixedState {
  Eigen::VectorXd hyper;   ///< natural-scale hyperparameters, term after term, and last the family's own
  Eigen::VectorXd latent;  ///< each term's x, term after term
};

/// What one chain's warm-up chose. A sweep updates each block in turn.
struct WarmupReport {
  struct Block {
    std::vector<std::string> terms;  ///< that are drawn jointly
    bool incomplete_factor = false;
    bool rescales = false;             ///< whether it makes the scaling move
    double polya_gamma_share = 0;      ///< of its sweeps; the rest make the surrogate move
    double step_size = 0;              ///< of the surrogate move's Hamiltonian steps, in radians
    double trajectory_acceptance = 0;  ///< this and the next are rates since warm-up, or NaN without any try
    double hyperparameter_acceptance = 0;
  };
  std::vector<Block> blocks;
  int sweeps = 1;  ///< in an iteration
};

/// All that a chain's warm-up has learned, in a form that only this version of the library reads.
using PackedTuning = std::vector<double>;

/// Where a run's chains can start without a warm-up of their own.
struct TunedStarts {
  std::vector<MixedState> starts;     ///< one for each chain; empty after a cancellation
  std::vector<PackedTuning> tunings;  ///< one for all chains, or one for each
  std::int64_t iterations = 0;        ///< of warm-up that lie behind each start, at least
  std::int64_t burn_in = 0;           ///< iterations that each chain should still discard
};

struct RunOptions {
  /// Positions in parameter_names() to store, in this order; all if not given.
  std::optional<std::vector<Eigen::Index>> columns;
  /// A state for each chain to start from; dispersed starts if empty.
  std::vector<MixedState> starts;
  /// Positions to store apart, at only every `thinned_every`-th of a chain's kept draws, from its first.
  std::vector<Eigen::Index> thinned_columns;
  std::int64_t thinned_every = 1;
  /// With `starts`: one tuning for all chains, or one for each. Warm-up then only discards its iterations.
  std::vector<PackedTuning> tunings = {};
};

struct MixedDraws {
  DrawMatrix<double> values;           ///< chain after chain, n_saved() rows for each
  std::vector<std::int64_t> recorded;  ///< how many of its rows each chain filled
  std::vector<MixedState> last;        ///< each chain's state at its last recorded draw
  DrawMatrix<double> thinned;          ///< ceil(n_saved() / thinned_every) rows for each chain
  std::vector<WarmupReport> warmups;   ///< for each chain
  std::vector<PackedTuning> tunings;   ///< for each chain, unless the run was given some
};

/// The transition kernel, for whole runs or for use inside another sampler. Not for several threads at once,
/// except through run().
class PolyaGammaGibbs {
 public:
  /// Throws std::invalid_argument for an impossible response or terms that do not match it.
  explicit PolyaGammaGibbs(MixedModel model, Moves moves = Moves::automatic, std::uint64_t seed = 0);
  PolyaGammaGibbs(PolyaGammaGibbs&&) noexcept;
  PolyaGammaGibbs& operator=(PolyaGammaGibbs&&) noexcept;
  ~PolyaGammaGibbs();

  const MixedModel& model() const;

  /// Runs independent chains, each with its own warm-up. It neither reads nor changes this object's state.
  MixedDraws run(const Control& control, const RunOptions& options = {}) const;
  /// A warm-up that ends when more tuning would not repay a run that needs an effective sample size of `ess`.
  /// The chains share it, unless there are several modes or a partition term. It ignores the control's
  /// lengths.
  TunedStarts tune(const Control& control, double ess) const;

  /// Tunes the moves during `iterations` steps, and then freezes them. Returns false if cancelled.
  bool warm_up(std::int64_t iterations, const std::function<bool()>& should_cancel = {});
  /// One transition that leaves the posterior invariant. It never learns from the chain's past.
  void step();

  MixedState state();
  void set_state(const MixedState& state);
  /// These keep the state. The frozen moves are carried over to the new data, in a way that depends on those
  /// data alone. `upper` is for a censored family.
  void set_response(const Eigen::VectorXd& y, const Eigen::VectorXd& upper = {});
  void set_offset(const Eigen::VectorXd& offset);

  /// The current state as a draw, in the order of parameter_names().
  Eigen::VectorXd parameters();
  /// One predictor of each row at the current state, offset included.
  Eigen::VectorXd linear_predictor(int predictor = 0);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gibbous
