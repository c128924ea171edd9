#include "gibbous/mixed/model.hpp"

namespace gibbous {

std::vector<const Term*> MixedModel::all_terms() const {
  std::vector<const Term*> all;
  for (int k = 0; k < n_predictors(); ++k) {
    for (const auto& term : predictor(k).terms) all.push_back(term.get());
  }
  return all;
}

std::vector<std::string> MixedModel::parameter_names() const {
  std::vector<std::string> names;
  for (const Term* term : all_terms()) {
    for (const auto& summary : term->summary_names()) names.push_back(term->name() + "." + summary);
    for (int k = 1; k <= term->n_effects(); ++k)
      names.push_back(term->name() + "[" + std::to_string(k) + "]");
  }
  for (const Parameter& parameter : family->traits().parameters) names.push_back(parameter.name);
  return names;
}

}  // namespace gibbous
