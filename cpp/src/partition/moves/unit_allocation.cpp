#include "partition/moves/unit_allocation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "partition/moves/parameters.hpp"

namespace gibbous {
namespace {

constexpr int kCandidates = 2;  // for a new cluster's effect
static_assert(kCandidates <= Scorer::kSpareScores);
/// Weights that claim more than this multiple of the data's information hold units where they are.
constexpr double kMostOverstatement = 2;
constexpr int kUpdatesPerTrial = 16;  // of the weights, in warm-up
constexpr int kStepsToForget = 30;    // of the latent variable, after new labels

std::vector<Similarity> with(std::vector<Similarity> modules, Module& last) {
  modules.emplace_back(&last);
  return modules;
}

}  // namespace

UnitAllocation::UnitAllocation(const ClonedModel& prior, const Process& process, UnitMoves moves, Rng& rng)
    : model_(prior.data, prior.modules),
      prior_(data_, model_.modules, process),
      collapsed_(data_, with(model_.modules, response_), process),
      moves_(moves),
      use_weights_(moves != UnitMoves::exact),
      effects_(data_.get_n() + kCandidates + 1),
      precision_(data_.get_n()),
      linear_(data_.get_n()),
      scratch_(effects_.size()) {
  data_.set_allocations(dispersed_allocations(data_.get_n(), rng));
  if (all_parameters(model_.modules).size() > 0) grow_clusters(prior_, rng, uncancelled_);
  follow(data_);
}

std::span<const int> UnitAllocation::labels() const {
  return {data_.get_allocations().data(), static_cast<std::size_t>(data_.get_n())};
}

void UnitAllocation::set_labels(std::span<const int> labels) {
  require(std::ranges::all_of(labels, [](int label) { return label >= 0; }),
          "every unit must have a cluster");
  data_.set_allocations(Eigen::Map<const Eigen::VectorXi>(labels.data(), std::ssize(labels)));
  latent_is_stale_ = true;
}

void UnitAllocation::report(std::span<double> summaries) const {
  summaries[1] = data_.get_K();
  summaries[2] = partition_entropy(data_);
  if (prior_.process().has_latent()) summaries[3] = prior_.log_u();
}

void UnitAllocation::update(UnitLikelihood& likelihood, std::span<const double> hyper,
                            std::span<double> effects, bool warming_up, Rng& rng) {
  const double sigma = hyper[0];
  std::copy_n(effects.begin(), data_.get_K(), effects_.begin());
  // A state holds neither the process's latent variable nor the modules' parameters. After new labels a short
  // run forgets the old ones.
  if (latent_is_stale_) redraw_parameters(model_.modules, false, rng);
  for (const Similarity& similarity : model_.modules) {
    similarity.module->resample(rng);
    if (warming_up) similarity.module->tune(1);
  }
  for (int step = std::exchange(latent_is_stale_, false) ? kStepsToForget : 1; step > 0; --step) {
    prior_.set_log_u(prior_.process().update_latent(prior_.log_u(), data_.get_n(), data_.get_K(), rng));
  }
  collapsed_.set_log_u(prior_.log_u());
  if (warming_up) split_merge_.tune(collapsed_);

  if (moves_ != UnitMoves::weights) {
    likelihood.approximate_gaussian(precision_, linear_);
    response_.set(precision_, linear_, sigma);
    approximate_information_ = std::reduce(precision_.begin(), precision_.end());
    for (int k = 0; k < split_merge_.n_proposals(); ++k) split_or_merge(likelihood, rng);
    for (int unit = 0; unit < data_.get_n(); ++unit) update_unit(unit, likelihood, sigma, rng);
  }
  const bool trial =
      warming_up && moves_ == UnitMoves::automatic && warmup_updates_++ % kUpdatesPerTrial == 0;
  if (use_weights_ || trial) update_given_weights(likelihood, sigma, trial, rng);
  std::copy_n(effects_.begin(), data_.get_K(), effects.begin());
}

void UnitAllocation::update_given_weights(UnitLikelihood& likelihood, double sigma, bool trial, Rng& rng) {
  for (int unit = 0; unit < data_.get_n(); ++unit) scratch_[unit] = effects_[data_.label(unit)];
  if (!likelihood.draw_gaussian(std::span(scratch_).first(data_.get_n()), precision_, linear_)) {
    require(moves_ != UnitMoves::weights, "this family has no Polya-Gamma weights to reallocate by");
    use_weights_ = false;
    return;
  }
  if (trial) {
    use_weights_ =
        std::reduce(precision_.begin(), precision_.end()) < kMostOverstatement * approximate_information_;
  }
  response_.set(precision_, linear_, sigma);
  split_merge_.propose(collapsed_, rng, uncancelled_);
  gibbs_scan(collapsed_, rng, uncancelled_);
  for (int k = 0; k < data_.get_K(); ++k) effects_[k] = response_.draw_effect(response_.of_cluster(k), rng);
}

// Neal (2000), algorithm 8, with importance weights. A candidate comes from an even mixture of the prior and
// the unit's approximate posterior, so it can be taken however sharp the likelihood is. A lone unit's own
// effect is one of the candidates.
void UnitAllocation::update_unit(int unit, UnitLikelihood& likelihood, double sigma, Rng& rng) {
  const int before = data_.label(unit);
  const bool alone = data_.size(before) == 1;
  const double own_effect = effects_[before];
  if (prior_.has_gaps()) release_gaps(prior_, unit, rng);
  double* scores = prior_.score(unit).data();
  const int own = data_.label(unit), n_clusters = data_.get_K(), count = n_clusters + kCandidates;

  const Quadratic& guess = response_.of_item(unit);
  const double opening = scores[n_clusters] + std::log(2.0 / kCandidates),
               normaliser = response_.log_marginal(guess);
  for (int k = n_clusters; k < count; ++k) {
    if (alone && k == n_clusters) {
      effects_[k] = own_effect;
    } else {
      effects_[k] = rng.bits() >> 63 ? sigma * rng.normal() : response_.draw_effect(guess, rng);
    }
    const double log_ratio = guess.at(effects_[k]) - normaliser;  // of the approximate posterior to the prior
    scores[k] = opening - std::max(log_ratio, 0.0) - std::log(1 + std::exp(-std::abs(log_ratio)));
  }
  likelihood.log_likelihood(unit, std::span(effects_).first(count), std::span(scratch_).first(count));
  for (int k = 0; k < count; ++k) scores[k] += std::isnan(scratch_[k]) ? -INFINITY : scratch_[k];

  const int chosen = prior_.draw(count, alone ? n_clusters : own, rng);
  const double effect = effects_[chosen];
  if (chosen < n_clusters || !alone || own < 0) data_.set_allocation(unit, std::min(chosen, n_clusters));
  effects_[data_.label(unit)] = effect;
}

// With fresh effects for the clusters that it makes, a split or merge that is reversible under the Gaussian
// approximation is a Metropolis proposal for the exact posterior. The ratio is that of what the approximation
// misses (Christen and Fox 2005).
void UnitAllocation::split_or_merge(UnitLikelihood& likelihood, Rng& rng) {
  if (data_.get_n() < 2) return;
  const std::array<int, 2> anchors = SplitMerge::pick_anchors(data_.get_n(), rng);
  std::array<double, 2> fresh{effects_[data_.label(anchors[0])], effects_[data_.label(anchors[1])]};
  const auto confirm = [&](std::span<const int> units, std::span<const int> sides, bool splitting) {
    std::array<Quadratic, 2> sums;
    for (std::size_t k = 0; k < units.size(); ++k)
      sums[sides[k]] = sums[sides[k]] + response_.of_item(units[k]);
    const std::array<double, 2> old = fresh;
    fresh[0] = response_.draw_effect(splitting ? sums[0] : sums[0] + sums[1], rng);
    fresh[1] = splitting ? response_.draw_effect(sums[1], rng) : fresh[0];
    double log_ratio = 0;
    for (std::size_t k = 0; k < units.size(); ++k) {
      const double effects[2] = {fresh[sides[k]], old[sides[k]]};
      double exact[2];
      likelihood.log_likelihood(units[k], effects, exact);
      const Quadratic& guess = response_.of_item(units[k]);
      log_ratio += (exact[0] - exact[1]) - (guess.at(effects[0]) - guess.at(effects[1]));
    }
    if (rng.accept(log_ratio)) return true;
    fresh = old;
    return false;
  };
  split_merge_.propose(collapsed_, anchors, rng, uncancelled_, std::ref(confirm));
  // Even a refused proposal may have changed these two clusters' labels.
  for (const int side : {0, 1}) effects_[data_.label(anchors[side])] = fresh[side];
}

}  // namespace gibbous
