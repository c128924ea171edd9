"""Reads GWT files: after a header, each line has two IDs and a value."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.graphs.edges import Links, is_row_standardised
from gibbous.graphs.words import Words


def read_gwt(text: Words, weighted: bool | None, n_ids: int | None) -> Links:
    """`n_ids` is how many IDs the caller has listed. The file itself cannot show an island."""
    n_nodes, _ = text.take_header()
    first, words = text.next, text.words[text.next :]
    _, starts, widths = np.unique(text.lines[first:], return_index=True, return_counts=True)
    if (widths != 3).any():
        at = first + starts[(widths != 3).argmax()]
        raise text.error(at, "a line of a GWT file must have two IDs and a value; is the file cut off?")
    values = np.asarray(pd.to_numeric(pd.Series(words[2::3], dtype=object), errors="coerce"), np.float64)
    if np.isnan(values).any():
        at = first + 3 * int(np.isnan(values).argmax()) + 2
        raise text.error(
            at, f"expected a number, with a point for decimals, but found {text.words[at][:40]!r}"
        )

    ends = pd.Index(words[0::3] + words[1::3])
    ids = _nodes(text, ends.unique(), n_nodes, n_ids)
    source, target = np.split(ids.get_indexer(ends).astype(np.int64), 2)
    links = Links(len(ids), ids, source, target, values)
    return links._replace(weight=_weights(text, links, weighted))


def _nodes(text: Words, named: pd.Index[Any], n_nodes: int, n_ids: int | None) -> pd.Index[Any]:
    """All the nodes if the file calls them by row number, and otherwise those that it names."""
    if len(named) > n_nodes:
        raise text.error(0, f"the header announces {n_nodes:,} nodes, but the GWT file names {len(named):,}")
    numberings = [pd.RangeIndex(base, base + n_nodes).astype(str) for base in (0, 1)]
    fitting = [numbers for numbers in numberings if named.isin(numbers).all()]
    if len(fitting) == 1:
        return fitting[0]
    if len(named) < n_nodes and n_ids != n_nodes:
        raise text.error(
            0,
            f"the header announces {n_nodes:,} nodes, but the GWT file links only {len(named):,}; if the "
            "others are islands, list all the file's IDs in ids=",
        )
    return named


def _weights(text: Words, links: Links, weighted: bool | None) -> Floats:
    values = links.weight
    if weighted or (weighted is None and is_row_standardised(links)):
        return values
    if weighted is None and len(np.unique(values)) > 1:
        raise ValueError(
            f"the values in the GWT file {text.path} ({values.min():g} to {values.max():g}) could be "
            "distances, as GeoDa writes them, or weights, which are larger for closer neighbours; give "
            "weighted=False to keep only who is a neighbour, or weighted=True"
        )
    return np.ones(len(values))
