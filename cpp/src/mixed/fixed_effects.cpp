#include "gibbous/mixed/fixed_effects.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "mixed/column_runs.hpp"

namespace gibbous {
namespace {

void write_precisions(const Eigen::VectorXd& sd, std::span<double> entries) {
  for (Eigen::Index k = 0; k < sd.size(); ++k) entries[k] = 1 / (sd[k] * sd[k]);
}

void set_diagonal_pattern(TermStructure& structure) {
  for (int k = 0; k < structure.size(); ++k) structure.pattern.push_back({k, k});
}

/// Independent values with known standard deviations: one indexed column of them, or a border.
class Part : public Term {
 public:
  Part(std::string name, std::vector<IndexedColumn> indexed, Eigen::MatrixXd border, Eigen::VectorXd sd)
      : Term(std::move(name)), sd_(std::move(sd)) {
    structure_.n_rows = border.rows();
    structure_.n_sparse = static_cast<int>(sd_.size() - border.cols());
    structure_.indexed = std::move(indexed);
    structure_.border = std::move(border);
    set_diagonal_pattern(structure_);
  }

  double precision(std::span<const double>, std::span<double> entries) const override {
    write_precisions(sd_, entries);
    return 0;
  }

 private:
  Eigen::VectorXd sd_;
};

SparseMatrix pick_columns(const SparseMatrix& matrix, const std::vector<int>& columns) {
  SparseMatrix picked(matrix.rows(), std::ssize(columns));
  for (int k = 0; k < picked.cols(); ++k) {
    picked.startVec(k);
    for (SparseMatrix::InnerIterator entry(matrix, columns[k]); entry; ++entry)
      picked.insertBack(entry.row(), k) = entry.value();
  }
  picked.finalize();
  return picked;
}

/// The prior's values that reach few rows, and so may belong to a sparse factor.
std::vector<int> values_with_few_rows(const SparseMatrix& X, const SparseMatrix& mixing) {
  std::vector<int> values;
  for (int k = 0; k < mixing.cols(); ++k) {
    Eigen::Index reached = 0;
    for (SparseMatrix::InnerIterator entry(mixing, k); entry; ++entry)
      reached += X.col(entry.row()).nonZeros();
    if (reached < X.rows()) values.push_back(k);
  }
  return values;
}

/// A row that no column of the run reaches gets the first value, with a weight of zero.
IndexedColumn as_indexed(const SparseMatrix& design, const ColumnRun& run) {
  IndexedColumn column{std::vector<int>(design.rows()), std::vector<double>(design.rows())};
  for (int k = 0; k < run.count; ++k) {
    for (SparseMatrix::InnerIterator entry(design, run.first + k); entry; ++entry) {
      column.index[entry.row()] = k;
      column.weight[entry.row()] = entry.value();
    }
  }
  if (std::ranges::all_of(column.weight, [](double weight) { return weight == 1; })) column.weight.clear();
  return column;
}

}  // namespace

FixedEffects::FixedEffects(std::string name, const Eigen::MatrixXd& X, const GivenPriors& priors)
    : Term(std::move(name)) {
  require(X.allFinite(), this->name(), ": X has a value that is not finite");
  const SparseMatrix sparse = X.sparseView();
  lay_out(sparse, default_coefficient_prior(sparse, priors));
}

FixedEffects::FixedEffects(std::string name, const SparseMatrix& X, const CoefficientPrior& prior)
    : Term(std::move(name)) {
  check_design(X);
  lay_out(X, prior);
}

void FixedEffects::lay_out(const SparseMatrix& X, const CoefficientPrior& prior) {
  const auto& [mean, mixing, sd, level] = prior;
  require(mean.size() == X.cols() && mixing.rows() == X.cols() && mixing.cols() == sd.size(), name(),
          ": the sizes of its prior do not match X");
  require(mean.allFinite() && sd.allFinite() && (sd.array() > 0).all(), name(),
          ": a normal prior needs a finite mean and a positive, finite sd");
  structure_.n_rows = X.rows();
  if (!mean.isZero(0)) structure_.offset = combine_columns(X, mean);

  const std::vector<int> narrow = values_with_few_rows(X, mixing);
  const SparseMatrix design = X * pick_columns(mixing, narrow);
  std::vector<int> order;
  std::vector<bool> is_sparse(sd.size());
  for (const ColumnRun& run : column_runs(design)) {
    if (!run.is_long()) continue;
    const std::vector<int> values(narrow.begin() + run.first, narrow.begin() + run.first + run.count);
    IndexedColumn column = as_indexed(design, run);
    parts_.push_back(
        std::make_shared<Part>(name(), std::vector{column}, Eigen::MatrixXd(X.rows(), 0), sd(values)));
    for (int& index : column.index) index += structure_.n_sparse;
    structure_.indexed.push_back(std::move(column));
    structure_.n_sparse += run.count;
    for (const int k : values) order.push_back(k), is_sparse[k] = true;
  }

  const Eigen::Index n_dense = sd.size() - structure_.n_sparse;
  require(n_dense <= kMostDenseColumns, name(), " has ", n_dense,
          " columns besides the dummies of large factors; the limit is ", kMostDenseColumns);
  structure_.border.resize(X.rows(), n_dense);
  for (int k = 0, column = 0; k < sd.size(); ++k) {
    if (is_sparse[k]) continue;
    structure_.border.col(column++) = combine_columns(X, mixing.col(k));
    order.push_back(k);
  }
  set_diagonal_pattern(structure_);
  prior_ = {mean, pick_columns(mixing, order), sd(order)};
  if (!parts_.empty() && n_dense > 0) {
    parts_.push_back(std::make_shared<Part>(name(), std::vector<IndexedColumn>{}, structure_.border,
                                            prior_.sd.tail(n_dense)));
  }
}

std::vector<const Term*> FixedEffects::parts() const {
  std::vector<const Term*> parts;
  for (const auto& part : parts_) parts.push_back(part.get());
  return parts.empty() ? Term::parts() : parts;
}

double FixedEffects::precision(std::span<const double>, std::span<double> entries) const {
  write_precisions(prior_.sd, entries);
  return 0;
}

void FixedEffects::report(std::span<const double>, std::span<const double> x, std::span<double>,
                          std::span<double> effects) const {
  Eigen::Map<Eigen::VectorXd> coefficients(effects.data(), prior_.mean.size());
  coefficients = prior_.mean;
  coefficients.noalias() += prior_.mixing * Eigen::Map<const Eigen::VectorXd>(x.data(), prior_.sd.size());
}

}  // namespace gibbous
