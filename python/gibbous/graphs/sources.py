"""Reads the links out of matrices, dicts, and networkx and libpysal objects, importing none."""

from __future__ import annotations

from collections.abc import Mapping
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import as_floats
from gibbous.graphs.edges import Links, require_sparse
from gibbous.graphs.geobugs import links_of_geobugs
from gibbous.labels import as_ids, match, shown


def links_of(adjacency: Any) -> Links:
    if isinstance(adjacency, pd.DataFrame):
        return _from_frame(adjacency)
    if hasattr(adjacency, "tocoo"):  # SciPy
        _require_square(adjacency.shape)
        require_sparse(adjacency.shape[0], adjacency.nnz)
        entries = adjacency.tocoo()
        ends = entries.row.astype(np.int64), entries.col.astype(np.int64)
        return Links(entries.shape[0], None, *ends, as_floats(entries.data, "adjacency", finite=False))
    if isinstance(adjacency, Mapping):
        if callable(getattr(adjacency, "data", None)):
            raise TypeError("adjacency is a networkx graph's edges; give the graph itself")
        if "adj" in adjacency and "num" in adjacency:
            return links_of_geobugs(adjacency)
        return _from_neighbours(adjacency)
    if hasattr(adjacency, "id_order") and hasattr(adjacency, "neighbors"):  # libpysal's W
        neighbours, weights = adjacency.neighbors, adjacency.weights
        return _from_neighbours(
            {node: dict(zip(neighbours[node], weights[node], strict=True)) for node in adjacency.id_order}
        )
    if hasattr(adjacency, "unique_ids"):  # libpysal's Graph
        table = adjacency.adjacency
        ends = table.index.get_level_values(0), table.index.get_level_values(1)
        return between(as_ids(adjacency.unique_ids, "the graph's IDs"), *ends, table)
    if hasattr(adjacency, "is_multigraph"):  # networkx
        return _from_neighbours(adjacency.adj)
    if isinstance(adjacency, str) or hasattr(adjacency, "__fspath__"):
        raise TypeError("to read a graph from a file, use gibbous.Graph.read(path)")
    return _from_matrix(adjacency)


def between(ids: pd.Index[Any], source: Any, target: Any, weight: Any) -> Links:
    """Links whose ends are given by ID."""
    ends = []
    for labels in (source, target):
        nodes, unknown = match(labels, ids, "the graph's links")
        if unknown:
            raise ValueError(f"the graph has links to {shown(unknown)}, which its list of nodes lacks")
        ends.append(nodes)
    return Links(len(ids), ids, ends[0], ends[1], as_floats(weight, "the graph's weights", finite=False))


def weight_in(given: Any) -> Any:
    """A weight, or the one among a networkx edge's attributes."""
    return given.get("weight", 1) if isinstance(given, Mapping) else given


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"adjacency must be a square matrix, but its shape is {shape}; "
            "for a list of edges, use gibbous.Graph.from_edges; for GeoBUGS vectors, Graph({'adj': adj, "
            "'num': num}); and read a matrix that was saved with its row names with index_col=0"
        )


def _from_matrix(values: Any) -> Links:
    if getattr(values, "ndim", None) == 1 or (isinstance(values, list) and all(map(np.isscalar, values))):
        _require_square((len(values),))
    numeric = type(values) is np.ndarray and values.dtype.kind in "biuf"
    matrix = values if numeric else as_floats(values, "adjacency", ndim=2, finite=False)
    _require_square(matrix.shape)
    require_sparse(len(matrix), int(np.count_nonzero(matrix)))
    source, target = np.nonzero(matrix)
    return Links(len(matrix), None, source, target, matrix[source, target].astype(np.float64))


def _from_frame(frame: pd.DataFrame) -> Links:
    """An axis that pandas numbered by default carries no IDs."""
    _require_square(frame.shape)
    links = _from_matrix(frame)
    named = [axis for axis in frame.axes if not axis.equals(pd.RangeIndex(len(frame)))]
    if not named:
        return links
    ids = as_ids(named[0], "the adjacency table's IDs")
    order, unknown = match(as_ids(named[-1], "the adjacency table's columns"), ids, "the adjacency table")
    if unknown:
        raise ValueError(f"the adjacency table has columns for {shown(unknown)}, but no such rows")
    return links._replace(ids=ids, target=order[links.target])


def _from_neighbours(neighbours: Mapping[Any, Any]) -> Links:
    """Each node has a list of neighbours, or a dict from them to weights or networkx's attributes."""
    require_sparse(len(neighbours), sum(map(length_hint, neighbours.values())))
    source, target, weight = [], [], []
    for node, others in neighbours.items():
        if not pd.api.types.is_list_like(others):
            raise TypeError(f"the neighbours of {node!r} must be a list or a dict of weights, not {others!r}")
        for other in others:
            given: Any = others[other] if isinstance(others, Mapping) else 1
            # A MultiGraph has attributes for each of the edges between two nodes.
            parallel = (
                isinstance(given, Mapping)
                and given
                and all(isinstance(each, Mapping) for each in given.values())
            )
            for edge in given.values() if parallel else [given]:
                source.append(node)
                target.append(other)
                weight.append(weight_in(edge))
    return between(as_ids(list(neighbours), "the graph's IDs"), source, target, weight)
