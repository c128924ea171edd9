// The constants by which the engine plans its blocks and tunes its moves. None of them changes the
// posterior: they only set how fast the chains mix. Variances are of a predictor on a log or logit scale, or
// of one that was rescaled to a standardised response. Work is in the processor cycles of plan/cost.hpp.
#pragma once

#include <array>

namespace gibbous {

struct Settings {
  struct Planning {
    double joint_cost = 4;          ///< a joint draw of terms may cost this many times their separate ones
    double nested_joint_cost = 30;  ///< or this, for nested terms, which hardly mix when drawn apart
    double nested_pairs = 1.5;      ///< terms count as nested with fewer pairs of levels than this to a level
    double faint_trials = 3;        ///< 0/1 outcomes to a level, below which even nested terms mix apart
    /// The most values of a block that gives up its incomplete factor to take in a nested term.
    int most_whole_values = 5000;
    double free_work = 2e6;  ///< a joint draw may always cost this much more
    /// With more pairs than this to a level, two terms are not even tried together.
    double crossed_pairs = 3;
    int many_levels = 1000;    ///< ... if the smaller has this many levels,
    int some_levels = 50;      ///< ... or this many
    int many_pairs = 200'000;  ///< ... and they meet in this many pairs
    /// The error of an incomplete factor at the mode, beyond which the whole one is used.
    double largest_factor_error = 0.6;
    /// A product is tried separated from this Kronecker::saving. From the second, times the slowdown that
    /// separation is found to cause, its whole factor is not even planned.
    double least_saving = 0.25, sure_saving = 8;
    double harmless_time = 3;  ///< of drawing blocks in turn, since hyperparameters mix no faster
    double least_slowdown = 1.3, most_slowdown = 50;
    int cells_per_shard = 8192;    ///< the fewest that repay a thread
    double shard_overhead = 0.05;  ///< the share of a pass that may go to adding up the shards' sums
  } planning;

  struct Search {
    int most_rounds = 15;        ///< of moving the values and then the hyperparameters
    int most_newton_steps = 30;  ///< in a round
    int most_halvings = 40;      ///< of a step that does not go uphill
    double settled_gain = 1;     ///< in log posterior, below which Newton's steps stop
    /// A move of the hyperparameters, in standard deviations, below which the rounds stop.
    double settled_move = 0.5;
    /// The longest step of a hyperparameter on the real line; also between probes for another mode.
    double longest_step = 1.5;
    int most_coupled = 12;      ///< hyperparameters, beyond which their pairs and their probes cost too much
    int probes = 3;             ///< for another mode, in each direction beyond the mode and the typical value
    int probes_down = 12;       ///< of a scale; they end once it is too small to matter
    int most_probes_back = 20;  ///< from a mode towards the typical value
    double flat_change =
        0.1;  ///< in log likelihood between two probes, below which a scale no longer matters
    double least_mode = 0.01;  ///< the share of the mass from which a second mode matters
    double dispersion = 1.5;   ///< of the chains' starts, in standard deviations
    /// A start is drawn nearer until its log posterior has lost at most this, and this for each
    /// hyperparameter.
    double most_lost = 10, most_lost_per_hyper = 4;
    /// A log density beyond which sums are taken about the mode, to keep their digits.
    double largest_plain_sum = 1e8;
  } search;

