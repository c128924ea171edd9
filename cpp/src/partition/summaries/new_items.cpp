#include "gibbous/partition/summaries/new_items.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/checks.hpp"
#include "core/log_gamma.hpp"
#include "gibbous/partition/response_model.hpp"
#include "partition/moves/parameters.hpp"
#include "partition/moves/scorer.hpp"
#include "partition/summaries/draw_tables.hpp"

namespace gibbous {
namespace {

/// The number of new items.
int checked_new_items(const ExtendedModel& model) {
  check_modules(model.data, model.covariates);
  require(model.draws.n_draws() >= 1 && model.draws.n_items() >= 1, "there must be a draw and a fitted item");
  require(model.data.get_n() >= model.draws.n_items(), "data has fewer items than the draws");
  require(model.log_u.size() == model.draws.n_draws(), "log_u must have a value for each draw");
  return model.data.get_n() - model.draws.n_items();
}

/// One thread's copy of the model, set to one draw after another.
class Replay {
 public:
  Replay(const ExtendedModel& model, const Module* response, const DrawMatrix<double>& parameters,
         std::uint64_t seed)
      : model_(model),
        clones_(model.data, model.covariates),
        scorer_(clones_.data, complete(clones_), model.process, model.draws.n_items() + 1),
        labels_(Eigen::VectorXi::Constant(model.data.get_n(), -1)),
        response_(response ? response->clone(clones_.data) : nullptr),
        modules_(clones_.modules),
        parameters_(parameters),
        seed_(seed) {
    require(response == nullptr || response_ != nullptr, "prediction needs a response that can be cloned");
    if (response_) modules_.emplace_back(response_.get());
  }

  const ResponseModel& response() const { return *response_->as_response(); }
  const Data& data() const { return clones_.data; }

  void load(Eigen::Index draw) {
    model_.draws.read(draw, labels_.data());
    clones_.data.set_allocations(labels_);
    scorer_.set_log_u(model_.log_u[draw]);
    Rng rng(~seed_, draw);
    if (parameters_.size() > 0) {
      set_all_parameters(modules_, parameters_.row(draw));
    } else {
      redraw_parameters(modules_, std::exchange(has_loaded_, true), rng);
    }
    for (const Similarity& similarity : modules_) similarity.module->resume(rng);
  }

  /// The probabilities of new item j's joining each cluster and, last, opening one.
  std::span<const double> probabilities(int j) {
    const std::span<double> scores = scorer_.score(model_.draws.n_items() + j);
    const double total = score_kernels().exponentiate(scores.data(), static_cast<int>(scores.size()));
    require(total > 0, "the modules leave new item ", j, " no cluster to join, not even a new one");
    const double inverse = 1 / total;
    for (double& weight : scores) weight *= inverse;
    return scores;
  }

 private:
  static const std::vector<Similarity>& complete(const ClonedModel& clones) {
    require(clones.complete, "prediction needs modules that can be cloned");
    return clones.modules;
  }

