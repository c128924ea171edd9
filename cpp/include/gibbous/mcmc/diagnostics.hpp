// Summaries and convergence diagnostics of draws (Vehtari, Gelman, Simpson, Carpenter and Buerkner 2021).
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "gibbous/core/workers.hpp"

namespace gibbous {

/// Refers to draws without copying them: a column for each quantity, and rows chain after chain.
struct DrawsView {
  const double* data;
  Eigen::Index n_rows, n_columns, row_stride, column_stride;

  DrawsView(const double* first, Eigen::Index rows, Eigen::Index columns, Eigen::Index between_rows,
            Eigen::Index between_columns)
      : data(first),
        n_rows(rows),
        n_columns(columns),
        row_stride(between_rows),
        column_stride(between_columns) {}

  /// From a matrix of either storage order, or a block of one.
  template <class Derived>
  DrawsView(const Eigen::DenseBase<Derived>& draws)
      : DrawsView(draws.derived().data(), draws.rows(), draws.cols(), draws.derived().rowStride(),
                  draws.derived().colStride()) {}

  const double& operator()(Eigen::Index row, Eigen::Index column) const {
    return data[row * row_stride + column * column_stride];
  }
};

struct Summaries {
  Eigen::VectorXd mean, sd;   ///< sd has the n - 1 divisor
  Eigen::MatrixXd quantiles;  ///< a row for each probability, interpolated linearly
};

/// A column that holds a NaN gets NaN throughout.
Summaries summarise(const DrawsView& draws, std::span<const double> probabilities, Workers& workers);
Summaries summarise(const DrawsView& draws, const std::vector<double>& probabilities = {0.025, 0.5, 0.975});

/// All three are NaN if the column is constant or not finite, or if chains have fewer than four draws.
struct Convergence {
  Eigen::Index column;
  double rhat;      ///< the larger of the rank-normalised and the folded split R-hat; one chain is enough
  double ess_bulk;  ///< of the rank-normalised draws
  double ess_tail;  ///< the smaller of those of the 5% and 95% quantiles
};

/// The diagnostics of each column.
std::vector<Convergence> diagnose(const DrawsView& draws, int n_chains, Workers& workers);
std::vector<Convergence> diagnose(const DrawsView& draws, int n_chains);

/// The ESS of each column's mean: its sd over the root of this is the mean's Monte Carlo standard error.
Eigen::VectorXd ess_of_means(const DrawsView& draws, int n_chains, Workers& workers);

enum class Scrutiny {
  screened,  ///< for thousands of effects
  in_full,   ///< for what will be reported: every column is diagnosed, and the ESS limit does not give way
};

/// The columns that should not be trusted, worst first; empty if there is no sign of trouble. One pass
/// screens all columns, and up to 32 of the most suspicious are diagnosed in full. A column fails if its ESS
/// is under 100 a chain (400 at most), if its R-hat is above 1.01, or if it is not finite. Both limits give
/// way by what chance explains among so many columns. With under four draws a chain, the first column fails.
std::vector<Convergence> find_unconverged(const DrawsView& draws, int n_chains, Workers& workers,
                                          Scrutiny scrutiny = Scrutiny::screened);
std::vector<Convergence> find_unconverged(const DrawsView& draws, int n_chains,
                                          Scrutiny scrutiny = Scrutiny::screened);

}  // namespace gibbous
