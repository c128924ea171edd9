// A block is a set of terms whose values are drawn together, through one sparse factor. This is all that can
// be worked out for it from the design alone.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "gibbous/mixed/term.hpp"
#include "linalg/separated_gaussian.hpp"
#include "linalg/slots.hpp"
#include "mixed/plan/cells.hpp"
#include "mixed/plan/cost.hpp"

namespace gibbous {

/// A term, and where it starts in the model's lists of hyperparameters and latent values.
struct PlacedTerm {
  const Term* term;
  int first_hyper, first_latent;
  int predictor;
  double unit;  ///< the sampler works on its values over this
  /// If not empty, the means of its dense columns, which the sampler takes off them; see
  /// Traits::cuts_at_means.
  Eigen::VectorXd means = {};
  bool separated = false;  ///< by its Kronecker

  const TermStructure& structure() const { return term->structure(); }
};

/// How cells reach a block's sparse values.
struct SparseDesign {
  struct Column : IndexedColumn {
    int source;
  };
  /// The columns of A: predictor `source` of cell i gets weight[i] times the value at position index[i].
  std::vector<Column> columns;
  /// The products of two columns: cell i adds weight[i] times its own weight number `source` to entry
  /// index[i] of A'WA's sparse part. Entries are numbered by position along the diagonal, and then in no
  /// special order.
  std::vector<Column> products;
};

/// Neighbouring dense columns that belong to one predictor.
struct BorderRun {
  int first, count, predictor;
};

struct Block {
  static constexpr int kMostShards = 32;

  struct Member : PlacedTerm {
    std::vector<int> positions;  ///< of its values
    Slots slots;                 ///< of its precision's entries, in a system
  };

  /// Terms that are in every block must come first, so that they lead the border in each. If `may_screen`,
  /// terms with a Screening get an incomplete factor. Throws FactorTooLarge.
  Block(const std::vector<PlacedTerm>& terms, const Cells& cells, const Likelihood::Traits& traits,
        bool may_screen, const Workers& workers);

  /// The sums over cells: a system's dense part, and the entries of SparseDesign::products.
  std::int64_t gram_size() const { return pattern.dense_size() + n_gram_entries; }
  const double* border_column(Chunk chunk, int column) const {
    return border_by_chunk.data() + std::int64_t{chunk.begin} * pattern.n_border() +
           std::int64_t{column} * chunk.n;
  }

  std::vector<Member> members;
  SparseDesign sparse;
  Slots gram_slots;  ///< of the entries of SparseDesign::products, in a system
  /// For a separated term, which is the last. It has no slots, and nor has the Gram.
  std::optional<Separation> separation;
  std::int64_t n_gram_entries = 0;
  GaussianPattern pattern;
  Eigen::VectorXd border_by_chunk;     ///< chunk after chunk, each column-major
  std::vector<BorderRun> border_runs;  ///< at least one for each predictor, even if that is empty
  std::vector<int> hypers;             ///< its terms' places in the model's hyperparameters
  int n_cells, n_predictors, n_shards;
  Cost cost;

 private:
  GaussianPattern lay_out(const std::vector<PlacedTerm>& terms, const Cells& cells, bool separable,
                          bool may_screen, const Workers& workers);
  GaussianPattern lay_out_separated(const Kronecker& product, std::vector<Entry> gram_entries, int n_border,
                                    const Workers& workers);
  void copy_border(const Cells& cells);
};

}  // namespace gibbous
