#include "mixed/model_checks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "core/checks.hpp"
#include "gibbous/likelihoods/pointwise.hpp"
#include "likelihoods/row_columns.hpp"
#include "mixed/column_runs.hpp"

namespace gibbous {
namespace {

constexpr double kLargestCount = 1e13;  // beyond which rounding in the log likelihood would show in the draws
constexpr Eigen::Index kMostRows = 1'000'000'000;

void check_structure(const Term& term, Eigen::Index n_rows) {
  const TermStructure& s = term.structure();
  const auto holds = [&](bool condition, const char* rule) {
    require(condition, "term ", term.name(), ": ", rule);
  };
  const auto below = [](int end) { return [end](int index) { return index >= 0 && index < end; }; };
  const auto finite = [](double value) { return std::isfinite(value); };
  require(s.n_rows == n_rows, "term ", term.name(), " has ", s.n_rows, " rows, but y has ", n_rows);
  holds(s.n_sparse >= 0, "n_sparse must not be negative");
  holds(s.border.cols() == 0 || (s.border.rows() == n_rows && s.border.allFinite()),
        "dense columns need a finite value in every row");
  holds(s.offset.size() == 0 || (s.offset.size() == n_rows && s.offset.allFinite()),
        "its offset needs a finite value in every row");
  for (const auto& [index, weight] : s.indexed) {
    holds(std::ssize(index) == n_rows && std::ranges::all_of(index, below(s.n_sparse)),
          "every row must index one of its sparse values");
    holds(weight.empty() || (weight.size() == index.size() && std::ranges::all_of(weight, finite)),
          "weights need a finite value in every row");
  }
  for (const auto [row, column] : s.pattern) {
    holds(below(s.size())(row) && below(s.size())(column), "its pattern must stay among its values");
  }
  for (const auto& [index, weight] : s.constraints) {
    holds(index.size() == weight.size() && std::ranges::all_of(index, below(s.size())) && s.n_sparse > 0,
          "a constraint needs one of its values for each weight");
  }
  holds(std::ranges::all_of(s.anchors, below(s.n_sparse)), "anchors must be sparse values");
  if (const auto& [order, near] = s.screening; !order.empty()) {
    std::vector<int> sorted = order;
    std::ranges::sort(sorted);
    holds(std::ranges::equal(sorted, std::views::iota(0, s.n_sparse)) && s.constraints.empty() &&
              s.anchors.empty() && !term.has_allocation(),
          "a screening must order all the sparse values of a proper field");
    holds(!near.empty() && near.size() % order.size() == 0 && std::ranges::min(near) >= -1 &&
              std::ranges::max(near) < s.n_sparse,
          "a screening needs equally many near values for each value");
  }
  holds(!term.has_allocation() || (s.indexed.size() == 1 && s.indexed[0].weight.empty() &&
                                   s.size() == s.n_sparse && !s.hyperparameters.empty()),
        "a term with an allocation must be laid out as a random intercept");
}

/// Rows that are not independent must move between clusters together.
void check_whole_units(const Term& term, const std::vector<int>& units) {
  std::map<int, int> item_of;
  for (std::size_t row = 0; row < units.size(); ++row) {
    const int item = term.structure().indexed[0].index[row];
    require(item_of.try_emplace(units[row], item).first->second == item, "term ", term.name(),
            " must keep the rows of a site together, but parts row ", row, " from its site");
  }
}

}  // namespace

void check_observations(const MixedModel& model) {
  if (const auto found = find_fault(*model.family, model, model.offset)) {
    std::string rule = found->fault.rule;
    std::erase_if(rule, [](char c) { return c == '{' || c == '}'; });
    require(false, found->fault.column, " must ", rule, ", but row ", found->rows[0], " does not");
  }
  for (Eigen::Index row = 0;
       row < model.y.size() && model.family->traits().support == Likelihood::Support::counts; ++row) {
    const double count = model.trials.size() > 0 ? model.trials[row] : model.y[row];
    require(!(count * (model.weights.size() > 0 ? model.weights[row] : 1) > kLargestCount),
            "counts and trials, times any weights, must be at most 1e13, but row ", row,
            " (counting from 0) has ", count);
  }
  if (!model.units.empty()) order_by_unit(model);
}

void check_terms(const MixedModel& model) {
  const Likelihood::Traits& traits = model.family->traits();
  require(model.n_predictors() == traits.n_predictors, "the family reads ", traits.n_predictors,
          " predictors, but the model has ", model.n_predictors());
  require(traits.n_predictors <= Batch::kMostInputs && std::ssize(traits.parameters) <= Batch::kMostInputs,
          "a family may have at most ", Batch::kMostInputs, " predictors, and as many parameters");
  for (const auto& [offset, terms] : model.further_predictors) {
    require(offset.size() == 0 || (offset.size() == model.y.size() && offset.allFinite()),
            "the offset of a further predictor needs a finite value in every row");
  }
  for (const Parameter& parameter : traits.parameters) {
    require(traits.has_cuts ? parameter.prior.map() == Prior::Map::identity : parameter.prior.lower() >= 0,
            "the prior of ", parameter.name,
            traits.has_cuts ? " must be normal" : " must not allow negative values");
  }
  Eigen::Index n_values = 0, n_dense = 0;
  for (const Term* term : model.all_terms()) {
    require(term != nullptr, "terms must not hold a null term");
    check_structure(*term, model.y.size());
    if (term->has_allocation()) check_whole_units(*term, model.units);
    n_values += term->structure().size();
    n_dense += term->structure().border.cols();
  }
  require(n_values >= 1 || !traits.parameters.empty(), "the model has no coefficient or effect to estimate");
  require(n_values <= kMostRows, "the model has ", n_values, " effects; the limit is 1e9");
  require(n_dense <= kMostDenseColumns, "the model has ", n_dense,
          " fixed effects and other dense columns; the limit is ", kMostDenseColumns,
          ". A factor with many levels belongs in a random intercept");
}

void check_state(const MixedModel& model, const MixedState& state) {
  Eigen::Index n_hyper = 0, n_latent = 0;
  const auto check_hyper = [&](const std::string& name, const Prior& prior) {
    require(n_hyper < state.hyper.size(), "the state has too few hyperparameters");
    const double value = state.hyper[n_hyper++];
    require(std::isfinite(prior.log_density(prior.unconstrain(value))), "the state's ", name,
            " must lie between ", prior.lower(), " and ", prior.upper(), ", but is ", value);
  };
  require(state.latent.allFinite(), "the state's latent values must be finite");
  for (const Term* term : model.all_terms()) {
    const TermStructure& structure = term->structure();
    for (const auto& hyper : structure.hyperparameters)
      check_hyper(term->name() + "." + hyper.name, hyper.prior);
    require(n_latent + structure.size() <= state.latent.size(), "the state has too few latent values");
    for (const auto& [index, weight] : structure.constraints) {
      double total = 0, magnitude = 1;
      for (std::size_t k = 0; k < index.size(); ++k) {
        total += weight[k] * state.latent[n_latent + index[k]];
        magnitude += std::abs(weight[k] * state.latent[n_latent + index[k]]);
      }
      require(std::abs(total) <= 1e-5 * magnitude, "the state breaks a constraint of term ", term->name());
    }
    n_latent += structure.size();
  }
  const Likelihood::Traits& traits = model.family->traits();
  for (const Parameter& parameter : traits.parameters) {
    check_hyper(parameter.name, parameter.prior);
    require(!traits.has_cuts || &parameter == traits.parameters.data() ||
                state.hyper[n_hyper - 1] > state.hyper[n_hyper - 2],
            "the state's cuts must increase");
  }
  require(n_hyper == state.hyper.size() && n_latent == state.latent.size(), "the state must have ", n_hyper,
          " hyperparameters and ", n_latent, " latent values");
}

}  // namespace gibbous
