// A Gaussian term of a mixed model: latent values x ~ N(0, Q(hyper)^-1) given C x = 0, which add A x to the
// linear predictor. Most are a FieldTerm; for a new field, see fields/field.hpp.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gibbous/core/prior.hpp"
#include "gibbous/linalg/entry.hpp"
#include "gibbous/linalg/kronecker.hpp"
#include "gibbous/mixed/allocation.hpp"

namespace gibbous {

/// Row i of the data gets weight[i] * x[index[i]]. An empty `weight` means ones.
struct IndexedColumn {
  std::vector<int> index;
  std::vector<double> weight;
};

/// Everything about a term that does not depend on its hyperparameters.
/// x is `n_sparse` values that rows reach by index, then one value for each column of `border`.
struct TermStructure {
  Eigen::Index n_rows = 0;
  int n_sparse = 0;
  std::vector<IndexedColumn> indexed;  ///< no two columns give one row the same index
  Eigen::MatrixXd border;              ///< dense columns, n_rows by few
  Eigen::VectorXd offset;              ///< a fixed addition to the predictor (from a prior mean), or empty

  /// The entries of Q; repeated ones add up.
  std::vector<Entry> pattern;
  /// Linearly independent even when cut down to the sparse values. Q is positive definite where they hold.
  std::vector<Constraint> constraints;
  /// Sparse values that, if pinned, make the sparse part of Q positive definite: one in each connected
  /// component of an intrinsic field, or two for a second-order walk.
  std::vector<int> anchors;
  /// If given, it covers all the sparse values, and there are no constraints.
  Screening screening;
  /// If given, it describes all of Q and the constraints, and there is no border. A term that is taken apart
  /// gets a block of its own.
  std::shared_ptr<const Kronecker> kronecker;

  std::vector<Hyperparameter> hyperparameters;
  /// If given, Q is a matrix of this rank over the square of the first hyperparameter, on which that matrix
  /// does not depend. A change of that scale alone then needs no call of precision().
  std::optional<int> scaled_rank;

  int size() const { return n_sparse + static_cast<int>(border.cols()); }
};

/// Terms are immutable, and chains on several threads share them.
/// `hyper` always holds natural-scale values, in the order of structure().hyperparameters.
class Term {
 public:
  virtual ~Term() = default;

  const std::string& name() const { return name_; }
  const TermStructure& structure() const { return structure_; }

  /// Writes Q's entries in the order of the pattern. Returns the log determinant of Q on the subspace that
  /// the constraints leave, up to a constant; anything but a finite number rejects `hyper`.
  virtual double precision(std::span<const double> hyper, std::span<double> entries) const = 0;
  /// Roughly the multiply-adds in one call of precision(), by which warm-up weighs the moves.
  virtual double precision_work() const { return static_cast<double>(structure_.pattern.size()); }

  /// A draw reports these summaries and then n_effects() effects. By default: the hyperparameters, then x.
  virtual std::vector<std::string> summary_names() const;
  virtual int n_effects() const { return structure_.size(); }
  virtual void report(std::span<const double> hyper, std::span<const double> x, std::span<double> summaries,
                      std::span<double> effects) const;
  /// The hyperparameters behind a draw's summaries. By default they are the first of those.
  virtual std::vector<double> hyperparameters_of(std::span<const double> summaries) const {
    return {summaries.begin(),
            summaries.begin() + std::min(summaries.size(), structure_.hyperparameters.size())};
  }

  /// Whether these are fixed effects, whose dense part is drawn together with every block of other terms.
  virtual bool is_fixed() const { return false; }

  /// Terms that are independent a priori, and whose values and hyperparameters, in turn, are this one's. The
  /// sampler may draw them in different blocks.
  virtual std::vector<const Term*> parts() const { return {this}; }

  /// A term whose units fall into clusters returns one chain's allocation; see allocation.hpp.
  virtual std::unique_ptr<Allocation> make_allocation(Rng& /*rng*/) const { return nullptr; }
  virtual bool has_allocation() const { return false; }

 protected:
  explicit Term(std::string name) : name_(std::move(name)) {}

  TermStructure structure_;  ///< filled in by the subclass's constructor

 private:
  std::string name_;
};

}  // namespace gibbous
