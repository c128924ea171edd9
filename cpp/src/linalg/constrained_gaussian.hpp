// The Gaussian exp(h'x - x'Px / 2) restricted to C x = 0, from which the sampler draws a block's effects (Rue
// and Held 2005, chapter 2). P is sparse but for a few dense rows and columns, its border, such as the fixed
// effects'.
//
// Lagrange multipliers join the matrix as nodes with negative pivots, so one sparse factor L S L' of
// [P C'; C 0] gives the mean, the normalising constant and exact draws, however many constraints there are.
// Where P's sparse part is singular, an anchor ties a value x_e to a new one, t | x ~ N(x_e, 1), which
// changes no marginal. A vector holds, in this order: sparse values, multipliers, anchors' t, border.
//
// With ScreenedFields it is a nearby Gaussian in place of that one, and add_missed() gives the difference.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "gibbous/core/random.hpp"
#include "gibbous/linalg/entry.hpp"
#include "linalg/sparse_cholesky.hpp"

namespace gibbous {

/// What all such Gaussians of one pattern share. The caller numbers its values sparse first, border last.
class GaussianPattern {
 public:
  /// `entries` covers P's sparse part. `n_copies` is positive only for the pattern of a Separation.
  GaussianPattern(int n_sparse, int n_border, std::vector<Entry> entries,
                  const std::vector<Constraint>& constraints, const std::vector<int>& anchors,
                  const Workers& workers, const ScreenedFields& fields = {}, int n_copies = 0);

  /// The length of vectors: the values, and the multipliers and anchors.
  int size() const { return n_nodes() + n_border_; }
  int n_nodes() const { return cholesky_.size(); }
  int n_border() const { return n_border_; }
  /// Whether its Gaussians leave something out, which add_missed() gives.
  bool screened() const { return cholesky_.n_screened() > 0 || separated_; }
  /// Where a value lies in a vector. The border is its tail.
  int position(int value) const {
    return value < n_sparse_ ? cholesky_.position(value) : n_nodes() + value - n_sparse_;
  }

  /// A system is an array that starts with the dense part: row-major, with a row for each position and,
  /// in each row, P's entries against the border and then h. Of the border's own rows, only entries at or
  /// right of the diagonal count. The sparse part follows.
  int stride() const { return stride_; }
  std::int64_t dense_size() const { return std::int64_t{n_nodes() + stride_} * stride_; }
  std::int64_t system_size() const { return dense_size() + cholesky_.n_values(); }
  /// Where an entry of P lies in a system.
  std::int64_t slot(Entry entry) const;

  /// Rough processor cycles for factorize() and for colour().
  double factor_work() const;
  double solve_work() const;

 private:
  friend class ConstrainedGaussian;
  struct Fixed {
    std::int64_t slot;
    double value;
  };
  struct RowEntry {
    std::int64_t slot;
    int column;
  };
  /// A multiplier's row of L, by the sign of its columns' pivots.
  struct MultiplierRow {
    std::vector<RowEntry> positive, negative;
    RowEntry diagonal;
  };

  void list_multiplier_rows();
  bool is_multiplier(int position) const {
    return position >= n_sparse_ && position < n_sparse_ + n_constraints_;
  }

  int n_sparse_, n_border_, n_constraints_, stride_;
  bool separated_;
  SparseCholesky cholesky_;
  std::vector<Entry> anchors_;              // the positions of each anchor and of its value
  std::vector<Fixed> fixed_;                // what the constraints and anchors add to a system
  std::vector<MultiplierRow> multipliers_;  // in the order of elimination
  double n_multiplier_entries_ = 0;
};

/// One such Gaussian. x = colour(z) has its law when z is standard normal.
class ConstrainedGaussian {
 public:
  explicit ConstrainedGaussian(const GaussianPattern& pattern);
  virtual ~ConstrainedGaussian() = default;

  /// Fill this with P and h, then call factorize().
  Eigen::VectorXd& system() { return system_; }
  /// Returns the log of the integral over x up to a constant; NaN unless P is positive definite on C x = 0.
  /// A screened factor can also fail unless `cautious`, which makes it a poorer match.
  virtual double factorize(const Workers& workers, bool cautious = false);

  /// Returns the true exponent at x minus this Gaussian's, and adds its gradient; zero unless screened.
  virtual double add_missed(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const;

  /// Roughly the largest share by which this Gaussian's precision is wrong in any direction.
  virtual double largest_error(Rng& rng) const;

  /// The multipliers' entries of `z` are ignored.
  virtual void colour(const Eigen::VectorXd& z, Eigen::VectorXd& x) const;
  /// Turns a gradient with respect to x, zero at multipliers and anchors, into one with respect to z.
  virtual void pull_back(Eigen::VectorXd& gradient) const;
  /// Draws z given colour(z) = x: whatever x leaves open comes from its conditional law, or is put at its
  /// mean if `rng` is null.
  virtual void whiten(const Eigen::VectorXd& x, Rng* rng, Eigen::VectorXd& z) const;

 protected:
  const GaussianPattern& pattern() const { return *pattern_; }
  /// out += R B, where a subclass has filled the system with P + R. B has a row of `stride` for each node.
  virtual void add_other_surplus(const double* /*b*/, int /*stride*/, double* /*out*/) const {}

 private:
  const double* factor() const { return system_.data() + pattern_->dense_size(); }
  const double* corner_rows() const {
    return system_.data() + std::int64_t{pattern_->n_nodes()} * pattern_->stride_;
  }
  double corner(int row, int column) const {
    return corner_rows()[std::int64_t{column} * pattern_->stride_ + row];
  }
  template <class Kernel>
  void for_each_sign(Kernel kernel) const;
  void correct_border();
  void add_border_part(const double* border, double scale, double* nodes) const;
  void measure_constrained_directions(double* z) const;
  void add_constrained_directions(double* z) const;

  const GaussianPattern* pattern_;
  Eigen::VectorXd system_;
  Eigen::MatrixXd border_surplus_;  // in its lower triangle, with h as the last row
  mutable Eigen::VectorXd row_;     // scratch of one stride
};

}  // namespace gibbous
