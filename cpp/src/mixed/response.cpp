#include "mixed/response.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "likelihoods/scratch.hpp"
#include "likelihoods/wrappers/weights.hpp"

namespace gibbous {
namespace {

using Weighed = std::array<double, 4>;  // y, upper, trials and weight

RowColumns distinct_rows(std::vector<Weighed> rows, const Observations& observations) {
  std::ranges::sort(rows);
  Eigen::Index n = 0;
  for (const Weighed& row : rows) {
    if (n > 0 && std::equal(row.begin(), row.end() - 1, rows[n - 1].begin())) {
      rows[n - 1][3] += row[3];
    } else {
      rows[n++] = row;
    }
  }
  RowColumns columns(padded(n), observations);
  for (Eigen::Index i = 0; i < n; ++i) {
    columns.y[i] = rows[i][0], columns.trials[i] = rows[i][2], columns.weight[i] = rows[i][3];
    if (columns.upper.size() > 0) columns.upper[i] = rows[i][1];
  }
  return columns;
}

Eigen::VectorXd cell_offsets(const MixedModel& model, const Plan& plan) {
  const Eigen::Index n = plan.cells.size();
  Eigen::VectorXd offsets(model.n_predictors() * n);
  for (int k = 0; k < model.n_predictors(); ++k) {
    const Predictor& predictor = model.predictor(k);
    auto own = offsets.segment(k * n, n);
    own.setZero();
    if (predictor.offset.size() > 0) own = predictor.offset(plan.cells.row_of_cell);
    for (const auto& term : predictor.terms) {
      if (term->structure().offset.size() > 0) own += term->structure().offset(plan.cells.row_of_cell);
    }
    own = own.array().isFinite().select(own, 0);
    if (k == 0) own /= plan.unit;
    if (k == plan.traits.log_scale_predictor) own.array() -= std::log(plan.unit);
  }
  return offsets;
}

}  // namespace

Response::Response(const MixedModel& model, const Plan& plan)
    : plan_(&plan),
      weighted_(weighted(model.family)),
      likelihood_(plan.traits.sums_rows || plan.traits.has_units ? model.family : weighted_),
      cells_(plan.cells.size(), model),
      distinct_(0, model),
      offset_(cell_offsets(model, plan)) {
  const Cells& cells = plan.cells;
  std::vector<Weighed> rows;
  for (int row = 0; row < model.y.size(); ++row) {
    if (model.offset.size() > 0 && std::isinf(model.offset[row])) continue;
    const int cell = cells.cell_of_row[row];
    const double y = cells_.y[cell], trials = cells_.trials[cell], weight = cells_.weight[cell];
    cells_.y[cell] = cells_.trials[cell] = cells_.weight[cell] = 0;
    cells_.set(cell, model, row, cells.row_after(cell));
    cells_.y[cell] /= plan.unit;
    if (cells_.upper.size() > 0) cells_.upper[cell] /= plan.unit;

    const Batch own = cells_.batch(cell, 1, nullptr, nullptr);
    if (plan.own.size() > 0 && *own.weight > 0)
      rows.push_back({*own.y, *own.upper, *own.trials, *own.weight});
    n_outcomes_ += plan.traits.has_trials ? *own.trials : 1;
    if (plan.traits.sums_rows) {
      cells_.y[cell] = y + *own.weight * *own.y;
      cells_.trials[cell] = trials + *own.weight * *own.trials;
    }
    cells_.weight[cell] += weight;
  }
  distinct_ = distinct_rows(std::move(rows), model);
  if (plan.traits.has_trials)
    n_single_trials_ = (cells_.trials.array() == 1 || cells_.trials.array() == 0).count();
}

double Response::log_normaliser(const double* const* parameters) const {
  double total = 0;
  for (int begin = 0; begin < n_distinct(); begin += Batch::kMostRows) {
    const int n = std::min(Batch::kMostRows, n_distinct() - begin);
    Column values;
    std::fill_n(values, n, 0.);
    weighted_->add_normaliser(distinct_.batch(begin, n, nullptr, parameters), values);
    total = std::accumulate(values, values + n, total);
  }
  return total;
}

Eigen::VectorXd Response::guess() const {
  Eigen::VectorXd eta = Eigen::VectorXd::Zero(offset_.size());
  Workers one_thread;
  for_each_chunk(plan_->cells, 1, one_thread, [&](Chunk chunk) {
    likelihood_->guess(batch(chunk, nullptr, nullptr), ChunkOf(eta, plan_->cells.size(), chunk));
  });
  return eta;
}

}  // namespace gibbous
