// A mixed model, eta = offset + the sum of its terms, and its sampler.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gibbous/core/prior.hpp"
#include "gibbous/mcmc/chains.hpp"
#include "gibbous/mixed/term.hpp"

namespace gibbous {

enum class Family { binomial, neg_binomial_2, poisson };

/// Which moves a sampler makes. Each is exact alone; `automatic` lets warm-up choose the mix.
enum class Moves { automatic, polya_gamma, surrogate };

struct MixedModel {
  Family family = Family::binomial;
  Eigen::VectorXd y;       ///< NaN marks a row that adds nothing to the likelihood
  Eigen::VectorXd trials;  ///< binomial only; empty means ones
  Eigen::VectorXd offset;  ///< empty means zeros; -infinity (no exposure) is allowed where y is 0
  /// The fixed effects are a term like any other. A term without sparse values is drawn with every block.
  std::vector<std::shared_ptr<const Term>> terms;
  /// The negative binomial's size r.
  Prior size_prior = Prior::exponential(1).on_power(-0.5).truncated(0, 1e8);

  /// The reported parameters: each term's summaries ("name.sigma") and effects ("name[1]", ...), and last
  /// the negative binomial's "r".
  std::vector<std::string> parameter_names() const;
};

/// All that a chain needs to go on, in the sampler's own coordinates.
struct MixedState {
  Eigen::VectorXd hyper;   ///< natural-scale hyperparameters, term after term, and last r
  Eigen::VectorXd latent;  ///< each term's x, term after term
};

struct RunOptions {
  /// Positions in parameter_names() to store, in this order; all if not given.
  std::optional<std::vector<Eigen::Index>> columns;
  /// A state for each chain to start from; dispersed starts if empty.
  std::vector<MixedState> starts;
  /// Positions to store apart, at only every `thinned_every`-th of a chain's kept draws, from its first.
  std::vector<Eigen::Index> thinned_columns;
  std::int64_t thinned_every = 1;
};

struct MixedDraws {
  DrawMatrix<double> values;           ///< chain after chain, n_saved() rows for each
  std::vector<std::int64_t> recorded;  ///< how many of its rows each chain filled
  std::vector<MixedState> last;        ///< each chain's state at its last recorded draw
  DrawMatrix<double> thinned;          ///< ceil(n_saved() / thinned_every) rows for each chain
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

  /// Tunes the moves during `iterations` steps, and then freezes them. Returns false if cancelled.
  bool warm_up(std::int64_t iterations, const std::function<bool()>& should_cancel = {});
  /// One transition that leaves the posterior invariant. It never tunes.
  void step();

  MixedState state();
  void set_state(const MixedState& state);
  /// These keep the state and the tuning.
  void set_response(const Eigen::VectorXd& y);
  void set_offset(const Eigen::VectorXd& offset);

  /// The current state as a draw, in the order of parameter_names().
  Eigen::VectorXd parameters();
  /// eta of each row at the current state, offset included.
  Eigen::VectorXd linear_predictor();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gibbous
