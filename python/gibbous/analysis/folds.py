"""Deals the observed cases into folds. The folds follow from the cases' labels and the seed, and not from
the model or the order of the rows, so that fits to one table get the same ones."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbous.analysis.layout import coordinates
from gibbous.checks import Floats, Ints, as_integer
from gibbous.mixed.row_predictions import group_rows
from gibbous.mixed.scored_fit import Scored


class Folds(NamedTuple):
    """Each has a number, from 0, for every observed case."""

    folds: Ints
    clusters: Ints | None  #: the sets of cases that had to stay together


def deal(fit: Scored, k: int, by: Any, blocks: Any, lonlat: bool | None, seed: int) -> Folds:
    k, table, seen = as_integer(k, "k", 2), fit._table(None), fit._draws.model.observations
    if by is not None and blocks is not None:
        raise ValueError("give either by= or blocks=")
    observed = seen.observed_cases

    def of_cases(values: Any, name: str) -> Any:
        if (values != values[seen.last_rows][seen.case_of_row]).any():
            raise ValueError(f"{name} must be the same on all rows of a site, since sites are held out whole")
        return values[seen.last_rows][observed]

    if blocks is not None:
        folds = _compact_blocks(of_cases(coordinates(table, blocks, lonlat, "blocks"), "blocks"), k)
        return Folds(_at_least_two(folds, "places"), folds)
    if by is None:
        keys = pd.util.hash_pandas_object(fit._cases(None)[observed]).to_numpy()
        units, clusters = np.argsort(np.argsort(keys, kind="stable")), None
    else:
        units = clusters = np.unique(of_cases(group_rows(table, by)[1], "by"), return_inverse=True)[1]
    order = np.random.default_rng([seed, 8]).permutation(units.max(initial=0) + 1)
    return Folds(_at_least_two(order[units] % k, "rows" if by is None else "levels of by"), clusters)


def _at_least_two(folds: Ints, what: str) -> Ints:
    if not folds.any():
        raise ValueError(f"cross-validation needs at least two {what} with a response")
    return folds


def _compact_blocks(points: Floats, k: int) -> Ints:
    """Cuts the points across their widest axis, again and again, into k blocks of about equal counts."""
    sites, site_of_point, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)

    def cut(members: Ints, count: int) -> list[Ints]:
        if count == 1:
            return [members]
        members = members[np.argsort(sites[members, sites[members].std(axis=0).argmax()], kind="stable")]
        totals, half = sizes[members].cumsum(), count // 2
        at = int(
            np.clip(
                1 + np.abs(totals - totals[-1] * half / count).argmin(), half, len(members) - count + half
            )
        )
        return cut(members[:at], half) + cut(members[at:], count - half)

    block_of_site = np.zeros(len(sites), np.int64)
    for block, members in enumerate(cut(np.arange(len(sites)), max(1, min(k, len(sites))))):
        block_of_site[members] = block
    return block_of_site[site_of_point.ravel()]
