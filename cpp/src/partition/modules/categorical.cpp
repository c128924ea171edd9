#include "gibbous/partition/modules/categorical.hpp"

#include <algorithm>
#include <cmath>
#include <typeinfo>

#include "partition/modules/score_kernels.hpp"
#include "partition/positive.hpp"

namespace gibbous {
namespace {

/// log(alpha + c) and log(alpha (alpha + 1) ... (alpha + c - 1)), by count c.
struct LogCounts {
  LogCounts(double alpha, int most) : rising{0} {
    for (int c = 0; c <= most; ++c) {
      next.push_back(std::log(alpha + c));
      rising.push_back(rising.back() + next.back());
    }
  }
  std::vector<double> next, rising;
};

}  // namespace

struct CategoricalCovariatesModule::Categories {
  /// Category 0 has prior count `first_alpha`, and the others `alpha`.
  Categories(const Eigen::VectorXi& codes, int n_categories, double first_alpha, double alpha) {
    require(n_categories >= 0, "n_categories must not be negative, but is ", n_categories);
    std::unordered_map<int, int> row_of_code;
    std::vector<int> occurrences;
    std::vector<double> prior_counts;
    double largest = 0;
    for (Eigen::Index i = 0; i < codes.size(); ++i) {
      const int code = codes[i];
      require(code >= -1, "covariates_data[", i, "] is ", code,
              ", but codes start at 0, with -1 for missing");
      require(n_categories == 0 || code < n_categories, "covariates_data[", i, "] is ", code,
              ", but the largest code is ", n_categories - 1);
      if (code >= 0 && row_of_code.try_emplace(code, row_of_code.size()).second) {
        occurrences.push_back(0);
        prior_counts.push_back(code == 0 ? first_alpha : alpha);
      }
      row_of_item.push_back(code < 0 ? -1 : row_of_code[code]);
      if (code >= 0) ++occurrences[row_of_item.back()];
      largest = std::max<double>(largest, code);
    }
    totals = static_cast<int>(occurrences.size());
    for (int r = 0; r < totals; ++r) logs.emplace_back(prior_counts[r], occurrences[r]);
    logs.emplace_back(first_alpha + alpha * (n_categories > 0 ? n_categories - 1 : largest), codes.size());
  }

