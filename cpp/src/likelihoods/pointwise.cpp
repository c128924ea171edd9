#include "gibbous/likelihoods/pointwise.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "likelihoods/row_columns.hpp"
#include "likelihoods/scratch.hpp"

namespace gibbous {
namespace {

constexpr Eigen::Index kMostRows = 1'000'000'000;
constexpr double kNoExposure = -1e4;  // stands in for a predictor of minus infinity, so that 0 times it is 0

void check_columns(const Likelihood::Traits& traits, const Observations& data) {
  const Eigen::Index n = data.y.size();
  require(n >= 1 && n <= kMostRows, "y must have between 1 and 1e9 rows, not ", n);
  const auto check = [&](const char* name, Eigen::Index size, bool allowed) {
    require(size == 0 || allowed, "this family takes no ", name);
    require(size == 0 || size == n, name, " has ", size, " rows, but y has ", n);
  };
  check("trials", data.trials.size(), traits.has_trials);
  check("upper", data.upper.size(), traits.has_ranges);
  check("weights", data.weights.size(), !traits.has_units);
  check("units", std::ssize(data.units), traits.has_units);
}

std::optional<Fault> fault_in_row(const Likelihood& likelihood, const Observations& data,
                                  const Eigen::VectorXd& offset, Eigen::Index row) {
  const double y = data.y[row], upper = data.upper.size() > 0 ? data.upper[row] : y;
  if (offset.size() > 0 && !std::isfinite(offset[row])) {
    const Likelihood::Traits& traits = likelihood.traits();
    if (traits.support != Likelihood::Support::counts || traits.has_units)
      return Fault{"offset", "be finite and not missing"};
    if (!(offset[row] < 0)) return Fault{"offset", "be finite (or -inf, for no exposure) and not missing"};
    if (y > 0) return Fault{"y", "be 0 where the exposure is 0 ({offset} is -inf)"};
  }
  if (std::isnan(y)) {
    if (!std::isnan(upper))
      return Fault{"y", "not be missing where {upper} is given; write 0 or -inf for no lower end"};
    return std::nullopt;
  }
  if (data.weights.size() > 0 && !(data.weights[row] >= 0 && data.weights[row] <= 1e12))
    return Fault{"weights", "lie between 0 and 1e12"};
  auto found = likelihood.fault(y, upper, data.trials.size() > 0 ? data.trials[row] : 1);
  if (found && data.trials.size() == 0 && found->rule == "not exceed {trials}")
    found->rule = "be 0 or 1 when {trials} is not given";
  return found;
}

void compute(Pointwise what, const Likelihood& likelihood, const Batch& batch, bool one_row, Rng& rng,
             double* out) {
  Column other;
  if (what == Pointwise::mean) return likelihood.mean(batch, out);
  if (what == Pointwise::simulation) return likelihood.simulate(batch, rng, out);
  if (what == Pointwise::at_most) return likelihood.tails(batch, out, other);

  Columns<> slopes;
  likelihood.evaluate(batch, out, slopes);
  if (one_row && likelihood.traits().parameters.empty()) {
    Batch few = batch;
    few.n = kMaxLanes;
    std::fill_n(other, few.n, 0.);
    likelihood.add_normaliser(few, other);
    for (int i = 0; i < batch.n; ++i) out[i] += other[0];
  } else {
    likelihood.add_normaliser(batch, out);
  }
  for (int i = 0; i < batch.n; ++i) out[i] = batch.weight[i] > 0 ? batch.weight[i] * out[i] : 0;
}

}  // namespace

std::optional<RowFault> find_fault(const Likelihood& likelihood, const Observations& observations,
                                   const Eigen::VectorXd& offset) {
  check_columns(likelihood.traits(), observations);
  require(offset.size() == 0 || offset.size() == observations.y.size(), "offset has ", offset.size(),
          " rows, but y has ", observations.y.size());
  std::optional<RowFault> first;
  for (Eigen::Index row = 0; row < observations.y.size(); ++row) {
    const auto found = fault_in_row(likelihood, observations, offset, row);
    if (found && !first) first = {*found, {}};
    if (found && found->rule == first->fault.rule && found->column == first->fault.column)
      first->rows.push_back(row);
  }
  return first;
}

void compute_pointwise(Pointwise what, const Likelihood& likelihood, const Observations& observations,
                       const std::vector<Eigen::Ref<const Eigen::MatrixXd>>& eta,
                       const Eigen::Ref<const Eigen::MatrixXd>& parameters, Rng& rng,
                       Eigen::Ref<Eigen::MatrixXd> out) {
  const Likelihood::Traits& traits = likelihood.traits();
  check_columns(traits, observations);
  const auto fits = [&](const auto& matrix) {
    return matrix.rows() == out.rows() && matrix.cols() == observations.y.size();
  };
  require(std::ssize(eta) == traits.n_predictors && fits(out) && std::ranges::all_of(eta, fits) &&
              parameters.rows() == out.rows() && parameters.cols() == std::ssize(traits.parameters),
          "the predictors and parameters do not match the family, the rows or each other");
  Eigen::MatrixXd inputs = parameters;
  if (!traits.has_cuts) inputs = parameters.unaryExpr([](double value) { return std::log(value); });

  const std::vector<int> order = order_by_unit(observations);
  RowColumns columns(std::ssize(order), observations);
  for (std::size_t at = 0; at < order.size(); ++at) {
    if (order[at] >= 0) columns.set(at, observations, order[at], at + 1 < order.size() ? order[at + 1] : -1);
  }

  // A batch is many draws of one row, which lie side by side, or else many rows of one draw.
  const bool along_draws = observations.units.empty() && out.rows() >= kMaxLanes;
  const Eigen::Index n_outer = along_draws ? std::ssize(order) : out.rows(),
                     n_inner = along_draws ? out.rows() : std::ssize(order);
  const Batch data = columns.batch(0, 0, nullptr, nullptr);
  GatheredBatch rows(traits);
  const std::pair<const double*, double*> copies[] = {{data.y, rows.y},
                                                      {data.upper, rows.upper},
                                                      {data.trials, rows.trials},
                                                      {data.weight, rows.weight},
                                                      {data.ends_unit, rows.ends_unit}};
  Column result;
  for (Eigen::Index outer = 0; outer < n_outer; ++outer) {
    for (Eigen::Index begin = 0; begin < n_inner; begin += Batch::kMostRows) {
      const int n = static_cast<int>(std::min<Eigen::Index>(Batch::kMostRows, n_inner - begin));
      if (along_draws) {
        if (begin == 0) {
          for (const auto& [from, to] : copies) std::fill_n(to, n, from[outer]);
        }
        for (int k = 0; k < traits.n_predictors; ++k)
          std::copy_n(eta[k].col(outer).data() + begin, n, rows.eta[k]);
        for (int k = 0; k < inputs.cols(); ++k) std::copy_n(&inputs(begin, k), n, rows.parameter[k]);
      } else {
        for (const auto& [from, to] : copies) std::copy_n(from + begin, n, to);
        for (int k = 0; k < traits.n_predictors; ++k) {
          for (int i = 0; i < n; ++i) rows.eta[k][i] = eta[k](outer, std::max(order[begin + i], 0));
        }
        for (int k = 0; k < inputs.cols(); ++k) std::fill_n(rows.parameter[k], n, inputs(outer, k));
      }
      if (traits.support == Likelihood::Support::counts) {
        for (double& value : first(rows.eta[0], n)) value = value < kNoExposure ? kNoExposure : value;
      }
      rows.resize(n, !along_draws);
      compute(what, likelihood, rows.batch(), along_draws, rng, result);
      if (along_draws) std::copy_n(result, n, &out(begin, outer));
      for (int i = 0; i < n && !along_draws; ++i) {
        if (order[begin + i] >= 0) out(outer, order[begin + i]) = result[i];
      }
    }
  }
}

}  // namespace gibbous
