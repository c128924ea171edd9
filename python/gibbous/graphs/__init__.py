"""Neighbourhood graphs: the `Graph` class, the objects and files that it is made from, and their cleaning."""

from gibbous.graphs.graph import Graph, as_graph

__all__ = ["Graph", "as_graph"]
