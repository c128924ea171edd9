"""Reads GAL and INLA graph files. After a header, both list each node's ID, its count and its neighbours."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from gibbous.graphs.edges import MOST_NODES, Links
from gibbous.labels import number_in


class _Words:
    """A file's words in order, whatever its line breaks. A word that starts with # opens a comment."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.words: list[str] = []
        self.lines: list[int] = []
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
            words = f" {line}".replace("\t", " ").partition(" #")[0].split()
            self.words += words
            self.lines += [number] * len(words)
        self.next = 0

    def error(self, at: int, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.lines[at] if self.lines else 1}: {problem}")

    def take(self, count: int, what: str) -> range:
        if self.next + count > len(self.words):
            raise self.error(-1, f"the file is cut off: it ends before {what}")
        self.next += count
        return range(self.next - count, self.next)

    def take_count(self, what: str) -> int:
        at = self.take(1, what)[0]
        count = number_in(self.words[at])
        if count is None or not 0 <= count <= MOST_NODES or count != int(count):
            raise self.error(at, f"expected {what} (0 to {MOST_NODES:,}), but found {self.words[at][:40]!r}")
        return int(count)


def read_links(path: Path) -> Links:
    text = _Words(path)
    has_ids = path.suffix.lower() == ".gal"
    n_nodes = text.take_count("the number of nodes")
    if n_nodes == 0:  # GeoDa's header: 0, the number of nodes, the layer's name and the ID column's
        has_ids, n_nodes = True, text.take_count("the number of nodes")
        text.next = text.lines.count(text.lines[0])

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
