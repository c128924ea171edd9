#include "partition/moves/scorer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "gibbous/continuos_covariate_module.hpp"
#include "partition/moves/parameters.hpp"

namespace gibbous {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLargestPower = 1e6;

const IncrementalModule* as_incremental(const Module* module) {
  const auto* incremental = dynamic_cast<const IncrementalModule*>(module);
  return incremental != nullptr && incremental->is_incremental() ? incremental : nullptr;
}

}  // namespace

ClonedModel::ClonedModel(const Data& original, const std::vector<Similarity>& originals) : data(original) {
  for (const auto& [module, power] : originals) {
    owned.push_back(module->clone(data));
    modules.emplace_back(owned.back().get(), power);
    complete = complete && owned.back() != nullptr;
  }
  if (complete) modules = tempered(std::move(modules));
}

void check_modules(const Data& data, const std::vector<Similarity>& modules) {
  for (std::size_t j = 0; j < modules.size(); ++j) {
    const auto& [module, power] = modules[j];
    require(module != nullptr, "modules[", j, "] is null");
    require(power >= 0 && power <= kLargestPower, "the power of modules[", j, "] must be between 0 and ",
            kLargestPower, ", not ", power);
    const auto* built_in = dynamic_cast<const IncrementalModule*>(module);
    require(built_in == nullptr || built_in->is_on(data), "modules[", j, "] was built on another Data");
    for (std::size_t before = 0; before < j; ++before) {
      require(modules[before].module != module, "modules[", j, "] is modules[", before,
              "] again: give it once, with a power");
    }
  }
}

Scorer::Scorer(Data& data, std::vector<Similarity> modules, const Process& process, int n_items)
    : data_(data),
      modules_(std::move(modules)),
      process_(process),
      n_items_(n_items > 0 ? n_items : data.get_n()) {
  check_modules(data, modules_);
  std::erase_if(modules_, [](const Similarity& similarity) { return similarity.power == 0; });
  for (const Similarity& similarity : modules_) {
    for (int item = 0; item < data.get_n() && !has_gaps_; ++item)
      has_gaps_ = similarity.module->has_gaps(item);
    const IncrementalModule* module = as_incremental(similarity.module);
    if (module == nullptr) {
      foreign_.push_back(similarity);
    } else if (const PredictiveTable* table = module->predictive_table()) {
      (table->student ? students_ : normals_).push_back({table, similarity.power});
    } else {
      others_.push_back(similarity);
    }
  }
  incremental_ = foreign_.empty();
  for (const auto& [module, power] : others_) {
    ItemVariables* variables = static_cast<IncrementalModule*>(module)->item_variables();
    if (variables != nullptr && incremental_ && power == 1) item_variables_.push_back(variables);
  }
  for (const auto& [module, power] : modules_) {
    const auto* continuous = dynamic_cast<const ContinuosCovariatesModule*>(module);
    if (continuous != nullptr) all_tables_.push_back({continuous->predictive_table(), power});
  }
  if (!incremental_ || !others_.empty() || all_tables_.size() < modules_.size()) all_tables_.clear();
  log_joining_.push_back(-kInfinity);
  log_cohesion_ = {0, 0};
  for (int size = 1; size <= data.get_n(); ++size) {
    log_joining_.push_back(std::log(size - process.discount()));
    log_cohesion_.push_back(log_cohesion_.back() + log_joining_.back());
  }
  Scorer::rebuild();
  follow(data);
}

void Scorer::set_log_u(double log_u) {
  require(std::isfinite(log_u), "log_u must be finite, not ", log_u);
  if (log_u != log_u_) std::ranges::fill(log_opening_, NAN);
  log_u_ = log_u;
}

double Scorer::work_out_opening(int n_clusters) {
  return log_opening_[n_clusters] = process_.log_opening_weight(n_items_, n_clusters, log_u_);
}

double Scorer::log_similarity() const {
  double total = 0;
  for (const auto& [module, power] : modules_) {
    for (int k = 0; k < data_.get_K(); ++k) total += power * module->compute_similarity_cls(k);
  }
  return total;
}

void Scorer::rebuild() {
  const std::size_t room = padded(data_.get_K() + 1 + kSpareScores);
  if (room > scores_.size()) {
    scores_.resize(2 * room);
    log_weights_.resize(2 * room);
    log_opening_.resize(2 * room, NAN);
  }
  for (int k = 0; k < data_.get_K(); ++k) log_weights_[k] = log_joining_[data_.size(k)];
}

void Scorer::on_move(int, int from, int to) {
  if (padded(data_.get_K() + 1 + kSpareScores) > std::ssize(scores_)) rebuild();
  if (from >= 0) log_weights_[from] = log_joining_[data_.size(from)];
  if (to >= 0) log_weights_[to] = log_joining_[data_.size(to)];
}

void Scorer::on_cluster_removed(int label, int last) { log_weights_[label] = log_weights_[last]; }

std::span<double> Scorer::score(int item) {
  if (!incremental_) data_.set_allocation(item, -1);
  const int own = data_.label(item), n_clusters = data_.get_K(), own_size = own < 0 ? 0 : data_.size(own);
  const ScoreRequest request{.normals = normals_.data(),
                             .students = students_.data(),
                             .n_normals = static_cast<int>(normals_.size()),
                             .n_students = static_cast<int>(students_.size()),
                             .log_weights = log_weights_.data(),
                             .item = item,
                             .own = own,
                             .n_clusters = n_clusters,
                             .own_log_weight = own < 0 ? 0 : log_joining_[own_size - 1],
                             .new_log_weight = log_opening(n_clusters - (own_size == 1))};
  if (!kernels_.score(request, scores_.data()) && own >= 0) {
    data_.set_allocation(item, -1);
    return score(item);
  }
  for (const auto& [module, power] : others_) {
    static_cast<const IncrementalModule*>(module)->add_gains(item, power, scores_.data());
  }
  for (const Similarity& similarity : foreign_) add_checked_gains(similarity, item);
  return {scores_.data(), static_cast<std::size_t>(n_clusters) + 1};
}

void Scorer::add_checked_gains(const Similarity& similarity, int item) {
  const int n_clusters = data_.get_K();
  const Eigen::VectorXd gains = similarity.module->compute_similarity_obs(item);
  require(gains.size() == n_clusters, "compute_similarity_obs(", item, ") gave ", gains.size(),
          " values for ", n_clusters, " clusters");
  for (int k = 0; k <= n_clusters; ++k) {
    const double gain = k < n_clusters ? gains[k] : similarity.module->compute_similarity_obs(item, -1);
    require(gain < kInfinity, "compute_similarity_obs gave ", gain, " for item ", item, " and cluster ", k,
            ", but a log similarity must be a number or -infinity");
    scores_[k] += similarity.power * gain;
  }
}

int Scorer::draw(int count, int likely, Rng& rng) {
  const int chosen = kernels_.draw(scores_.data(), count, likely, rng.uniform());
  require(chosen >= 0, "the modules leave an item no cluster to join, not even a new one");
  return chosen;
}

}  // namespace gibbous
