#pragma once

#include "gibbous/partition/modules/gaussian.hpp"

namespace gibbous {

/// Continuous columns together: each cluster is a multivariate Student t with its own mean and full
/// covariance. gaussian.hpp has the model. Similarities are densities in the columns' own units.
class MultivariateModule final : public GaussianModule {
 public:
  /// `X` has a row for each item. A NaN is missing, and is sampled. Rows from `n_fitted` on, unless that is
  /// 0, are new items: they are never assigned, and after resume() have gains up to a constant of their own.
  MultivariateModule(const Data& data_, const Eigen::MatrixXd& X, const GaussianPrior& prior = {},
                     int n_fitted = 0);

  std::unique_ptr<Module> clone(const Data& other) const override;
  /// Not with missing values, whose law a power would change.
  bool temper(double power) override;

  void on_move(int item, int from, int to) override;
  void add_gains(int item, double power, double* scores) const override;
  bool has_gaps(int item) const override { return gap_starts_[item + 1] > gap_starts_[item]; }
  void release(int item, Rng& rng) override;

 private:
  /// The squared length of the image of an item's row, as a function of its m missing values x:
  /// least + |root (x, 1)|^2, where `root` is m x (m + 1) and upper triangular.
  struct Gaps {
    Eigen::MatrixXd vectors;  // a unit vector for each gap, then the row with zeros in its gaps
    Eigen::MatrixXd images, root;
    double least = 0, log_root = 0;

    void complete_square();
  };

  MultivariateModule(const Data& data_, const MultivariateModule& other);

  bool has_missing() const override;
  void resample_missing(Rng& rng) override;
  void prepare_new_items(Rng& rng) override;

  std::span<const int> gaps_of(int item) const;
  void load_gaps(int item) const;
  void condition_on_cluster(int cluster) const;
  double released_gain(int item, int cluster) const;
  void fill_gaps(int item, int cluster, Rng& rng);
  double new_item_gain(int item, int cluster) const;

  std::vector<int> gap_starts_, gap_columns_;
  int released_ = -1;
  Rng* released_rng_ = nullptr;
  mutable Gaps gaps_;
  /// For new items: the t's degrees of freedom in an old cluster and in a new one; for each of those, by the
  /// number of values that an item has, its constant; and by cluster, the log determinant of its whitening.
  std::array<double, 2> freedoms_{};
  Eigen::MatrixX2d t_constants_;
  Eigen::VectorXd log_whitenings_;
};

}  // namespace gibbous
