#include "mixed/model_checks.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/checks.hpp"

namespace gibbous {
namespace {

constexpr Eigen::Index kMostRows = 1'000'000'000;
constexpr Eigen::Index kMostDenseColumns = 2000;
constexpr double kLargestCount = 1e15;

bool is_count(double value) { return value >= 0 && value <= kLargestCount && value == std::floor(value); }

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

}  // namespace

void check_observations(Family family, const Eigen::VectorXd& y, const Eigen::VectorXd& trials,
                        const Eigen::VectorXd& offset) {
  require(y.size() >= 1 && y.size() <= kMostRows, "y must have between 1 and 1e9 rows, not ", y.size());
  require(trials.size() == 0 || family == Family::binomial, "only the binomial family has trials");
  require(trials.size() == 0 || trials.size() == y.size(), "trials has ", trials.size(), " rows, but y has ",
          y.size());
  require(offset.size() == 0 || offset.size() == y.size(), "offset has ", offset.size(), " rows, but y has ",
          y.size());
  for (Eigen::Index row = 0; row < y.size(); ++row) {
    if (offset.size() > 0) {
      require(std::isfinite(offset[row]) || (offset[row] < 0 && !(y[row] > 0)),
              "offset must be finite, or -inf where y is 0, but row ", row, " is ", offset[row]);
    }
    if (std::isnan(y[row])) continue;
    require(is_count(y[row]), "y must be a whole number from 0 to 1e15, but row ", row, " is ", y[row]);
    if (family != Family::binomial) continue;
    const double n = trials.size() > 0 ? trials[row] : 1;
    require(is_count(n), "trials must be a whole number from 0 to 1e15, but row ", row, " is ", n);
    require(y[row] <= n, "y must not exceed trials, but row ", row, " is ", y[row], " of ", n);
  }
}

void check_terms(const MixedModel& model) {
  Eigen::Index n_values = 0, n_dense = 0;
  for (const auto& term : model.terms) {
    require(term != nullptr, "terms must not hold a null term");
    check_structure(*term, model.y.size());
    n_values += term->structure().size();
    n_dense += term->structure().border.cols();
  }
  require(n_values >= 1, "the model has no coefficient or effect to estimate");
  require(n_values <= kMostRows, "the model has ", n_values, " effects; the limit is 1e9");
  require(n_dense <= kMostDenseColumns, "the model has ", n_dense,
          " fixed effects and other dense columns; the limit is ", kMostDenseColumns,
          ". A factor with many levels belongs in a random intercept");
  require(model.size_prior.lower() >= 0, "the prior of r must not allow negative values");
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
  for (const auto& term : model.terms) {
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
  if (model.family == Family::neg_binomial_2) check_hyper("r", model.size_prior);
  require(n_hyper == state.hyper.size() && n_latent == state.latent.size(), "the state must have ", n_hyper,
          " hyperparameters and ", n_latent, " latent values");
}

}  // namespace gibbous
