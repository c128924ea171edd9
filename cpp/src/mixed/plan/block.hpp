#pragma once

#include <Eigen/Core>
#include <vector>

#include "gibbous/mixed/term.hpp"
#include "linalg/constrained_gaussian.hpp"
#include "mixed/plan/cells.hpp"

namespace gibbous {

/// A term, and where it starts in the model's lists of hyperparameters and latent values.
struct PlacedTerm {
  const Term* term;
  int first_hyper, first_latent;
  std::size_t n_summaries;

  const TermStructure& structure() const { return term->structure(); }
};

/// How cells reach a block's sparse values.
struct SparseDesign {
  /// The columns of A: cell i gets weight[i] times the value at position index[i].
  std::vector<IndexedColumn> columns;
  /// The products of two columns: cell i adds weight[i] times its own weight to entry index[i] of A'WA's
  /// sparse part. Entries are numbered by position along the diagonal, and then in no special order.
  std::vector<IndexedColumn> products;
};

/// Terms that are drawn jointly, with all that is worked out once for them and shared by the chains.
struct Block {
  static constexpr int kMostShards = 32;

  struct Member : PlacedTerm {
    std::vector<int> positions;       ///< of its values
    std::vector<std::int64_t> slots;  ///< of its precision's entries, in a system
  };

  /// Terms without sparse values must come first, so that they lead the border in every block. If
  /// `may_screen`, terms with a Screening get an incomplete factor. Throws FactorTooLarge.
  Block(const std::vector<PlacedTerm>& terms, const Cells& cells, bool may_screen, const Workers& workers);

  /// The sums over cells: a system's dense part, the entries of SparseDesign::products, and a constant.
  std::int64_t gram_size() const { return pattern.dense_size() + std::ssize(gram_slots) + 1; }

  /// Rough processor cycles to sum the Gram, to evaluate the likelihood, and to assemble and factor a system.
  double gram_work() const;
  double likelihood_work() const;
  double factor_work() const;

  std::vector<Member> members;
  SparseDesign sparse;
  std::vector<std::int64_t> gram_slots;  ///< of the entries of SparseDesign::products, in a system
  GaussianPattern pattern;
  Eigen::VectorXd border_by_row;    ///< row-major, with the pattern's stride
  Eigen::VectorXd border_by_chunk;  ///< chunk after chunk, each column-major
  int n_cells, n_shards;

 private:
  GaussianPattern lay_out(const std::vector<PlacedTerm>& terms, const Cells& cells, bool may_screen,
                          const Workers& workers);
  void copy_border(const Cells& cells);
};

}  // namespace gibbous