  std::vector<int> row_of_item;  // -1 where missing
  std::vector<LogCounts> logs;   // by row
  int totals;                    // the last row
};

CategoricalCovariatesModule::CategoricalCovariatesModule(const Data& data_,
                                                         std::shared_ptr<const Categories> categories)
    : IncrementalModule(data_, std::ssize(categories->row_of_item)), categories_(std::move(categories)) {
  CategoricalCovariatesModule::rebuild();
}

CategoricalCovariatesModule::CategoricalCovariatesModule(const Data& data_,
                                                         const Eigen::VectorXi& covariates_data, double alpha,
                                                         int n_categories)
    : CategoricalCovariatesModule(data_, std::make_shared<Categories>(covariates_data, n_categories, alpha,
                                                                      checked_positive(alpha, "alpha"))) {}

BinaryCovariatesModule::BinaryCovariatesModule(const Data& data_, const Eigen::VectorXi& covariates_data,
                                               double alpha, double beta)
    : CategoricalCovariatesModule(
          data_, std::make_shared<Categories>(covariates_data, 2, checked_positive(beta, "beta"),
                                              checked_positive(alpha, "alpha"))) {}

bool CategoricalCovariatesModule::is_incremental() const {
  return typeid(*this) == typeid(CategoricalCovariatesModule);
}

bool BinaryCovariatesModule::is_incremental() const {
  return typeid(*this) == typeid(BinaryCovariatesModule);
}

std::unique_ptr<Module> CategoricalCovariatesModule::clone(const Data& other) const {
  if (!is_incremental()) return nullptr;
  return std::unique_ptr<Module>(new CategoricalCovariatesModule(other, categories_));
}

void CategoricalCovariatesModule::count(int item, int slot, int change) {
  const int r = categories_->row_of_item[item];
  if (r < 0) return;
  for (const int index : {r, categories_->totals}) {
    log_counts_[start(index) + slot] = categories_->logs[index].next[row(index)[slot] += change];
  }
}

void CategoricalCovariatesModule::rebuild() {
  width_ = std::max(width_, kDrafts + data.get_K() + data.get_K() / 2 + 2 * kMaxLanes);
  counts_.assign(categories_->logs.size() * width_, 0);
  log_counts_.clear();
  for (const LogCounts& logs : categories_->logs) log_counts_.insert(log_counts_.end(), width_, logs.next[0]);
  for (int k = 0; k < data.get_K(); ++k) {
    for (const int item : data.members(k)) count(item, k, 1);
  }
}

void CategoricalCovariatesModule::on_move(int item, int from, int to) {
  if (kDrafts + padded(data.get_K() + 1) > width_) return CategoricalCovariatesModule::rebuild();
  if (from >= 0) count(item, from, -1);
  if (to >= 0) count(item, to, 1);
}

void CategoricalCovariatesModule::on_cluster_removed(int label, int last) {
  for (int r = 0; r <= categories_->totals; ++r) {
    std::swap(row(r)[label], row(r)[last]);
    std::swap(log_counts_[start(r) + label], log_counts_[start(r) + last]);
  }
}

template <class Count>
double CategoricalCovariatesModule::marginal(Count&& count_of_row) const {
  const int totals = categories_->totals;
  double value = -categories_->logs[totals].rising[count_of_row(totals)];
  for (int r = 0; r < totals; ++r) value += categories_->logs[r].rising[count_of_row(r)];
  return value;
}

double CategoricalCovariatesModule::similarity_of(std::span<const int> items) const {
  std::vector<int> counts(categories_->logs.size());
  for (const int item : items) {
    const int r = categories_->row_of_item[item];
    if (r >= 0) ++counts[r], ++counts.back();
  }
  return marginal([&](int r) { return counts[r]; });
}

double CategoricalCovariatesModule::cluster_similarity(int cluster) const {
  return marginal([&](int r) { return row(r)[cluster]; });
}

double CategoricalCovariatesModule::merge_gain(int first, int second) const {
  return marginal([&](int r) { return row(r)[first] + row(r)[second]; }) - cluster_similarity(first) -
         cluster_similarity(second);
}

double CategoricalCovariatesModule::gain(int item, int cluster) const {
  const int r = categories_->row_of_item[item], totals = categories_->totals;
  if (r < 0) return 0;
  const int itself = cluster >= 0 && data.label(item) == cluster;
  return categories_->logs[r].next[row(r)[cluster] - itself] -
         categories_->logs[totals].next[row(totals)[cluster] - itself];
}

void CategoricalCovariatesModule::add_gains(int item, double power, double* scores) const {
  const int r = categories_->row_of_item[item], own = data.label(item);
  if (r < 0) return;
  const double own_gain = own < 0 ? 0 : CategoricalCovariatesModule::gain(item, own);
  score_kernels().add_differences(&log_counts_[start(r)], &log_counts_[start(categories_->totals)],
                                  {scores, data.get_K() + 1, own, own_gain, power});
}

// Draft d is the slot d - kDrafts, before the first cluster.

void CategoricalCovariatesModule::clear_drafts() {
  for (int r = 0; r <= categories_->totals; ++r) std::fill_n(row(r) - kDrafts, kDrafts, 0);
}

void CategoricalCovariatesModule::add_to_draft(int item, int draft) { count(item, draft - kDrafts, 1); }

std::array<double, 2> CategoricalCovariatesModule::draft_gains(int item) const {
  return {CategoricalCovariatesModule::gain(item, -kDrafts),
          CategoricalCovariatesModule::gain(item, 1 - kDrafts)};
}

}  // namespace gibbous
