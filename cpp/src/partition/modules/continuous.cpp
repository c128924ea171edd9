#include "gibbous/continuos_covariate_module.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <typeinfo>

#include "core/log_gamma.hpp"
#include "partition/positive.hpp"

namespace gibbous {
namespace {

using ClusterStats = ContinuosCovariatesModule::ClusterStats;
constexpr int kWidth = PredictiveBlock::kWidth;
/// A cluster is counted afresh after so many removals for each member, as if it had `kSpareMembers` more.
/// That bounds the drift, at a constant cost for each removal.
constexpr int kRemovalsPerMember = 8, kSpareMembers = 32;

double log_density(const Predictive& density, bool student, double x) {
  if (std::isnan(x)) return 0;
  const double q = density.curvature * (x - density.location) * (x - density.location);
  return density.constant + (student ? density.exponent * std::log(1 + q) : q);
}

ClusterStats pooled(const ClusterStats& a, const ClusterStats& b) {
  if (a.n == 0) return b;
  const double gap = b.origin - a.origin;
  return {a.n + b.n, a.sum + b.sum + b.n * gap, a.sumsq + b.sumsq + gap * (2 * b.sum + b.n * gap), a.origin};
}

}  // namespace

void ClusterStats::add(double x) {
  if (std::isnan(x)) return;
  if (n++ == 0) origin = x;
  sum += x - origin;
  sumsq += (x - origin) * (x - origin);
}

void ClusterStats::remove(double x) {
  if (std::isnan(x)) return;
  sum -= x - origin;
  sumsq -= (x - origin) * (x - origin);
  if (--n == 0) *this = {};
}

double ClusterStats::scatter() const { return n > 1 ? std::max(0.0, sumsq - sum * sum / n) : 0; }

ContinuosCovariatesModule::ContinuosCovariatesModule(const Data& data_,
                                                     const Eigen::VectorXd covariates_data_, bool fixed_v_,
                                                     double m_, double B_, double v_, double nu_, double S0_,
                                                     const Eigen::VectorXi* old_alloc_provider,
                                                     const ClusterMembers* old_cluster_members_provider_)
    : IncrementalModule(data_, covariates_data_.size(), old_alloc_provider, old_cluster_members_provider_),
      continuos_covariate_data(covariates_data_),
      fixed_v(fixed_v_),
      m(m_),
      B(checked_positive(B_, "B")),
      v(checked_positive(v_, "v")),
      nu(checked_positive(nu_, "nu", kLargestShape)),
      S0(checked_positive(S0_, "S0")),
      Bv(B * v),
      log_B(std::log(B)),
      log_v(std::log(v)),
      const_term(-0.5 * std::log(2 * std::numbers::pi)),
      lgamma_nu(log_gamma(nu)),
      nu_logS0(nu * std::log(S0)) {
  require(std::abs(m) <= kLargestValue, "m must be finite (up to ", kLargestValue, " in size), not ", m);
  const int n = data.get_n();
  for (int i = 0; i < n; ++i) {
    require(!(std::abs(continuos_covariate_data[i]) > kLargestValue), "covariates_data[", i, "] is ",
            continuos_covariate_data[i], ", but values must be finite (up to ", kLargestValue,
            " in size), or NaN if missing");
  }
  for (int size = 0; size <= n + 1; ++size) {
    log_v_plus_nB.push_back(std::log(v + size * B));
    lgamma_nu_n.push_back(log_gamma(nu + 0.5 * size));
  }
  for (int size = 0; size <= n; ++size) by_size_.push_back(by_size(size, !fixed_v));
  table_.student = !fixed_v;
  table_.drafts = draft_predictives_.data();
  table_.values = continuos_covariate_data.data();
  ContinuosCovariatesModule::rebuild();
}

bool ContinuosCovariatesModule::is_incremental() const {
  return typeid(*this) == typeid(ContinuosCovariatesModule);
}

std::unique_ptr<Module> ContinuosCovariatesModule::clone(const Data& other) const {
  if (!ContinuosCovariatesModule::is_incremental()) return nullptr;
  return std::make_unique<ContinuosCovariatesModule>(other, continuos_covariate_data, fixed_v, m, B, v, nu,
                                                     S0);
}

// The model

ContinuosCovariatesModule::BySize ContinuosCovariatesModule::by_size(int n, bool student) const {
  const double base = student ? 1 : v, now = base + n * B, ratio = now / (now + B);
  const double scale = student ? lgamma_nu_n.at(n + 1) - lgamma_nu_n.at(n) : -0.5 * log_v;
  return {n > 0 ? 1.0 / n : 0, base / now, ratio, n > 0 ? now / (base + (n - 1) * B) : 1,
          const_term + scale + 0.5 * std::log(ratio)};
}

inline Predictive ContinuosCovariatesModule::predictive(const ClusterStats& stats, const BySize& size,
                                                        bool student) const {
  const double offset = stats.sum * size.inverse, from_prior = (stats.origin - m) + offset;
  const double location = stats.origin + (offset - size.prior_share * from_prior);
  if (!student) return {location, size.constant, -0.5 * size.ratio / v, 0};
  const double scale = S0 + 0.5 * (std::max(0.0, stats.sumsq - stats.sum * offset) +
                                   stats.n * size.prior_share * from_prior * from_prior);
  return {location, size.constant - 0.5 * std::log(scale), 0.5 * size.ratio / scale,
          -(nu + 0.5 * (stats.n + 1))};
}

double ContinuosCovariatesModule::posterior_scale(const ClusterStats& stats) const {
  if (stats.n == 0) return S0;
  const double from_prior = (stats.origin - m) + stats.sum / stats.n;
  return S0 + 0.5 * (stats.scatter() + stats.n * from_prior * from_prior / (1 + stats.n * B));
}

double ContinuosCovariatesModule::compute_log_marginal_likelihood_NN(const ClusterStats& stats) const {
  if (stats.n == 0) return 0;
  const double n = stats.n, from_prior = (stats.origin - m) + stats.sum / n;
  return n * const_term - 0.5 * ((n - 1) * log_v + log_v_plus_nB.at(stats.n) + stats.scatter() / v +
                                 n * from_prior * from_prior / (v + n * B));
}

double ContinuosCovariatesModule::compute_log_marginal_likelihood_NNIG(const ClusterStats& stats) const {
  if (stats.n == 0) return 0;
  const double n = stats.n;
  return lgamma_nu_n.at(stats.n) - lgamma_nu + n * const_term - 0.5 * std::log(1 + n * B) + nu_logS0 -
         (nu + 0.5 * n) * std::log(posterior_scale(stats));
}

double ContinuosCovariatesModule::compute_log_marginal_likelihood(const ClusterStats& stats) const {
  return fixed_v ? compute_log_marginal_likelihood_NN(stats) : compute_log_marginal_likelihood_NNIG(stats);
}

double ContinuosCovariatesModule::compute_predictive_NN(const ClusterStats& stats,
                                                        double covariate_val) const {
  return log_density(predictive(stats, by_size(stats.n, false), false), false, covariate_val);
}

double ContinuosCovariatesModule::compute_predictive_NNIG(const ClusterStats& stats,
                                                          double covariate_val) const {
  return log_density(predictive(stats, by_size(stats.n, true), true), true, covariate_val);
}

double ContinuosCovariatesModule::compute_log_predictive_likelihood(const ClusterStats& stats,
                                                                    double covariate_val) const {
  return fixed_v ? compute_predictive_NN(stats, covariate_val)
                 : compute_predictive_NNIG(stats, covariate_val);
}

// Statistics

ClusterStats ContinuosCovariatesModule::stats_of(std::span<const int> items, int except) const {
  ClusterStats stats;
  for (const int item : items) {
    if (item != except) stats.add(table_.values[item]);
  }
  return stats;
}

ClusterStats ContinuosCovariatesModule::compute_cluster_statistics(
    const Eigen::Ref<const Eigen::VectorXi> obs) const {
  const std::span items(obs.data(), obs.size());
  for (const int item : items) data.check_item(item);
  return stats_of(items);
}

/// Whether rounding at the size of `peak` could show in the scatter, as after an outlier has left.
inline bool ContinuosCovariatesModule::lost_accuracy(const ClusterStats& stats, double peak) const {
  const double scatter = stats.sumsq - stats.sum * stats.sum * by_size_[stats.n].inverse;
  return peak > kMostCancellation * (scatter + (fixed_v ? v : S0));
}

void ContinuosCovariatesModule::recount(int cluster) {
  const ClusterStats stats = stats_of(data.members(cluster));
  clusters_[cluster] = {stats, stats.sumsq, 0};
}

void ContinuosCovariatesModule::publish(int cluster) {
  const ClusterStats& stats = clusters_[cluster].stats;
  const BySize& size = by_size_[stats.n];
  const Predictive joining = predictive(stats, size, !fixed_v);
  PredictiveBlock& block = joining_[cluster / kWidth];
  const int lane = cluster % kWidth;
  block.location[lane] = joining.location;
  block.constant[lane] = joining.constant;
  block.curvature[lane] = joining.curvature;
  block.exponent[lane] = joining.exponent;

  // A member's density given the others, written about the location that includes it.
  if (stats.n <= 1) {
    staying_[cluster] = predictive({}, by_size_[0], !fixed_v);
    return;
  }
  const double constant = joining.constant - size.constant + by_size_[stats.n - 1].constant;
  const double curvature = joining.curvature / size.ratio * size.ratio_before;
  staying_[cluster] = {joining.location, constant, fixed_v ? curvature : -curvature, -joining.exponent - 1};
}

Predictive ContinuosCovariatesModule::cluster_predictive(int cluster) const {
  const PredictiveBlock& block = joining_[cluster / kWidth];
  const int lane = cluster % kWidth;
  return {block.location[lane], block.constant[lane], block.curvature[lane], block.exponent[lane]};
}

void ContinuosCovariatesModule::make_room() {
  const int before = static_cast<int>(clusters_.size()), blocks = data.get_K() / kWidth + 1;
  if (blocks * kWidth <= before) return;
  clusters_.resize(blocks * kWidth);
  staying_.resize(blocks * kWidth);
  joining_.resize(blocks);
  table_.joining = joining_.data();
  table_.staying = staying_.data();
  for (int k = before; k < blocks * kWidth; ++k) publish(k);
}

void ContinuosCovariatesModule::rebuild() {
  make_room();
  for (int k = 0; k < std::ssize(clusters_); ++k) {
    if (k >= data.get_K() && clusters_[k].stats.n == 0) continue;
    clusters_[k] = {};
    if (k < data.get_K()) recount(k);
    publish(k);
  }
}

void ContinuosCovariatesModule::use_values(const double* values) {
  table_.values = values;
  rebuild();
}

void ContinuosCovariatesModule::on_move(int item, int from, int to) {
  if (data.get_K() >= std::ssize(clusters_)) make_room();
  const double x = table_.values[item];
  if (std::isnan(x)) return;
  if (from >= 0) {
    Tracked& left = clusters_[from];
    left.peak = std::max(left.peak, left.stats.sumsq);
    left.stats.remove(x);
    if (++left.removals / kRemovalsPerMember > kSpareMembers + data.size(from) ||
        lost_accuracy(left.stats, left.peak))
      recount(from);
    publish(from);
  }
  if (to >= 0) {
    clusters_[to].stats.add(x);
    publish(to);
  }
}

void ContinuosCovariatesModule::on_cluster_removed(int label, int last) {
  clusters_[label] = clusters_[last];
  clusters_[last] = {};
  publish(label);
  publish(last);
}

// Scores

double ContinuosCovariatesModule::similarity_of(std::span<const int> items) const {
  return compute_log_marginal_likelihood(stats_of(items));
}

double ContinuosCovariatesModule::cluster_similarity(int cluster) const {
  return compute_log_marginal_likelihood(cluster_stats(cluster));
}

double ContinuosCovariatesModule::gain(int item, int cluster) const {
  const double x = table_.values[item];
  if (data.label(item) != cluster) return log_density(cluster_predictive(cluster), !fixed_v, x);
  ClusterStats others = cluster_stats(cluster);
  const double peak = std::max(clusters_[cluster].peak, others.sumsq);
  others.remove(x);
  if (lost_accuracy(others, peak)) others = stats_of(data.members(cluster), item);
  return compute_log_predictive_likelihood(others, x);
}

double ContinuosCovariatesModule::merge_gain(int first, int second) const {
  return compute_log_marginal_likelihood(pooled(cluster_stats(first), cluster_stats(second))) -
         cluster_similarity(first) - cluster_similarity(second);
}

void ContinuosCovariatesModule::clear_drafts() {
  drafts_ = {};
  draft_predictives_.fill(cluster_predictive(data.get_K()));
}

void ContinuosCovariatesModule::add_to_draft(int item, int draft) {
  ClusterStats& stats = drafts_[draft];
  stats.add(table_.values[item]);
  draft_predictives_[draft] = predictive(stats, by_size_[stats.n], !fixed_v);
}

void ContinuosCovariatesModule::add_all_to_draft(std::span<const int> items, int draft) {
  if (items.empty()) return;
  ClusterStats stats = drafts_[draft];  // a copy stays in registers
  for (const int item : items.first(items.size() - 1)) stats.add(table_.values[item]);
  drafts_[draft] = stats;
  ContinuosCovariatesModule::add_to_draft(items.back(), draft);
}

double ContinuosCovariatesModule::drafts_similarity() const {
  return compute_log_marginal_likelihood(drafts_[0]) + compute_log_marginal_likelihood(drafts_[1]);
}

std::array<double, 2> ContinuosCovariatesModule::draft_gains(int item) const {
  const double x = table_.values[item];
  return {log_density(draft_predictives_[0], !fixed_v, x), log_density(draft_predictives_[1], !fixed_v, x)};
}

}  // namespace gibbous
