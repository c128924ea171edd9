#include "bindings.hpp"
#include "gibbous/core/instruction_set.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace gibbous::python;
  module.doc() = "The compiled core of gibbous. Private: use the gibbous package.";
  module.attr("instruction_set") = to_string(gibbous::instruction_set());
  bind_chains(module);
  bind_random(module);
  bind_diagnostics(module);

  bind_priors_and_terms(module);
  bind_likelihoods(module);
  bind_mixed_model(module);
  bind_vector_math(module);
  bind_gp(module);
  bind_graph(module);
  bind_latent(module);
  bind_fields(module);
  bind_field_terms(module);
  bind_field_kinds(module);

  bind_partition_modules(module);
  bind_gaussian_modules(module);
  bind_partitions(module);
}