  const ExtendedModel& model_;
  ClonedModel clones_;
  Scorer scorer_;
  Eigen::VectorXi labels_;
  std::unique_ptr<Module> response_;
  std::vector<Similarity> modules_;  // the covariates, and then the response
  const DrawMatrix<double>& parameters_;
  std::uint64_t seed_;
  bool has_loaded_ = false;
};

int invert(std::span<const double> probabilities, double uniform) {
  int chosen = 0;
  for (std::size_t k = 0; k + 1 < probabilities.size(); ++k) chosen += (uniform -= probabilities[k]) > 0;
  return chosen;
}

/// The median of the fitted items' responses. Moments about it keep their digits however far it is from 0.
double typical_response(const ResponseModel& response, int n_fitted) {
  std::vector<double> values;
  for (int item = 0; item < n_fitted; ++item) {
    if (!std::isnan(response.observed(item))) values.push_back(response.observed(item));
  }
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The Student t predictives of the response in the clusters of one draw, and variates from them.
class ResponseMixture {
 public:
  void load(const ResponseModel& response, int n_clusters, int n_simulations, Rng rng) {
    parts_.clear();
    locations_.resize(n_clusters + 1);
    variates_.resize(n_simulations, n_clusters + 1);
    for (int k = 0; k <= n_clusters; ++k) {
      const auto [scale, freedom] = response.noise(k);
      const double spread = freedom * scale * scale;
      parts_.push_back({spread, -0.5 * (freedom + 1), freedom > 2 ? spread / (freedom - 2) : INFINITY,
                        log_gamma(0.5 * (freedom + 1)) - log_gamma(0.5 * freedom) -
                            0.5 * std::log(std::numbers::pi * spread)});
      for (int s = 0; s < n_simulations; ++s) {
        const double normal = rng.normal();
        variates_(s, k) = normal * std::sqrt(spread / (2 * rng.gamma(freedom / 2)));
      }
    }
    uniforms_.clear();
    for (int s = 0; s < n_simulations; ++s) uniforms_.push_back((s + rng.uniform()) / n_simulations);
  }

  /// Turns to an item, and returns its response's first two moments about `centre` and the density of its own
  /// response.
  Eigen::Array3d moments(const ResponseModel& response, int item, std::span<const double> weights,
                         double centre) {
    response.locate(item, locations_);
    const double y = response.observed(item);
    Eigen::Array3d sums(0, 0, std::isnan(y) ? y : 0);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      if (weights[k] == 0) continue;
      const Part& part = parts_[k];
      const double location = locations_[k] - centre, gap = y - locations_[k];
      sums[0] += weights[k] * location;
      sums[1] += weights[k] * (location * location + part.variance);
      if (std::isnan(y)) continue;
      sums[2] += weights[k] * std::exp(part.constant + part.exponent * std::log(1 + gap * gap / part.spread));
    }
    return sums;
  }

  double simulate(std::span<const double> weights, int s) const {
    const int k = invert(weights, uniforms_[s]);
    return locations_[k] + variates_(s, k);
  }

 private:
  struct Part {
    double spread, exponent, variance, constant;
  };
  std::vector<Part> parts_;
  std::vector<double> locations_, uniforms_;
  DrawMatrix<double> variates_;
};

/// Sums over a block of draws, by new item.
struct Sums {
  Sums(int n_new, int n_reference)
      : membership(DrawMatrix<double>::Zero(n_new, n_reference + 1)),
        moments(Eigen::ArrayX3d::Zero(n_new, 3)) {}
  DrawMatrix<double> membership;
  Eigen::ArrayX3d moments;  // of the response, its square, and its density
};

}  // namespace

PartitionPrediction predict_items(const ExtendedModel& model, const Eigen::VectorXi& reference,
                                  const Module* response, const DrawMatrix<double>& parameters,
                                  int n_simulations, std::uint64_t seed, Workers& workers) {
  const int n_new = checked_new_items(model), n = model.draws.n_items();
  const int n_reference = checked_reference(reference, n);
  const Eigen::Index n_draws = model.draws.n_draws();
  PartitionPrediction result;
  require(parameters.size() == 0 || parameters.rows() == n_draws, "parameters must have a row for each draw");
  if (response != nullptr) {
    check_modules(model.data, {const_cast<Module*>(response)});  // which only reads it
    require(response->as_response() != nullptr, "that module holds no response");
    require(n_simulations >= 0, "n_simulations must not be negative");
    result.simulated.resize(n_draws * n_simulations, n_new);
  }

  const double centre = response ? typical_response(*response->as_response(), n) : 0;
  std::vector<Sums> sums(kDrawBlocks, Sums(n_new, n_reference));
  workers.for_each(kDrawBlocks, [&](int block) {
    Replay replay(model, response, parameters, seed);
    ResponseMixture mixture;
    DrawMatrix<double> shares;
    auto& [membership, moments] = sums[block];
    for (Eigen::Index t = block_start(block, n_draws); t < block_start(block + 1, n_draws); ++t) {
      replay.load(t);
      const int n_clusters = replay.data().get_K();
      cross_tabulate(replay.data().get_allocations().data(), n_clusters, reference, n_reference, shares);
      for (int k = 0; k < n_clusters; ++k) shares.row(k) /= replay.data().size(k);
      if (response) mixture.load(replay.response(), n_clusters, n_simulations, Rng(seed, t));
      for (int j = 0; j < n_new; ++j) {
        workers.checkpoint();
        const std::span<const double> weights = replay.probabilities(j);
        for (int c = 0; c < n_reference; ++c) {
          double share = 0;
          for (int k = 0; k < n_clusters; ++k) share += weights[k] * shares(k, c);
          membership(j, c) += share;
        }
        membership(j, n_reference) += weights.back();
        if (!response) continue;
        moments.row(j) += mixture.moments(replay.response(), n + j, weights, centre);
        for (int s = 0; s < n_simulations; ++s)
          result.simulated(t * n_simulations + s, j) = mixture.simulate(weights, s);
      }
    }
  });

  auto& [membership, moments] = sums[0];
  for (int block = 1; block < kDrawBlocks; ++block) {
    membership += sums[block].membership;
    moments += sums[block].moments;
  }
  result.membership = membership / static_cast<double>(n_draws);
  if (response != nullptr) {
    moments /= static_cast<double>(n_draws);
    result.mean = centre + moments.col(0);
    result.sd = (moments.col(1) - moments.col(0).square()).max(0.0).sqrt();
    result.log_density = moments.col(2).unaryExpr([](double density) { return std::log(density); });
  }
  return result;
}

DrawMatrix<int> draw_companions(const ExtendedModel& model, const std::vector<std::uint64_t>& keys,
                                std::uint64_t seed, Workers& workers) {
  const int n_new = checked_new_items(model);
  require(std::ssize(keys) == n_new, "keys must have a value for each new item");
  const Eigen::Index n_draws = model.draws.n_draws();
  DrawMatrix<int> companions(n_draws, n_new);
  const DrawMatrix<double> no_parameters;
  workers.for_each(kDrawBlocks, [&](int block) {
    Replay replay(model, nullptr, no_parameters, seed);
    for (Eigen::Index t = block_start(block, n_draws); t < block_start(block + 1, n_draws); ++t) {
      replay.load(t);
      for (int j = 0; j < n_new; ++j) {
        workers.checkpoint();
        const int k = invert(replay.probabilities(j), Rng(seed, keys[j], t).uniform());
        companions(t, j) = k < replay.data().get_K() ? replay.data().members(k).front() : -1;
      }
    }
  });
  return companions;
}

}  // namespace gibbous
