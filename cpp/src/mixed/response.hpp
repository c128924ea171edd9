#pragma once

#include <Eigen/Core>
#include <vector>

#include "gibbous/core/random.hpp"
#include "gibbous/mixed/model.hpp"
#include "likelihoods/likelihood_kernels.hpp"
#include "mixed/plan/cells.hpp"

namespace gibbous {

/// The family, and what it observes in each cell. `size` is the negative binomial's r, and 1 otherwise.
class Response {
 public:
  Response(const MixedModel& model, const Cells& cells);

  Family family() const { return family_; }
  /// Each cell's offset, with the terms' prior means.
  const Eigen::VectorXd& offset() const { return offset_; }

  /// All cells; slice() narrows them to a chunk.
  CellCounts counts(double size) const;
  /// The part of the log likelihood that depends on `size` but not on the predictor.
  double log_normaliser(double size) const;
  /// A predictor near each cell's data, from which to look for the mode.
  Eigen::VectorXd empirical_predictor() const;
  /// Rough processor cycles to draw every cell's weight.
  double polya_gamma_work() const;

 private:
  /// `n_rows` rows have a count of at least `to`; the next smaller count in the data is `from`.
  struct Rung {
    double from, to, n_rows;
  };

  Family family_;
  Eigen::VectorXd y_, trials_, offset_;
  std::vector<Rung> ladder_;
};

inline CellCounts slice(CellCounts cells, int begin, int n) {
  cells.y += begin;
  cells.trials += begin;
  cells.n = n;
  return cells;
}

/// Draws the Polya-Gamma weights of at most a chunk of cells. Given them, a cell's log likelihood is
/// linear * eta - weight * eta^2 / 2 (Polson, Scott and Windle 2013).
void draw_weights(const CellCounts& cells, const double* eta, VectorRng& rng, double* weight, double* linear);

}  // namespace gibbous
