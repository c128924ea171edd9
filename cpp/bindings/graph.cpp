#include "gibbous/linalg/graph.hpp"

#include "vectors.hpp"

namespace gibbous::python {

void bind_graph(py::module_& module) {
  py::class_<Graph>(module, "Graph")
      .def(py::init(
          [](int n_nodes, const Array<int>& from, const Array<int>& to, const Array<double>& weight) {
            if (from.size() != to.size() || from.size() != weight.size()) {
              throw py::value_error("each edge needs two ends and a weight");
            }
            std::vector<Edge> edges(from.size());
            for (std::size_t k = 0; k < edges.size(); ++k)
              edges[k] = {from.data()[k], to.data()[k], weight.data()[k]};
            return Graph(n_nodes, std::move(edges));
          }))
      .def_property_readonly("component", [](const Graph& graph) { return to_array(graph.component()); });
}

}  // namespace gibbous::python
