// Modules for a column of categories. A cluster has its own probabilities of the categories, which are
// integrated out, so an item is drawn to clusters in which its category is common (Müller, Quintana and
// Rosner 2011).
#pragma once

#include "gibbous/partition/module.hpp"

namespace gibbous {

/// The Dirichlet-categorical marginal likelihood of a cluster's codes. A code of -1 is missing.
class CategoricalCovariatesModule : public IncrementalModule {
 public:
  /// Each of the categories 0, ..., C - 1 has prior count `alpha`. C is `n_categories`, or if that is 0 the
  /// largest code plus one.
  CategoricalCovariatesModule(const Data& data_, const Eigen::VectorXi& covariates_data, double alpha = 1,
                              int n_categories = 0);

  std::unique_ptr<Module> clone(const Data& other) const override;

  void on_move(int item, int from, int to) override;
  void on_cluster_removed(int label, int last) override;
  void rebuild() override;

  bool is_incremental() const override;
  double similarity_of(std::span<const int> items) const override;
  double cluster_similarity(int cluster) const override;
  double gain(int item, int cluster) const override;
  void add_gains(int item, double power, double* scores) const override;
  double merge_gain(int first, int second) const override;
  void clear_drafts() override;
  void add_to_draft(int item, int draft) override;
  std::array<double, 2> draft_gains(int item) const override;

 protected:
  struct Categories;
  CategoricalCovariatesModule(const Data& data_, std::shared_ptr<const Categories> categories);

 private:
  template <class Count>
  double marginal(Count&& count_of_row) const;
  void count(int item, int slot, int change);
  std::size_t start(int index) const { return static_cast<std::size_t>(index) * width_ + kDrafts; }
  int* row(int index) { return counts_.data() + start(index); }
  const int* row(int index) const { return counts_.data() + start(index); }

  static constexpr int kDrafts = 2;
  std::shared_ptr<const Categories> categories_;  // shared with clones
  // A row for each category that occurs, and one of totals. In a row: the drafts, then the clusters.
  std::vector<int> counts_;
  std::vector<double> log_counts_;  // log(prior count + count), laid out alike
  int width_ = 0;
};

/// The Beta-Bernoulli marginal likelihood: values 0 and 1, or -1 if missing, with P(1) ~ Beta(alpha, beta).
class BinaryCovariatesModule : public CategoricalCovariatesModule {
 public:
  BinaryCovariatesModule(const Data& data_, const Eigen::VectorXi& covariates_data, double alpha = 1,
                         double beta = 1);
  bool is_incremental() const override;
};

}  // namespace gibbous
