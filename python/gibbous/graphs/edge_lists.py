"""Reads the links out of a list or table of edges."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.graphs.edges import Links
from gibbous.graphs.sources import between, weight_in
from gibbous.labels import as_ids, factorize
from gibbous.series import as_series
from gibbous.tables import Table

#: What pandas, polars and R call a column of row numbers.
_ROW_NUMBERS = re.compile(r"Unnamed: [0-9]+(\.[0-9]+)?|index|level_0|row_nr|rowid|rownames?|\.\.\.1|")
_WEIGHTS = ("weight", "weights", "w")


def links_of_edges(pairs: Any, ids: Any) -> Links:
    names, columns = _columns_of(pairs)
    if len(columns) not in (2, 3):
        found = f", but its columns are {names}" if names else ""
        raise ValueError(f"pairs must have a row for each edge: its two IDs, and optionally a weight{found}")
    source, target = (as_series(column, "pairs") for column in columns[:2])
    weight = columns[2] if len(columns) == 3 else np.ones(len(source))
    if len(columns) == 3 and not (names and names[2].lower() in _WEIGHTS):
        _refuse_row_numbers(source, target, as_series(weight, "pairs"), names[0] if names else None)
    known = factorize(pd.concat([source, target]), "pairs")[1] if ids is None else as_ids(ids, "ids")
    links = between(known, source, target, weight)
    _refuse_edge_keys(links)
    return links


def _columns_of(pairs: Any) -> tuple[list[str], list[Any]]:
    """The columns, with any weight last and no row numbers, and their names if they have any."""
    if hasattr(pairs, "is_multigraph"):
        raise TypeError("pairs is a whole networkx graph; give it to gibbous.Graph itself")
    if hasattr(pairs, "columns"):
        table = Table(pairs, "pairs")
        kept = list(table.columns)
        while len(kept) > 2 and _ROW_NUMBERS.fullmatch(str(kept[0])):
            del kept[0]
        if len(kept) == 3:
            kept.sort(key=lambda column: str(column).lower() in _WEIGHTS)
        return [str(column) for column in kept], [table[column] for column in kept]
    if isinstance(pairs, np.ndarray) and pairs.ndim == 2:
        return [], list(np.asarray(pairs).T)
    if isinstance(pairs, Mapping) and all(isinstance(ends, tuple) for ends in pairs):
        # From edges to weights, or to networkx's attributes. A MultiGraph's edge has a key after its ends.
        pairs = [(*ends[:2], {"weight": weight_in(given)}) for ends, given in pairs.items()]
    try:
        edges = [() if isinstance(edge, str) else edge for edge in pairs]
        columns = [list(column) for column in zip(*edges, strict=True)] if edges else [[], []]
    except (TypeError, ValueError):
        return [], []
    if len(columns) == 3 and isinstance(columns[2][0], Mapping):
        return ["from", "to", "weight"], [*columns[:2], list(map(weight_in, columns[2]))]
    return [], columns


def _refuse_row_numbers(
    first: pd.Series[Any], second: pd.Series[Any], third: pd.Series[Any], name: str | None
) -> None:
    """Raises if three columns could as well be a row's number and two IDs."""
    if len(first) < 3 or first.dtype.kind not in "if" or first[0] > 1 or not (np.diff(first) == 1).all():
        return
    if third.dtype.kind in "bif":
        chain = second.dtype.kind in "if" and (np.abs(second - first)[:-1] == 1).all()
        if chain or third.nunique() == 1 or not (third % 1 == 0).all():
            return
    raise ValueError(
        f"the first column of pairs{f', {name!r},' if name else ''} counts the rows, like an index that was "
        "saved with the edges; leave it out, or if it holds IDs, give a table whose third column is 'weight'"
    )


def _refuse_edge_keys(links: Links) -> None:
    """A MultiGraph lists each pair with the key 0, and again with 1, 2, ... for its parallel edges."""
    pair = np.minimum(links.source, links.target) * links.n_nodes + np.maximum(links.source, links.target)
    zero, loop = links.weight == 0, links.source == links.target
    if not loop.all() and np.isin(pair[~loop], pair[zero]).all():
        raise ValueError(
            "every edge in pairs is listed with a weight of 0, as the keys of a networkx MultiGraph's edges "
            "would be; give only the two IDs, or G.edges(data=True)"
        )
