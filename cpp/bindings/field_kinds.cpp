// Each kind of field is one line here, which makes it a function of gibbous._core.fields.
#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "gibbous/fields/areal.hpp"
#include "gibbous/fields/gp/nngp.hpp"
#include "gibbous/fields/products.hpp"
#include "gibbous/fields/random_effects.hpp"
#include "gibbous/fields/spline.hpp"
#include "gibbous/fields/temporal.hpp"
#include "interrupts.hpp"

namespace gibbous::python {
namespace {

template <class Kind, class... Arguments>
void def_field(py::module_& fields, const char* name) {
  fields.def(name, [](const Arguments&... arguments) -> SharedField {
    return std::make_shared<Kind>(arguments...);
  });
}

}  // namespace

void bind_field_kinds(py::module_& module) {
  py::module_ fields = module.def_submodule("fields");
  def_field<IIDField, int>(fields, "iid");
  def_field<ICARField, Graph>(fields, "icar");
  def_field<BYM2Field, Graph, Prior, std::vector<double>>(fields, "bym2");
  def_field<LerouxField, Graph, Prior>(fields, "leroux");
  def_field<RW1Field, int>(fields, "rw1");
  def_field<RW2Field, int>(fields, "rw2");
  def_field<SeasonalField, int>(fields, "seasonal");
  def_field<AR1Field, int, Prior>(fields, "ar1");
  def_field<SplineField, SplineBasis, std::vector<double>, bool>(fields, "spline");
  def_field<Copies, std::vector<SharedField>>(fields, "copies");
  def_field<Product, SharedField, SharedField, std::optional<bool>>(fields, "product");
  fields.def("repeated", &repeated);
  fields.def("gp", [](const Points& sites, Covariance covariance, int n_neighbours, const Prior& range,
                      int largest_copy) {
    return call_interruptibly(1, [&](Workers& workers) -> SharedField {
      return std::make_shared<GPField>(sites, covariance, n_neighbours, range, &workers, largest_copy);
    });
  });
}

}  // namespace gibbous::python