  struct Warmup {
    /// The surrogate and the proposals are refitted when these shares of warm-up have passed.
    std::array<double, 6> window_ends = {0.05, 0.1, 0.2, 0.35, 0.6, 1};
    double trends_from = 0.2;     ///< the share after which the surrogate may follow the hyperparameters
    double mix_chosen_at = 0.35;  ///< the share at which the mix of moves and the sweeps are first set
    double drift = 1;  ///< what is added to the Polya-Gamma move's estimated cost, if it is made alone
    double steady_spread = 0.6;  ///< roughly, in posterior standard deviations; see Tuning::steady_spread_at
    int fewest_trials = 8;       ///< of each main move, before they are compared
    int shortest_window = 10;    ///< draws
    /// A warm-up of no set length goes through the shares as if it had this many iterations, and then doubles
    /// until it has settled.
    int first_length = 120, longest = 1920;
    /// It has settled once it has made this share of the sweeps that perfect tuning would save the run.
    double worth = 0.15;
    double rivals_draws =
        450;           ///< effective draws that it makes at least, where terms can stand in for each other
    int burn_in = 12;  ///< iterations that a chain discards after a start that another chain tuned
    int allocation_updates = 17;  ///< in which a resumed chain's clusters tune their own moves
    int most_remembered = 1920;   ///< draws of the hyperparameters
    /// What a move must cost a sweep for its proposals to be fitted to every draw.
    double fitting_work = 2e4;
    int fewest_fitted = 100;  ///< draws, where it costs less
    double cheap_work = 1e7;  ///< an iteration may always cost this much, to make its draws independent
    /// The autocorrelation time that such an iteration leaves, in a run to a target and in one of a set
    /// length.
    double time_left_to_target = 2.5, time_left = 1.5;
    double trifling_work = 1e5;  ///< of a sweep, below which a run of a set length always makes two
    /// A costly iteration leaves at most these, going by the blocks' jumps and by the hyperparameters' draws.
    double most_time_left = 4, most_hypers_time_left = 5;
    double most_sweeps = 10;  ///< in an iteration
  } warmup;

  /// Where the data say little about each cell, the surrogate follows the hyperparameters and there is a
  /// scaling move.
  struct Vagueness {
    double variance = 0.4;  ///< the predictors' mean variance, above which those repay their cost
    /// With faint terms a scale has a long upper tail, which warm-up may not see. So those start sooner. The
    /// Polya-Gamma move gets out of that tail, but otherwise only jitters about a slow drift, so its share is
    /// set.
    double faint_variance = 0.1, faint_share = 0.2;
  } vagueness;

  /// See warmup/trends.hpp.
  struct Trends {
    double step = 0.02;  ///< of a hyperparameter, over which a trend is measured
    int draws = 8;       ///< the same noise serves both ends of the step, so few are enough
    int rounds = 2;      ///< a surrogate that follows moves the predictors further
    /// The furthest that a predictor may follow; a longer line would leave the likelihood's flat side.
    double furthest = 3;
  } trends;

  struct Moves {
    double least_share = 1. / 32;    ///< of each move, which frees the chain where the other is slow
    double first_angle = 0.5;        ///< of a Hamiltonian step
    double angle_acceptance = 0.85;  ///< at which that is tuned
    /// Trajectories get longer where a fixed effect's sd is this many times the surrogate's. Such a posterior
    /// has tails in which steps fail, so their acceptance is then tuned higher by `wide_caution`.
    double wide = 1.1, wide_caution = 0.07;
    /// A little more than a quarter turn, which overshoots by about as much as rejections hold back.
    double least_turns = 1.12, most_turns = 4;
    int most_steps = 40;  ///< in a trajectory
    /// The share of surrogate moves that take an elliptical slice in place of a trajectory.
    double slice_share = 1. / 32;
    double cautious_share = 1. / 16;  ///< of trajectories in short steps, which get in and out of the tails
    double cautious_angle = 0.35;     ///< their steps, against the tuned one
    /// The work for further proposals of the hyperparameters, against the rest of a move.
    double proposals_work = 0.5;
    int most_proposals = 2, most_weighted_proposals = 3;  ///< for each hyperparameter, in the two main moves
    double poor_acceptance = 0.72;  ///< of those proposals, below which a move makes one more
    /// The predictors' mean squared distance from their means, at which the scaling move has even odds.
    double scaling_even_at = 2;
    double first_scaling = 0.5, scaling_acceptance = 0.44, longest_scaling = 5;  ///< of its log factor
    /// Shorter steps of the scaling move mean that some counts pin the factor.
    double shortest_scaling = 0.02;
    int scaling_proposals = 3;
  } moves;

  /// A kernel that is given new data; see warmup/new_data.hpp.
  struct NewData {
    /// The gain in log posterior from the old mode, beyond which the data count as very different.
    double far_gain = 20;
    double far_gain_per_value = 2;  ///< added to that for each latent value
    int radial_sweeps = 100;        ///< after such a change, that also slice along the line to the mode
  } new_data;
};

inline constexpr Settings kSettings;

}  // namespace gibbous
