// What a term's draws say of its latent values, and the algebra by which Python conditions them.
#include <pybind11/eigen.h>
#include <pybind11/stl.h>

#include <algorithm>

#include "gibbous/linalg/sparse_gaussian.hpp"
#include "gibbous/mixed/term.hpp"
#include "interrupts.hpp"
#include "vectors.hpp"

namespace gibbous::python {
namespace {

using Rows = Eigen::Ref<const VectorRows>;
using Weighted = std::pair<Array<int>, Array<double>>;

/// From rows of (row, column).
std::vector<Entry> to_entries(const Array<int>& pairs) {
  std::vector<Entry> entries(pairs.size() / 2);
  for (std::size_t k = 0; k < entries.size(); ++k)
    entries[k] = {pairs.data()[2 * k], pairs.data()[2 * k + 1]};
  return entries;
}

/// The term's report of some arbitrary hyperparameters and values.
struct Probe {
  explicit Probe(const Term& probed)
      : term(probed),
        x(term.structure().size()),
        summaries(term.summary_names().size()),
        effects(term.n_effects()) {
    Rng rng(0);
    for (const auto& parameter : term.structure().hyperparameters)
      hyper.push_back(parameter.prior.constrain(rng.uniform()));
    for (double& value : x) value = rng.normal();
    term.report(hyper, x, summaries, effects);
  }

  bool gives_hyperparameters() const {
    const auto near = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); };
    return std::ranges::equal(term.hyperparameters_of(summaries), hyper, near);
  }

  const Term& term;
  std::vector<double> hyper, x, summaries, effects;
};

/// The entries of the precision for each row of summaries.
VectorRows precisions(const Term& term, const Rows& summaries) {
  if (summaries.cols() != std::ssize(term.summary_names()))
    throw py::value_error("wrong number of summaries");
  const py::gil_scoped_release release;
  VectorRows entries(summaries.rows(), std::ssize(term.structure().pattern));
  for (Eigen::Index k = 0; k < summaries.rows(); ++k) {
    term.precision(term.hyperparameters_of(std::span(summaries.row(k).data(), summaries.cols())),
                   std::span(entries.row(k).data(), entries.cols()));
  }
  return entries;
}

SparseGaussian make_gaussian(const std::vector<bool>& is_border, const Array<int>& pattern,
                             const std::vector<Weighted>& sums, const Array<int>& anchors) {
  std::vector<Constraint> constraints;
  for (const auto& [index, weight] : sums) constraints.push_back({to_vector(index), to_vector(weight)});
  return call_interruptibly(
      1, [&, entries = to_entries(pattern), pinned = to_vector(anchors)](Workers& workers) {
        return SparseGaussian(is_border, entries, constraints, pinned, workers);
      });
}

}  // namespace

void bind_latent(py::module_& module) {
  module.def("gives_precision",
             [](const Term& term) { return !term.has_allocation() && Probe(term).gives_hyperparameters(); });
  module.def("term_precisions", precisions);
  module.def("reports_values", [](const Term& term) {
    const Probe probe(term);
    return probe.effects == probe.x;
  });
  module.def("symmetric_products", [](const Array<int>& pattern, const Rows& entries, const Rows& x) {
    const py::gil_scoped_release release;
    return symmetric_products(to_entries(pattern), entries, x);
  });
  py::class_<SparseGaussian>(module, "SparseGaussian")
      .def(py::init(&make_gaussian))
      .def("solve", [](const SparseGaussian& gaussian, const Rows& entries, const Rows& linear,
                       std::optional<std::uint64_t> seed) {
        return call_interruptibly(
            1, [&](Workers& workers) { return gaussian.solve(entries, linear, seed, workers); });
      });
}

}  // namespace gibbous::python
