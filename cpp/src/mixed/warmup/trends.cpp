#include "mixed/warmup/trends.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mixed/settings.hpp"

namespace gibbous {
namespace {

constexpr double kStep = kSettings.trends.step;

/// The change in each predictor's mean, and the relative change in its sd, from the chain's hyperparameters
/// to those last tried.
std::pair<Eigen::ArrayXd, Eigen::ArrayXd> change_in_predictors(ChainState& chain,
                                                               WhitenedPosterior& posterior) {
  auto &here = posterior.current, &there = posterior.proposed;
  const auto evaluate_both = [&] {
    there.z = here.z;
    posterior.evaluate(here);
    posterior.evaluate_tried(there);
  };
  here.z.setZero();
  evaluate_both();
  const Eigen::VectorXd mean_here = here.eta, mean_there = there.eta;
  Eigen::ArrayXd squares_here = Eigen::ArrayXd::Constant(mean_here.size(), 1e-300),
                 squares_there = squares_here;
  for (int draw = 0; draw < kSettings.trends.draws; ++draw) {
    chain.fill_normal(here.z);
    evaluate_both();
    squares_here += (here.eta - mean_here).array().square();
    squares_there += (there.eta - mean_there).array().square();
  }
  return {mean_there - mean_here, (squares_there / squares_here).sqrt() - 1};
}

}  // namespace

void measure_trends(BlockState& state, WhitenedPosterior& posterior,
                    const Eigen::Ref<const Eigen::MatrixXd>& history, const std::vector<Warp>& warps) {
  ChainState& chain = state.chain;
  const Eigen::VectorXd centre = history.rowwise().mean(), own = std::exchange(chain.free, centre);
  for (int round = 0; round < kSettings.trends.rounds; ++round) {
    posterior.invalidate(true);
    if (!posterior.enter(nullptr)) break;
    std::vector<Trend> trends;
    for (const int j : state.block.hypers) {
      posterior.current.z.setZero();
      posterior.evaluate(posterior.current);
      if (!std::isfinite(posterior.try_hypers(centre + kStep * Eigen::VectorXd::Unit(centre.size(), j))))
        continue;
      const auto [shift, stretch] = change_in_predictors(chain, posterior);
      const Warp warp = warps[j].around(centre[j]);
      const double distance = warp(centre[j] + kStep) - warp(centre[j]);
      if (!(distance > 0 && shift.allFinite() && stretch.allFinite())) continue;
      trends.push_back({j, warp, centre[j], std::min(history.row(j).minCoeff(), centre[j] - kStep),
                        std::max(history.row(j).maxCoeff(), centre[j] + kStep), shift / distance,
                        stretch / distance});
    }
    for (Trend& trend : trends) chain.tuning.predictors.follow(std::move(trend));
  }
  chain.free = own;
  posterior.invalidate(true);
}

}  // namespace gibbous
