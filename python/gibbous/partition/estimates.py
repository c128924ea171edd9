"""Summaries of sampled partitions, whatever sampled them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gibbous import _core
from gibbous.checks import Floats, Ints, as_integer, one_of, require_rows
from gibbous.partition.posterior import LabelDraws
from gibbous.sampling.control import resolve_seed, resolve_threads

LOSSES = ("vi", "binder")
_MOST_COCLUSTERED = 20_000


def point_estimate(
    labels: ArrayLike,
    loss: str = "vi",
    *,
    n_starts: int = 8,
    max_clusters: int | None = None,
    seed: Any = 0,
    n_threads: int | None = None,
) -> Ints:
    """The partition of least expected loss that a greedy search finds, with the largest cluster first.

    `labels` has a row for each draw and a column for each item; only equality within a row matters. The loss
    is the variation of information ("vi") or Binder's count of pairs ("binder"). `max_clusters` defaults to
    twice the most clusters in any draw, and at least 16.
    """
    binder = one_of(loss, "loss", LOSSES) == "binder"
    starts = as_integer(n_starts, "n_starts", 1, 100_000)
    most = 0 if max_clusters is None else as_integer(max_clusters, "max_clusters", 1)
    found = _core.point_estimate(
        as_label_draws(labels), binder, starts, most, resolve_seed(seed), resolve_threads(n_threads)
    )
    return found.astype(np.int64)


def expected_loss(labels: ArrayLike, estimate: ArrayLike, loss: str = "vi") -> float:
    """The mean loss of one partition against the draws: bits for "vi", or for "binder" the number of pairs
    on which the two disagree times 2 / n^2."""
    binder = one_of(loss, "loss", LOSSES) == "binder"
    if np.ndim(estimate) != 1:
        raise ValueError(f"estimate must be a vector, but its shape is {np.shape(estimate)}")
    reference = as_label_draws(np.asarray(estimate)[None], "estimate")[0].astype(np.int32)
    return float(_core.losses(as_label_draws(labels), reference, binder).mean())


def as_label_draws(labels: ArrayLike, name: str = "labels") -> LabelDraws:
    """A matrix that the compiled core takes, with the same partitions and small labels from 0."""
    draws = np.asarray(labels)
    if draws.ndim != 2 or draws.size == 0:
        raise ValueError(
            f"{name} must have a row for each draw and a column for each item, not shape {draws.shape}"
        )
    if draws.dtype.kind in "iu" and draws.min() >= 0 and draws.max() < min(draws.shape[1], 128):
        return np.ascontiguousarray(draws, np.int8)
    require_rows(~pd.isna(draws), name, "not be missing")
    if draws.dtype.kind == "f":
        require_rows(np.isfinite(draws) & (draws == np.floor(draws)), name, "hold whole numbers", draws)
    renamed = np.empty(draws.shape, np.int32)
    for row, source in zip(renamed, draws, strict=True):
        row[:] = pd.factorize(source)[0]
    return renamed


def coclustering(labels: LabelDraws, n_threads: int) -> Floats:
    n_items = labels.shape[1]
    if n_items > _MOST_COCLUSTERED:
        raise ValueError(
            f"the co-clustering matrix of {n_items:,} items would take {8e-9 * n_items**2:.1f} GB, "
            f"and the limit is {_MOST_COCLUSTERED:,} items: pick some with items=, or use membership()"
        )
    return _core.coclustering(labels, n_threads)


def membership_table(shares: Floats, last: str) -> pd.DataFrame:
    """`cluster` is the likeliest column, with -1 for the last."""
    n_clusters = shares.shape[1] - 1
    table = pd.DataFrame(shares, columns=[*(f"p_{k}" for k in range(n_clusters)), last])
    likeliest = shares.argmax(axis=1)
    table.insert(0, "cluster", np.where(likeliest < n_clusters, likeliest, -1))
    return table
