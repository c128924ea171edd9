// A Gaussian for a large product field, such as a map for each period, at a cost about linear in the periods.
//
// The whole factor of P = Q_large x Q_small + G fills in like a three-dimensional field's. But in an
// eigenbasis of Q_small the prior falls apart into one copy of the large field for each eigenvector, as in
// the fast diagonalisation method (Lynch, Rice and Thomas 1964). The data's G falls apart too if it is one
// number for each area times one for each period, once the basis is made orthonormal under the latter. What G
// has beyond that between two copies is left out, and add_missed() gives it back, so the sampler stays exact.
#pragma once

#include <memory>

#include "gibbous/linalg/kronecker.hpp"
#include "linalg/constrained_gaussian.hpp"

namespace gibbous {

/// What the Gaussians of one product share. Its GaussianPattern has a copy of the large field for each value
/// of the small one. A vector x has the product's value (a, t) where copy t has its value a.
class Separation {
 public:
  /// G's entries are its diagonal, by position, and then those in `gram`, which go by the product's values.
  Separation(const Kronecker& product, std::span<const Entry> gram);

  /// Lays the pattern out. Call it once.
  GaussianPattern plan(int n_border, const Workers& workers);
  /// The number that the pattern has for one of the product's values.
  int renumbered(int value) const { return renumbered_[value]; }
  /// Rough processor cycles that the changes of basis add to a factorisation, and to a solve.
  double factor_work(int stride) const;
  double solve_work() const;

 private:
  friend class SeparatedGaussian;
  struct GramEntry {
    int pair;         // of the large field's values, in `pairs_`
    Entry small;      // the small field's two values
    Entry positions;  // in a vector
  };

  const Kronecker::Factor &large_, &small_;
  int shared_entry_;
  std::vector<int> renumbered_;
  Eigen::MatrixXd allowed_;      // an orthonormal basis of what the small field's constraints leave
  std::vector<GramEntry> gram_;  // off the diagonal
  std::vector<Entry> pairs_;     // once planned, positions in the first copy
  std::vector<std::int64_t> prior_slots_, pair_slots_;  // copy after copy
  std::vector<std::int64_t> diagonal_slots_;            // by position
};

class SeparatedGaussian final : public ConstrainedGaussian {
 public:
  SeparatedGaussian(const GaussianPattern& pattern, const Separation& separation);

  /// The system must hold its dense part, and zeros after it. This changes its basis, and adds the product's
  /// precision, times `scale`, and G, each in the order of its entries.
  void add_product(double scale, const double* precision, const double* gram);

  double factorize(const Workers& workers, bool cautious = false) override;
  double add_missed(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const override;
  void colour(const Eigen::VectorXd& z, Eigen::VectorXd& x) const override;
  void pull_back(Eigen::VectorXd& gradient) const override;
  void whiten(const Eigen::VectorXd& x, Rng* rng, Eigen::VectorXd& z) const override;

 private:
  void follow_data(const double* precision);
  void choose_basis();
  void add_other_surplus(const double* b, int stride, double* out) const override;
  void add_kept(const double* y, int stride, double* out) const;
  void subtract_gram(const double* x, int stride, double* out) const;
  /// Replaces each row of a table, which has a column for each copy, by `matrix` times it.
  void transform(const Eigen::MatrixXd& matrix, double* table, std::int64_t n_rows) const;
  void transform_noise(const Eigen::MatrixXd& matrix, Eigen::VectorXd& z) const;

  const Separation* separation_;
  int n_large_, n_copies_, rank_;
  // x = basis y and y = inverse x at each value of the large field. Copies from `rank_` on are idle.
  // z is turned by `rotation`, so that x does not depend on the eigenvectors' signs or order.
  Eigen::MatrixXd basis_, inverse_, rotation_;
  Eigen::VectorXd eigenvalues_;
  double log_jacobian_ = 0;
  Eigen::VectorXd diagonal_;       // G's, by position
  std::vector<double> gram_;       // its other entries
  Eigen::VectorXd kept_diagonal_;  // what the copies keep of G: of its diagonal, by position,
  Eigen::MatrixXd kept_;           // and of its other entries, if it has any: copies by pairs
  Eigen::MatrixXd transposed_, inverse_transposed_, rotation_back_;
  Eigen::MatrixXd weights_, small_;  // from which the basis was chosen
  mutable Eigen::VectorXd y_, slope_;
};

}  // namespace gibbous
