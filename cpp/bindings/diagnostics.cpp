#include "gibbous/mcmc/diagnostics.hpp"

#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include "draws_view.hpp"
#include "interrupts.hpp"

namespace gibbous::python {
namespace {

/// Rows of column, rhat, ess_bulk and ess_tail.
Eigen::MatrixXd as_rows(const std::vector<Convergence>& found) {
  Eigen::MatrixXd rows(found.size(), 4);
  for (Eigen::Index k = 0; const auto& [column, rhat, bulk, tail] : found) {
    rows.row(k++) << static_cast<double>(column), rhat, bulk, tail;
  }
  return rows;
}

}  // namespace

void bind_diagnostics(py::module_& module) {
  module.def("diagnose", [](const DrawsArray& draws, int n_chains, int n_threads) {
    return as_rows(call_interruptibly(n_threads, [&, values = view(draws)](Workers& workers) {
      return diagnose(values, n_chains, workers);
    }));
  });
  module.def("ess_of_means", [](const DrawsArray& draws, int n_chains, int n_threads) {
    return call_interruptibly(n_threads, [&, values = view(draws)](Workers& workers) {
      return ess_of_means(values, n_chains, workers);
    });
  });
  module.def("find_unconverged", [](const DrawsArray& draws, int n_chains, int n_threads, bool in_full) {
    return as_rows(call_interruptibly(n_threads, [&, values = view(draws)](Workers& workers) {
      return find_unconverged(values, n_chains, workers, in_full ? Scrutiny::in_full : Scrutiny::screened);
    }));
  });
  module.def("summarise",
             [](const DrawsArray& draws, const std::vector<double>& probabilities, int n_threads) {
               const DrawsView values = view(draws);
               Summaries found = call_interruptibly(
                   n_threads, [&](Workers& workers) { return summarise(values, probabilities, workers); });
               return py::make_tuple(std::move(found.mean), std::move(found.sd), std::move(found.quantiles));
             });
}

}  // namespace gibbous::python
