"""Which areas are neighbours."""

from __future__ import annotations

import copy
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core
from gibbous.checks import Floats, Ints, as_flag
from gibbous.graphs.edge_lists import links_of_edges
from gibbous.graphs.edges import Links, undirected
from gibbous.graphs.files import read_links
from gibbous.graphs.polygons import links_of_polygons
from gibbous.graphs.sources import links_of
from gibbous.labels import as_ids, factorize, match, shown
from gibbous.saving.plain import Plain
from gibbous.saving.records import record


@record("graph", "n_nodes ids edges weights was_standardised")
class Graph(Plain):
    """An undirected graph of areas.

    `adjacency` is a dense or SciPy sparse matrix, a square data frame, a dict of neighbours, a networkx
    graph, a libpysal `Graph` or `W`, or GeoBUGS's {"adj": ..., "num": ...}. `ids` names the rows of a matrix,
    or nodes that are numbered in order from 0 or 1; where the nodes have names already, it sets their order
    and may add islands.

    Self-loops, zeros and repeats are dropped, and row-standardised weights count as ones. Other weights must
    be symmetric. A one-way neighbour is an error, unless `symmetrise` makes it mutual.

    Attributes:
        n_nodes: the number of areas.
        ids: their IDs, or None where they have only positions.
        edges: a row for each edge: its two nodes' positions, the smaller first.
        weights: of the edges.
    """

    n_nodes: int
    ids: pd.Index[Any] | None
    edges: Ints
    weights: Floats
    was_standardised: bool  #: whether row-standardised weights were made ones

    def __init__(self, adjacency: Any, ids: Any = None, *, symmetrise: bool = False) -> None:
        if isinstance(adjacency, Graph):
            adjacency = Links(
                adjacency.n_nodes, adjacency.ids, *adjacency._both_ways(), adjacency.was_standardised
            )
        links = adjacency if isinstance(adjacency, Links) else links_of(adjacency)
        if ids is not None:
            links = _with_ids(links, as_ids(ids, "ids"))
        links = undirected(links, as_flag(symmetrise, "symmetrise"))
        self.n_nodes, self.ids, self.weights = int(links.n_nodes), links.ids, links.weight
        self.was_standardised = links.was_standardised
        self.edges = np.column_stack([links.source, links.target])

    @classmethod
    def from_edges(cls, pairs: Any, ids: Any = None) -> Graph:
        """From rows of two IDs and optionally a weight, in either direction or both.

        `ids` lists all the nodes, islands included; by default they are the sorted IDs in `pairs`.
        """
        return cls(links_of_edges(pairs, ids), symmetrise=True)

    @classmethod
    def from_polygons(
        cls, shapes: Any, ids: Any = None, *, contiguity: str = "queen", tolerance: float | None = None
    ) -> Graph:
        """Areas that touch are neighbours: anywhere ("queen"), or along a stretch of border ("rook").

        `shapes` is a GeoDataFrame, a GeoJSON FeatureCollection, or a list or dict of shapely polygons. `ids`
        is a column's name or an ID for each shape; by default, the index. Gaps up to `tolerance`, in the
        units of the coordinates, count as touching; by default only those that rounding leaves.
        """
        return cls(links_of_polygons(shapes, ids, contiguity, tolerance), symmetrise=True)

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        ids: Any = None,
        *,
        symmetrise: bool = False,
        weighted: bool | None = None,
    ) -> Graph:
        """From a GAL or GWT file, whose IDs are kept as text, or INLA's or GeoBUGS's, which have positions.

        `weighted` says whether the file's values are weights. A GWT file needs it if they could be distances.
        """
        ids = None if ids is None else as_ids(ids, "ids")
        weighted = None if weighted is None else as_flag(weighted, "weighted")
        links = read_links(Path(path), weighted, None if ids is None else len(ids))
        return cls(links, ids, symmetrise=symmetrise)

    def notes(self) -> list[str]:
        """What a fit's printout should say of the weights."""
        if self.was_standardised:
            return ["the graph's row standardising was undone, so every neighbour counts alike"]
        if (self.weights == 1).all():
            return []
        return [f"the graph's weights ({self.weights.min():.3g} to {self.weights.max():.3g}) were used"]

    def built(self) -> _core.Graph:
        """The compiled form."""
        return _core.Graph(self.n_nodes, self.edges[:, 0], self.edges[:, 1], self.weights)

    @cached_property
    def component(self) -> Ints:
        """Each node's connected component, numbered from 0 in the order of their first nodes."""
        return self.built().component.astype(np.int64)

    @property
    def is_island(self) -> np.ndarray[Any, np.dtype[np.bool_]]:
        """For each node, whether it has no neighbour."""
        return np.asarray(np.bincount(self.edges.ravel(), minlength=self.n_nodes) == 0)

    def to_sparse(self) -> Any:
        """The symmetric matrix of weights, as a SciPy CSR array."""
        from scipy import sparse

        source, target, weight = self._both_ways()
        return sparse.csr_array((weight, (source, target)), shape=(self.n_nodes, self.n_nodes))

    def _both_ways(self) -> tuple[Ints, Ints, Floats]:
        return self.edges.ravel(), self.edges[:, ::-1].ravel(), np.repeat(self.weights, 2)

    def identified_by(self, values: Any, what: str) -> Graph:
        """This graph with IDs. If it has none, `values` must be positions, and show whether from 0 or 1."""
        if self.ids is not None:
            return self
        size, distinct = self.n_nodes, factorize(values, what)[1]
        advice = "say which node is which with gibbous.Graph(adjacency, ids=...)"
        if distinct.dtype.kind not in "iu":
            raise ValueError(f"{what} has {shown(distinct.tolist(), 1)}, but the graph has no IDs; {advice}")
        low, high = distinct.min(), distinct.max()
        bases = [base for base in (0, 1) if base <= low and high < base + size]
        if len(bases) != 1:
            fault = "could count from 0 or from 1" if bases else f"are not positions among its {size:,} nodes"
            raise ValueError(
                f"the graph has no IDs, and the values of {what} ({low} to {high}) {fault}; {advice}"
            )
        numbered = copy.copy(self)
        numbered.ids = pd.RangeIndex(bases[0], bases[0] + size)
        return numbered

    def renumbered(self, position: Ints, ids: pd.Index[Any]) -> Graph:
        """The same graph with node k moved to position[k], and new IDs."""
        moved = copy.copy(self)
        moved.ids, moved.edges = ids, np.sort(position[self.edges], axis=1)
        return moved

    def locate(self, values: Any, what: str) -> Ints:
        """The node of each ID in `values`, from 0. `what` is their name in error messages."""
        ids = self.identified_by(values, what).ids
        assert ids is not None
        nodes, unknown = match(values, ids, what)
        if unknown:
            raise ValueError(
                f"{what} has {shown(unknown)} (first in row {np.argmax(nodes >= self.n_nodes)}, counting "
                f"from 0), which the graph lacks; its IDs are {shown(ids.tolist(), 3)}. "
                "List any islands in the graph's ids"
            )
        return nodes

    def __len__(self) -> int:
        return self.n_nodes

    def __repr__(self) -> str:
        return (
            f"<Graph: nodes {self.n_nodes:,}, edges {len(self.edges):,}, "
            f"components {self.component.max() + 1:,}, islands {self.is_island.sum():,}>"
        )


