"""Reads the links out of matrices, dicts, edge lists, and networkx and libpysal objects, importing none."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import as_floats
from gibbous.graphs.edges import Links
from gibbous.labels import as_ids, factorize, match, shown
from gibbous.tables import Table, as_series


def links_of(adjacency: Any) -> Links:
    if isinstance(adjacency, pd.DataFrame):
        return _from_frame(adjacency)
    if hasattr(adjacency, "tocoo"):  # SciPy
        _require_square(adjacency.shape)
        entries = adjacency.tocoo()
        ends = entries.row.astype(np.int64), entries.col.astype(np.int64)
        return Links(entries.shape[0], None, *ends, as_floats(entries.data, "adjacency", finite=False))
    if isinstance(adjacency, Mapping):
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


def links_of_edges(pairs: Any, ids: Any) -> Links:
    if hasattr(pairs, "columns"):
        table = Table(pairs, "pairs")
        columns: list[Any] = [table[column] for column in table.columns]
    elif isinstance(pairs, np.ndarray) and pairs.ndim == 2:
        columns = list(np.asarray(pairs).T)
    else:
        try:
            edges = [() if isinstance(edge, str) else edge for edge in pairs]
            columns = [list(column) for column in zip(*edges, strict=True)] if edges else [[], []]
        except (TypeError, ValueError):
            columns = []
    if len(columns) not in (2, 3):
        raise ValueError("pairs must have a row for each edge: its two IDs, and optionally a weight")
    source, target, *weight = columns
    source, target = as_series(source, "pairs"), as_series(target, "pairs")
    known = factorize(pd.concat([source, target]), "pairs")[1] if ids is None else as_ids(ids, "ids")
    return between(known, source, target, weight[0] if weight else np.ones(len(source)))


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"adjacency must be a square matrix, but its shape is {shape}; "
            "for a list of edges, use gibbous.Graph.from_edges"
        )


def _from_matrix(values: Any) -> Links:
    numeric = type(values) is np.ndarray and values.dtype.kind in "biuf"
    matrix = values if numeric else as_floats(values, "adjacency", ndim=2, finite=False)
    _require_square(matrix.shape)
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
    source, target, weight = [], [], []
    for node, others in neighbours.items():
        if not pd.api.types.is_list_like(others):
            raise TypeError(f"the neighbours of {node!r} must be a list or a dict of weights, not {others!r}")
        for other in others:
            given = others[other] if isinstance(others, Mapping) else 1
            source.append(node)
            target.append(other)
            weight.append(given.get("weight", 1) if isinstance(given, Mapping) else given)
    return between(as_ids(list(neighbours), "the graph's IDs"), source, target, weight)
