#include "gibbous/mcmc/diagnostics.hpp"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "draws_view.hpp"
#include "interrupts.hpp"

namespace gibbous::python {
namespace {

/// Binds a function that returns diagnostics, as rows of column, rhat, ess_bulk and ess_tail.
template <std::vector<Convergence> (*kFunction)(const DrawsView&, int, Workers&)>
Eigen::MatrixXd as_rows(const DrawsArray& draws, int n_chains, int n_threads) {
  const DrawsView values = view(draws);
  const auto found =
      call_interruptibly(n_threads, [&](Workers& workers) { return kFunction(values, n_chains, workers); });
  Eigen::MatrixXd rows(found.size(), 4);
  for (Eigen::Index k = 0; const auto& [column, rhat, bulk, tail] : found) {
    rows.row(k++) << static_cast<double>(column), rhat, bulk, tail;
  }
  return rows;
}

}  // namespace

void bind_diagnostics(py::module_& module) {
  module.def("diagnose", &as_rows<diagnose>);
  module.def("find_unconverged", &as_rows<find_unconverged>);
  module.def("summarise",
             [](const DrawsArray& draws, const std::vector<double>& probabilities, int n_threads) {
               const DrawsView values = view(draws);
               Summaries found = call_interruptibly(
                   n_threads, [&](Workers& workers) { return summarise(values, probabilities, workers); });
               return py::make_tuple(std::move(found.mean), std::move(found.sd), std::move(found.quantiles));
             });
}

}  // namespace gibbous::python
