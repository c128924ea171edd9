"""Tells the formats of graph files apart, and reads GAL and INLA's. After a header, those two list each
node's ID, its count and its neighbours."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from gibbous.graphs.edges import Links, require_sparse
from gibbous.graphs.geobugs import is_geobugs, read_geobugs
from gibbous.graphs.gwt import read_gwt
from gibbous.graphs.words import Words, read_text
from gibbous.spellings import number_in


def read_links(path: Path, weighted: bool | None, n_ids: int | None) -> Links:
    """See `read_gwt` for the last two arguments."""
    text = read_text(path)
    if path.suffix.lower() == ".gwt":
        return read_gwt(Words(path, text), weighted, n_ids)
    links = read_geobugs(path, text) if is_geobugs(text) else _read_lists(Words(path, text))
    return links._replace(weight=np.ones(len(links.weight))) if weighted is False else links


def _read_lists(text: Words) -> Links:
    n_nodes, has_ids = text.take_header()
    has_ids = has_ids or text.path.suffix.lower() == ".gal"
    require_sparse(n_nodes, len(text.words) - 2 * n_nodes)

    heads: list[int] = []
    source: list[int] = []
    listed: list[int] = []
    for node in range(n_nodes):
        heads += text.take(1, f"node {node + 1:,} of {n_nodes:,}")
        label = text.words[heads[-1]][:40]
        count = text.take_count(f"the number of neighbours of {label!r}")
        listed += text.take(count, f"the last of the {count:,} neighbours of {label!r}")
        source += [node] * count
    if text.next < len(text.words):
        raise text.error(text.next, f"there is more after the {n_nodes:,} nodes that the header announces")

    numbers = [number_in(text.words[at]) for at in heads]
    has_ids = has_ids or None in numbers
    key_of = str if has_ids else number_in
    base = 0 if has_ids or 0 in numbers else 1
    positions: dict[object, int] = {}
    for node, at in enumerate(heads):
        key = key_of(text.words[at])
        if key in positions:
            raise text.error(at, f"{text.words[at]!r} has a second list of neighbours")
        if not has_ids and not (
            base <= numbers[node] < base + n_nodes and numbers[node] == int(numbers[node])
        ):
            raise text.error(
                at,
                f"an INLA graph numbers its nodes {base} to {base + n_nodes - 1}, but here is "
                f"{text.words[at]!r}; "
                "the name of a GAL file must end in .gal",
            )
        positions[key] = node if has_ids else int(numbers[node]) - base
    target = np.array([positions.get(key_of(text.words[at]), -1) for at in listed], np.int64)
    if (target < 0).any():
        at = listed[target.argmin()]
        raise text.error(at, f"the neighbour {text.words[at][:40]!r} is not one of the file's nodes")
    ids = pd.Index(list(positions)) if has_ids else None
    return Links(
        n_nodes, ids, np.array(list(positions.values()), np.int64)[source], target, np.ones(len(target))
    )
