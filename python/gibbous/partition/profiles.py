"""How columns differ between clusters, over all draws of the partition.

These read only labels and columns, so they mean the same whatever modules made the clusters.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats
from gibbous.partition.chosen import Chosen
from gibbous.partition.columns import CodedColumn
from gibbous.partition.posterior import LabelDraws
from gibbous.sampling.convergence import summary_table

_N_SIMULATIONS = 2000
_PRIOR_ITEMS = 3  # what the pooled variance is worth to a cluster's own
_CLIPPED_TAIL = 0.025


class DrawnClusters:
    """The clusters of all draws, numbered in one sequence."""

    def __init__(self, labels: LabelDraws) -> None:
        from scipy.sparse import csc_array

        self.n_draws, n_items = labels.shape
        counts = labels.max(axis=1).astype(np.int32) + 1
        #: The draw that each cluster is of.
        self.draw = np.repeat(np.arange(self.n_draws), counts)
        numbers = (labels.T + (counts.cumsum(dtype=np.int32) - counts)).ravel()
        #: Clusters by items. Its product with a column is each cluster's sum.
        self.members = csc_array((np.ones(len(numbers)), numbers, np.arange(n_items + 1) * self.n_draws))


def _indicators(codes: Any) -> Any:
    """Items by levels. NaN is in none."""
    from scipy.sparse import csr_array

    present = np.flatnonzero(~np.isnan(codes))
    levels = codes[present].astype(np.int64)
    return csr_array((np.ones(len(present)), (present, levels)), shape=(len(codes), levels.max() + 1))


def importance(labels: LabelDraws, columns: list[CodedColumn]) -> pd.Series[float]:
    """Kelley's (1935) epsilon squared: one less the variance within clusters over the whole variance, each
    with its own degrees of freedom. A column of levels has the summed variance of their indicators."""
    clusters, shares = DrawnClusters(labels), []
    for column in columns:
        seen = ~np.isnan(column.fitted)
        values = _clipped(column.fitted)[:, None] if column.levels is None else _indicators(column.fitted)
        counts, sums, squares = clusters.members @ seen, clusters.members @ values, (values**2).sum()
        within = squares - np.bincount(clusters.draw, (sums**2).sum(axis=1) / np.maximum(counts, 1))
        freedom = seen.sum() - np.bincount(clusters.draw, counts > 0)
        variance = (squares - (values.sum(axis=0) ** 2).sum() / seen.sum()) / (seen.sum() - 1)
        shares.append(np.mean((freedom > 0) * (1 - within / np.maximum(freedom, 1) / variance)))
    names = pd.Index([column.name for column in columns], name="covariate")
    return (
        pd.Series(shares, names, float, name="importance")
        .clip(0, 1)
        .sort_values(ascending=False, kind="stable")
    )


def _clipped(values: Floats) -> Floats:
    """So that a cluster of one outlier cannot make a column important. It is centred, and 0 where missing."""
    low, high = np.nanquantile(values, [_CLIPPED_TAIL, 1 - _CLIPPED_TAIL])
    kept = values.clip(low, high) if low < high else values
    return np.asarray(np.nan_to_num(kept - np.nanmean(kept)))


def profiles(
    labels: LabelDraws, chosen: Chosen, columns: list[CodedColumn], level: float, rng: np.random.Generator
) -> pd.DataFrame:
    """As in profile regression (Molitor, Papathomas, Jerrett and Richardson 2010): in a draw, each cluster
    draws its mean, each item takes its cluster's, and these are averaged within the chosen clusters."""
    from scipy.sparse import csr_array

    clusters, n_chosen = DrawnClusters(labels), len(chosen.names)
    overlap = (clusters.members @ _indicators(chosen.codes)).tocoo()
    averaging = csr_array(
        (
            overlap.data / chosen.sizes[overlap.col],
            (clusters.draw[overlap.row] * n_chosen + overlap.col, overlap.row),
        )
    )
    repeats, tables = -(-_N_SIMULATIONS // len(labels)), {}
    for column in columns:
        for values in column.indicators():
            draw_means = _means if column.levels is None else _shares
            drawn = draw_means(clusters, np.asarray(values, np.float64), repeats, rng)
            table = summary_table((averaging @ drawn).T.reshape(-1, n_chosen), chosen.names, level)
            observed = values.groupby(chosen.codes).mean().to_numpy()
            tables[values.name] = table[["mean", "lower", "upper"]].assign(observed=observed)
    return pd.concat(tables, names=["column", "cluster"])


def _shares(clusters: DrawnClusters, values: Floats, repeats: int, rng: np.random.Generator) -> Floats:
    """Each cluster's share of ones, under Jeffreys' prior."""
    ones, zeros = (clusters.members @ (values == outcome)[:, None] for outcome in (1, 0))
    return rng.beta(0.5 + ones, 0.5 + zeros, (len(ones), repeats))


def _means(clusters: DrawnClusters, values: Floats, repeats: int, rng: np.random.Generator) -> Floats:
    """Each cluster's mean, from a Student t. A cluster with no value may lie wherever the column does."""
    seen, size = ~np.isnan(values), np.nanmax(np.abs(values)) or 1.0
    centre = np.nanmean(values / size)
    x = np.nan_to_num(values / size - centre)
    counts, sums, squares = (clusters.members @ np.column_stack([seen, x, x**2])).T
    means = sums / np.maximum(counts, 1)
    scatter, freedom = np.maximum(squares - sums * means, 0), np.maximum(counts - 1, 0)
    overall = x[seen].var()
    pooled = scatter.sum() / freedom.sum() if freedom.any() else overall
    variance = np.where(counts > 0, (scatter + _PRIOR_ITEMS * pooled) / (freedom + _PRIOR_ITEMS), overall)
    noise = rng.standard_t((freedom + _PRIOR_ITEMS)[:, None], (len(means), repeats))
    return np.asarray(
        size * (centre + means[:, None] + np.sqrt(variance / np.maximum(counts, 1))[:, None] * noise)
    )
