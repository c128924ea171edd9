#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

#include "partition/modules/gaussian/state.hpp"
#include "partition/positive.hpp"

namespace gibbous {
namespace {

/// Sweeps over the items' latent variables in resume(): from nothing, and from those of another stored draw.
constexpr int kFirstSweeps = 30, kLaterSweeps = 2;
constexpr double kStartingVariance = 0.25;
/// A cluster's cost starts at this share of its size, and rises by all of its size over this share of
/// warm-up.
constexpr double kFirstCost = 0.2, kCostRise = 0.8;
constexpr std::size_t kMostPastBends = 1000;

const GaussianPrior& checked(const GaussianPrior& prior) {
  const auto check = [](const Learned& setting, const char* name) {
    require(setting.median >= 1e-6 && setting.median <= 1e6, name, " must be from 1e-6 to 1e6, not ",
            setting.median);
    require(setting.log_sd >= 0 && setting.log_sd <= 3, "the log sd of ", name, " must be from 0 to 3, not ",
            setting.log_sd);
  };
  check(prior.pooling, "pooling");
  check(prior.B, "B");
  check(prior.slope_B, "slope_B");
  check(prior.independence, "independence");
  if (prior.tails.median != HUGE_VAL || prior.tails.log_sd != 0) check(prior.tails, "tails");
  require(prior.bend >= 0 && prior.bend <= 10, "bend must be from 0 to 10, not ", prior.bend);
  if (prior.variance != 0) check(prior.variance, "variance");
  require(std::abs(prior.cost) <= 1e9, "cost must be finite, not ", prior.cost);
  return prior;
}

SharedGaussian starting_values(const GaussianPrior& prior, int n_given, int d) {
  Eigen::VectorXd spreads = Eigen::VectorXd::Constant(n_given, prior.slope_B.median);
  spreads[0] = prior.B.median;
  return {prior.pooling.median,
          prior.independence.median,
          prior.tails.median,
          spreads,
          Eigen::VectorXd::Zero(n_given),
          (prior.variance > 0 ? prior.variance : kStartingVariance) * Eigen::MatrixXd::Identity(d, d)};
}

}  // namespace

GaussianModule::GaussianModule(const Data& data_, const Eigen::MatrixXd& columns, int n_modelled,
                               const GaussianPrior& prior, int n_fitted)
    : IncrementalModule(data_, columns.rows()), state_([&] {
        GaussianRows rows(columns, n_fitted == 0 ? data_.get_n() : n_fitted, n_modelled);
        SharedGaussian shared = starting_values(checked(prior), rows.shape.n_given, n_modelled);
        return std::make_unique<State>(data_, std::move(rows), prior, std::move(shared));
      }()) {
  GaussianRows& rows = state_->rows;
  for (int item = 0; item < rows.n_items() && state_->has_heavy_tails(); ++item) {
    rows.scales[item] = rows.taming_scale(item);
  }
  rows.reweigh();
  state_->recount();
}

GaussianModule::GaussianModule(const Data& data_, const GaussianModule& other)
    : IncrementalModule(data_, other.state_->rows.n_items()),
      state_(std::make_unique<State>(data_, other.state_->rows, other.state_->prior, other.state_->shared)) {
  state_->bends_last = other.state_->bends_last;
  state_->recount();
}

GaussianModule::~GaussianModule() = default;

// Statistics

void GaussianModule::rebuild() { state_->recount(); }

void GaussianModule::on_move(int item, int from, int to) {
  if (from >= 0 && !state_->clusters.remove(item, from)) return rebuild();
  if (to >= 0) state_->clusters.add(item, to);
}

void GaussianModule::on_cluster_removed(int label, int) { state_->clusters.close(label); }

// Scores

double GaussianModule::similarity_of(std::span<const int> items) const {
  return state_->clusters.log_marginal_of(items) + state_->rows.sum_of_constants(items);
}

double GaussianModule::cluster_similarity(int cluster) const {
  return state_->clusters.log_marginal(cluster) + state_->rows.sum_of_constants(data.members(cluster));
}

double GaussianModule::gain(int item, int cluster) const {
  std::vector<double> scores(padded(data.get_K() + 1));
  add_gains(item, 1, scores.data());
  return scores[cluster];
}

void GaussianModule::add_gains(int item, double power, double* scores) const {
  state_->clusters.add_gains(item, data.label(item), data.get_K() + 1, power, scores);
}

double GaussianModule::merge_gain(int first, int second) const {
  const ClusterGrams& clusters = state_->clusters;
  return clusters.log_marginal_of_union(first, second) - clusters.log_marginal(first) -
         clusters.log_marginal(second);
}

void GaussianModule::clear_drafts() { state_->drafts.open_pair(state_->clusters); }

void GaussianModule::add_to_draft(int item, int draft) { state_->drafts.add(item, draft); }

std::array<double, 2> GaussianModule::draft_gains(int item) const {
  double scores[kMaxLanes] = {};
  state_->drafts.add_gains(item, -1, 2, 1, scores);
  return {scores[0], scores[1]};
}

ItemVariables* GaussianModule::item_variables() {
  return state_->has_heavy_tails() ? &state_->item_scales : nullptr;
}

// Parameters

void GaussianModule::resample(Rng& rng) {
  state_->resample_pooled(rng);
  state_->resample_collapsed(rng);
  state_->draw_clusters(data.get_K(), rng);
  state_->resample_scale_matrix(rng);
  resample_latents(true, rng);
}

void GaussianModule::tune(double progress) {
  // A rising cost merges the least distinct clusters first. At its full size it would take any that it could.
  state_->cost = state_->prior.cost * std::min(1.0, kFirstCost + progress / kCostRise);
  state_->apply_prior();
  state_->clusters.publish();

  std::deque<Eigen::VectorXd>& past = state_->past_bends;
  past.push_back(state_->rows.bends);
  if (++state_->n_tunings % 2 == 0 || past.size() > kMostPastBends) past.pop_front();  // keeps the later half
}

void GaussianModule::resample_latents(bool with_tails, Rng& rng) {
  state_->resample_item_scales(with_tails, rng);
  resample_given_clusters(rng);
  state_->rows.reweigh();
  state_->recount();
  resample_missing(rng);
}

void GaussianModule::resume(Rng& rng) {
  const int sweeps = std::exchange(state_->has_resumed, true) ? kLaterSweeps : kFirstSweeps;
  for (int sweep = 0; sweep < sweeps && (state_->has_heavy_tails() || has_missing()); ++sweep) {
    state_->draw_clusters(data.get_K(), rng);
    resample_latents(false, rng);
  }
  if (state_->rows.n_fitted == data.get_n()) return;
  state_->draw_clusters(data.get_K() + 1, rng);
  prepare_new_items(rng);
}

Eigen::VectorXd GaussianModule::parameters() const {
  const SharedGaussian& shared = state_->shared;
  const Eigen::Index d = shared.C.rows();
  Eigen::VectorXd triangle(d * (d + 1) / 2);
  for (Eigen::Index i = 0; i < d; ++i) triangle.segment(i * (i + 1) / 2, i + 1) = shared.C.col(i).head(i + 1);
  Eigen::VectorXd all(3 + 2 * shared.spreads.size() + state_->rows.bends.size() + triangle.size());
  all << shared.pooling, shared.independence, state_->has_heavy_tails() ? shared.tails : 0, shared.spreads,
      shared.coefficients, state_->rows.bends, triangle;
  return all;
}

void GaussianModule::set_parameters(const Eigen::VectorXd& values) {
  GaussianRows& rows = state_->rows;
  const Eigen::Index g = rows.shape.n_given, d = state_->n_modelled(), p = rows.n_columns();
  const Eigen::Index count = 3 + 2 * g + p + d * (d + 1) / 2;
  require(values.size() == count && values.allFinite(), "the module's parameters must be ", count,
          " finite numbers");
  SharedGaussian shared{values[0],
                        values[1],
                        state_->has_heavy_tails() ? values[2] : HUGE_VAL,
                        values.segment(3, g),
                        values.segment(3 + g, g),
                        Eigen::MatrixXd(d, d)};
  const auto bends = values.segment(3 + 2 * g, p);
  for (Eigen::Index i = 0, next = 3 + 2 * g + p; i < d; ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) shared.C(i, j) = shared.C(j, i) = values[next++];
  }
  require(std::min({shared.pooling, shared.independence, shared.tails, shared.spreads.minCoeff()}) > 0 &&
              bends.cwiseAbs().maxCoeff() < 100 && shared.C.llt().info() == Eigen::Success,
          "the module's parameters are outside their ranges");
  state_->shared = std::move(shared);
  for (int j = 0; j < p; ++j) {
    if (bends[j] != rows.bends[j]) rows.set_bend(j, bends[j]);
  }
  rows.reweigh();
  state_->recount();
}

bool GaussianModule::temper(double power) {
  state_->rows.shape.power = checked_positive(power, "a power");
  state_->rows.reweigh();
  state_->recount();
  return true;
}

}  // namespace gibbous