def as_graph(adjacency: Any) -> Graph:
    return adjacency if isinstance(adjacency, Graph) else Graph(adjacency)


def _with_ids(links: Links, ids: pd.Index[Any]) -> Links:
    if links.ids is not None:
        nodes, unknown = match(links.ids, ids, "the graph")
        numbered = len(ids) == links.n_nodes and _are_row_numbers(links.ids)
        if numbered and not unknown and (np.diff(nodes) != 1).any():
            raise ValueError(
                "ids holds the nodes' own numbers in another order, so it could rename or only reorder "
                "them; to rename, give it with the graph's .to_sparse(), and otherwise leave it out"
            )
        if not unknown:
            return links._replace(
                n_nodes=len(ids), ids=ids, source=nodes[links.source], target=nodes[links.target]
            )
        if not numbered:
            raise ValueError(
                f"the graph has the nodes {shown(unknown)}, which ids lacks; ids can rename only nodes that "
                f"are numbered in order from 0 or 1, and needs an entry for each of the {links.n_nodes:,}"
            )
    if len(ids) != links.n_nodes:
        raise ValueError(f"ids has {len(ids):,} entries, but the graph has {links.n_nodes:,} nodes")
    return links._replace(ids=ids)


def _are_row_numbers(ids: pd.Index[Any]) -> bool:
    """Whether they count up from 0 or 1, as numbers or as text without leading zeros."""
    first = "".join(map(str, ids[:1]))
    counted = pd.RangeIndex(len(ids)) + (first == "1")
    return first in ("0", "1") and ids.astype(str).equals(counted.astype(str))
