"""Reads GeoBUGS neighbours: area k has the next num[k] entries of adj, which count areas from 1."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gibbous.checks import Floats, as_counts, as_floats, as_positions
from gibbous.graphs.edges import MOST_NODES, Links

_COMMENT = re.compile(r"#.*")
_VECTOR = re.compile(r"""(?<![\w.])["`]?(adj|num|weights|sumNumNeigh)["`]?\s*(?:=|<-)\s*""")
_VALUES = re.compile(r"(?:as\.integer\(\s*)?c\s*\(([^()]*)\)|([0-9.:L]+)")
_RANGE = re.compile(r"([0-9]{1,8}):([0-9]{1,8})")


def links_of_geobugs(vectors: Mapping[Any, Any], origin: str = "GeoBUGS") -> Links:
    num = as_counts(vectors["num"], f"{origin} num")
    adj = as_positions(vectors["adj"], f"{origin} adj", len(num))
    for name, total in ("num", num.sum()), ("sumNumNeigh", np.sum(vectors.get("sumNumNeigh", len(adj)))):
        if total != len(adj):
            raise ValueError(f"{origin} adj has {len(adj):,} entries, but {name} announces {total:,.0f}")
    weights = as_floats(vectors.get("weights", np.ones(len(adj))), f"{origin} weights", length=len(adj))
    return Links(len(num), None, np.repeat(np.arange(len(num)), num.astype(np.int64)), adj, weights)


def is_geobugs(text: str) -> bool:
    return _VECTOR.search(_COMMENT.sub("", text)) is not None


def read_geobugs(path: Path, text: str) -> Links:
    """From `list(num = c(...), adj = c(...))`, or the same vectors as R writes them. Nothing is evaluated."""
    text = _COMMENT.sub("", text)
    vectors: dict[str, Floats] = {}
    for found in _VECTOR.finditer(text):
        name, values = found[1], _VALUES.match(text, found.end())
        line = text.count("\n", 0, found.start()) + 1
        if name in vectors:
            raise ValueError(f"{path}, line {line}: GeoBUGS {name} is given a second time")
        try:
            if values is None:
                raise ValueError("the file is cut off, or has something else there")
            vectors[name] = _numbers(values[1] or values[2] or "")
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: GeoBUGS {name} must be c(numbers): {error}") from None
    for name in ("adj", "num"):
        if name not in vectors:
            raise ValueError(f"{path} must have both GeoBUGS vectors, adj and num, but lacks {name}")
    return links_of_geobugs(vectors, f"{path}: GeoBUGS")


def _numbers(text: str) -> Floats:
    """Such as "1, 2L, 4:6". GeoBUGS leaves an empty entry where an island's neighbours would be."""
    numbers: list[float] = []
    for word in filter(None, map(str.strip, text.split(","))):
        if (run := _RANGE.fullmatch(word)) is None:
            numbers.append(float(word.removesuffix("L")))
            continue
        first, last = int(run[1]), int(run[2])
        if len(numbers) + abs(last - first) > MOST_NODES:
            raise ValueError(f"{word} makes it too long")
        numbers += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return np.array(numbers, np.float64)
