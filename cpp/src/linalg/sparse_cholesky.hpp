// Cholesky factors of sparse symmetric matrices. All that depends on the pattern alone is planned once, so a
// sampler can factor the same pattern thousands of times. Adjacent columns with the same rows are stored
// together as a supernode, on which dense vector kernels run (Ng and Peyton 1993).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gibbous/core/workers.hpp"
#include "gibbous/linalg/entry.hpp"
#include "linalg/bundles.hpp"
#include "linalg/cholesky_kernels.hpp"
#include "linalg/screened_columns.hpp"
#include "linalg/screened_kernels.hpp"

namespace gibbous {

/// The plan for factoring symmetric matrices of one pattern as L S L', with S a diagonal of signs. It is
/// immutable; a factor is an array of n_values() that the caller owns. Vectors are indexed by position().
///
/// To factor, zero the array, add each entry of one triangle at its slot(), and call factorize().
///
/// With ScreenedFields the factor is a modified incomplete one: it is exact for the matrix
/// plus a sparse surplus R, which cancels each dropped entry and, unless `cautious`, maps constants to zero.
class SparseCholesky {
 public:
  /// The last `n_last` nodes are anchors, and the `n_negative` before them multipliers; see NodeCounts. Each
  /// of the three kinds keeps its range of positions, although elimination goes back and forth among them.
  /// If `bundled`, and nothing is screened, the first columns go into Bundles where they can.
  SparseCholesky(int size, std::span<const Entry> entries, int n_negative = 0, int n_last = 0,
                 const Workers& workers = Workers(), const ScreenedFields& fields = {}, int n_copies = 1,
                 bool bundled = false);
  SparseCholesky(SparseCholesky&&) = default;

  int size() const { return static_cast<int>(position_.size()); }
  int position(int node) const { return position_[node]; }
  std::int64_t n_values() const { return n_values_; }
  /// Where an entry of the pattern, or of the diagonal, is stored.
  std::int64_t slot(Entry entry) const;
  /// The columns are those of the bundles, and then those of the supernodes.
  const Bundles& bundles() const { return bundles_; }
  std::span<const Supernode> supernodes() const { return supernodes_; }
  /// The surplus is zero beyond this many positions.
  int n_screened() const { return n_screened_; }
  /// Rough processor cycles for factorize() and for one triangular solve.
  double factor_work() const { return factor_work_; }
  double solve_work() const { return solve_work_; }

  /// Returns log |det|, or NaN if a pivot has the wrong sign. A `cautious` surplus is larger, but
  /// positive semidefinite, so that it cannot be the cause.
  double factorize(double* factor, const Workers& workers = Workers(), bool cautious = false) const;
  /// x <- L^-1 x, L^-T x and L' x.
  void forward(const double* factor, double* x) const;
  void backward(const double* factor, double* x) const;
  void multiply_transposed(const double* factor, double* x) const;
  /// B <- L^-1 B and L^-T B, for a row-major B whose `stride` is one of row_stride(). The second needs
  /// a plan that is not bundled.
  void forward_many(const double* factor, double* b, int stride) const;
  void backward_many(const double* factor, double* b, int stride) const;
  /// out += R x, which returns x'R x, and out += R B.
  double add_surplus(const double* factor, const double* x, double* out) const;
  void add_surplus_many(const double* factor, const double* b, int stride, double* out) const;

 private:
  void group_columns(const Elimination& plan, const std::vector<int>& kinds);
  void sort_positions_by_kind(NodeCounts nodes, const std::vector<int>& kinds);
  void find_rows(std::span<const Entry> entries);
  void plan_updates();
  void plan_screened_updates();
  void count_work();
  /// The row and the column are steps.
  std::int64_t slot_at(int row, int column) const;
  Dropped dropped() const;

  std::vector<int> position_;      // by node
  std::vector<int> step_;          // by position: when it is eliminated
  std::vector<int> supernode_of_;  // by step
  Bundles bundles_;
  std::vector<Supernode> supernodes_;
  std::vector<int> rows_, places_;  // what the supernodes and updates point into
  std::vector<Update> updates_;
  std::vector<std::size_t> batch_ends_;     // supernodes between two checks for cancellation
  int n_screened_ = 0, first_twinned_ = 0;  // positions; ScreenedFields defines twins
  int n_screened_supernodes_ = 0;
  Adjacency dropped_{{0}, {}};
  std::vector<int> screened_targets_;
  std::int64_t n_values_ = 0, first_dropped_ = 0;
  std::size_t scratch_size_ = 0;
  double factor_work_ = 0, solve_work_ = 0;
};

}  // namespace gibbous
