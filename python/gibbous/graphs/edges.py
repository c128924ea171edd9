"""Turns one-way links, as every source lists them, into the edges of an undirected graph."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints

MOST_NODES = 10_000_000
#: A graph may pass either of these, but not both. An edge is two links.
MOST_LINKS, MOST_LINKS_TO_A_NODE = 10_000_000, 25


class Links(NamedTuple):
    """Node source[k] names target[k] as a neighbour. `ids` is None if the nodes are only positions."""

    n_nodes: int
    ids: pd.Index[Any] | None
    source: Ints
    target: Ints
    weight: Floats
    was_standardised: bool = False  #: whether the weights are ones in place of row-standardised ones

    def where(self, chosen: Any) -> Links:
        return self._replace(
            source=self.source[chosen], target=self.target[chosen], weight=self.weight[chosen]
        )

    def ends(self, k: Any) -> tuple[str, str]:
        """The two nodes of link k, for a message."""
        nodes = [self.source[k], self.target[k]]
        if self.ids is None:
            return f"node {nodes[0]} (counting from 0)", f"node {nodes[1]}"
        first, second = self.ids[nodes].tolist()
        return repr(first), repr(second)


def require_sparse(n_nodes: int, n_links: int) -> None:
    if n_links > max(MOST_LINKS, MOST_LINKS_TO_A_NODE * n_nodes):
        raise ValueError(
            f"the graph is too dense: its {n_nodes:,} nodes have {n_links / max(n_nodes, 1):,.0f} neighbours "
            f"each, and past {MOST_LINKS // 2:,} edges the limit is {MOST_LINKS_TO_A_NODE}. Keep only each "
            "area's nearest neighbours, or for an effect that fades with distance use gp() on the centres"
        )


def undirected(links: Links, symmetrise: bool) -> Links:
    """Each edge once, in order, with source < target. `symmetrise` adds the reverse of a one-way link."""
    if not 1 <= links.n_nodes <= MOST_NODES:
        raise ValueError(f"a graph must have from 1 to {MOST_NODES:,} nodes, not {links.n_nodes:,}")
    require_sparse(links.n_nodes, len(links.weight))
    bad = ~((links.weight == 0) | ((links.weight > 1e-100) & (links.weight < 1e100)))
    bad &= links.source != links.target
    if bad.any():
        raise ValueError(
            "a graph's weights must be 0, or positive and finite (1e-100 to 1e100), but from {} to {} it "
            "is {}".format(*links.ends(bad.argmax()), links.weight[bad.argmax()])
        )
    with_loops = _without_repeats(links.where(links.weight > 0))
    links = with_loops.where(with_loops.source != with_loops.target)
    if len(links.weight) == 0:
        return links

    keys, reverse_keys = (
        links.source * links.n_nodes + links.target,
        links.target * links.n_nodes + links.source,
    )
    reverse = np.searchsorted(keys, reverse_keys).clip(max=len(keys) - 1)
    one_way = keys[reverse] != reverse_keys
    if one_way.any() and not symmetrise:
        first, second = links.ends(one_way.argmax())
        raise ValueError(
            f"the graph must be symmetric, but {first} has {second} as a neighbour and not the other way "
            "round; to symmetrise it, pass symmetrise=True to gibbous.Graph or Graph.read"
        )
    uneven = ~one_way & ~np.isclose(links.weight, links.weight[reverse], rtol=1e-6, atol=0)
    if is_row_standardised(links) or is_row_standardised(with_loops):
        links = links._replace(
            weight=np.ones(len(keys)),
            was_standardised=links.was_standardised or bool((links.weight != 1).any()),
        )
    elif uneven.any():
        k = uneven.argmax()
        first, second = links.ends(k)
        raise ValueError(
            f"the graph must be symmetric, but the weight from {first} to {second} is {links.weight[k]:g} "
            f"and the weight back is {links.weight[reverse[k]]:g}; give the weights as they were before any "
            "standardising, or symmetrise them with (W + W.T) / 2"
        )
    links = links.where(one_way | (links.source < links.target))
    low, high = np.sort([links.source, links.target], axis=0)
    return _without_repeats(links._replace(source=low, target=high))


def _without_repeats(links: Links) -> Links:
    """Sorted by source and then target."""
    _, first, copy_of = np.unique(
        links.source * links.n_nodes + links.target, return_index=True, return_inverse=True
    )
    conflict = links.weight != links.weight[first][copy_of]
    if conflict.any():
        first_end, second_end = links.ends(conflict.argmax())
        raise ValueError(
            f"the graph gives two weights from {first_end} to {second_end}; give each pair one weight, and "
            "merge a MultiGraph's parallel edges into one"
        )
    return links.where(first)


def is_row_standardised(links: Links) -> bool:
    """Whether each weight is one over its node's number of neighbours, to three decimals."""
    counts = np.bincount(links.source, minlength=links.n_nodes)
    if not counts[links.target].all():  # an edge list that names each edge once has no rows to standardise
        return False
    count = counts[links.source]
    return bool((np.abs(links.weight - 1 / count) <= np.minimum(5.1e-4, 0.05 / count)).all())
