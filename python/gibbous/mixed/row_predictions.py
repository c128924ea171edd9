"""Predictions on each scale, row by row or aggregated within each draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints, as_floats, as_number, interval_ends, one_of, require_rows
from gibbous.families import Observations
from gibbous.families.quantities import Quantity
from gibbous.labels import factorize
from gibbous.mixed.room import allocate
from gibbous.mixed.rows import Chunk, Parameters, Rows, map_chunks
from gibbous.sampling.convergence import column_summaries
from gibbous.series import as_series
from gibbous.tables import Table


@dataclass(frozen=True)
class Groups:
    """Row i adds weights[i] times its value to group codes[i]."""

    labels: pd.Index[Any]
    codes: Ints
    weights: Floats

    @classmethod
    def read(cls, table: Table, by: Any, weights: Any, aggregate: str | None) -> Groups | None:
        """None if no aggregate is asked for. `by` and `weights` are columns of `table`, or values for each
        row."""
        if by is None and weights is None and aggregate is None:
            return None
        one_of(aggregate, "aggregate", ("mean", "sum", None))
        labels, codes = group_rows(table, by)
        if weights is None:
            weights = np.ones(len(table))
        weights = table[weights] if isinstance(weights, str) else table.aligned(weights, "weights")
        weights = as_floats(weights, "weights", length=len(table))
        require_rows(weights >= 0, "weights", "not be negative", weights)
        if aggregate != "sum":
            totals = np.bincount(codes, weights, len(labels))
            if not totals.all():
                raise ValueError(f"the weights of {labels[totals == 0][0]!r} are all 0, so it has no mean")
            weights = weights / totals[codes]
        return cls(labels, codes, weights)


def group_rows(table: Table, by: Any) -> tuple[pd.Index[Any], Ints]:
    """The groups' labels, and each row's position among them."""
    if by is None:
        return pd.Index(["all"]), np.zeros(len(table), np.int64)
    names = [by] if isinstance(by, str) else by
    if isinstance(by, str) or (
        isinstance(by, list | tuple) and by and all(isinstance(name, str) and name in table for name in by)
    ):
        keys = {name: table[name] for name in names}
    else:
        by = table.aligned(by, "by")
        keys = {getattr(by, "name", None): as_series(by, "by")}
    if any(len(key) != len(table) for key in keys.values()):
        raise ValueError(f"by must name columns or have a label for each of the {len(table):,} rows")
    read = [factorize(key, "by" if name not in table else f"column {name!r}") for name, key in keys.items()]
    if len(read) == 1:
        return read[0][1].rename(*keys), read[0][0]
    codes = np.zeros(len(table), np.int64)
    for own, labels in read:
        _, first, codes = np.unique(codes * len(labels) + own, return_index=True, return_inverse=True)
    return pd.MultiIndex.from_arrays([labels[own[first]] for own, labels in read], names=list(keys)), codes


@dataclass(frozen=True)
class Prediction:
    """A checked request."""

    quantity: Quantity
    parameters: Parameters
    rows: Rows
    trials: Floats | None
    groups: Groups | None
    seed: int
    n_threads: int

    def _values(self, chunk: Chunk) -> list[Floats]:
        """A matrix for each of the quantity's categories, or just one."""
        trials = None if self.trials is None else self.trials[chunk.rows]
        units = None if self.rows.units is None else self.rows.units[chunk.rows]
        rows = Observations(np.zeros(chunk.eta[0].shape[1]), trials, units=units)
        seed = int(np.random.default_rng([self.seed, 1, chunk.first]).integers(2**63))
        return self.quantity.values(chunk.eta, self.parameters.own, rows, seed)

    @property
    def _n_matrices(self) -> int:
        return 1 if self.quantity.categories is None else len(self.quantity.categories)

    def draws(self) -> Floats:
        """Draws by rows, or by groups; and then by category, if the quantity is."""
        matrices = self._matrices()
        return matrices[..., 0] if self.quantity.categories is None else matrices

    def _matrices(self) -> Floats:
        from scipy import sparse

        groups = self.groups
        shape = (
            self.parameters.count,
            self.rows.count if groups is None else len(groups.labels),
            self._n_matrices,
        )
        result = allocate(shape[0], shape[1] * shape[2]).reshape(shape, order="F")

        def work(chunk: Chunk) -> tuple[Ints | slice, list[Floats]]:
            values = self._values(chunk)
            if groups is None:
                return chunk.rows, values
            codes, weights = groups.codes[chunk.rows], groups.weights[chunk.rows]
            counted = np.flatnonzero(weights)
            present, position = np.unique(codes[counted], return_inverse=True)
            sums = sparse.csr_array((weights[counted], (position, counted)), (len(present), len(codes)))
            return present, [(sums @ own.T).T for own in values]

        chunks = map_chunks(
            *(work, self.parameters, self.rows, self.seed, self.n_threads),
            joint=True,
            groups=None if groups is None else groups.codes,
        )
        for _, (where, values) in chunks:
            for k, own in enumerate(values):
                result[:, where, k] += own
        return result

    def summary(self, index: pd.Index[Any], level: float, threshold: float | None) -> pd.DataFrame:
        """A row for each of `index`, or for each group. With categories, each column has one for each."""
        describe = Describer(level, threshold)
        if self.groups is not None:
            return describe.table(
                self._matrices(), self.groups.labels, self.quantity.categories, self.n_threads
            )
        result = np.empty((len(describe.columns), self._n_matrices, self.rows.count))
        chunks = map_chunks(
            lambda chunk: np.stack([describe(own, 1) for own in self._values(chunk)], 1),
            *(self.parameters, self.rows, self.seed, self.n_threads),
        )
        for rows, described in chunks:
            result[:, :, rows] = described
        return describe.frame(result, index, self.quantity.categories)


class Describer:
    """Mean, sd, median and central interval of each column of draws, and the probability of exceeding a
    threshold."""

    def __init__(self, level: float, threshold: float | None = None, exceedance: str = "prob_above") -> None:
        lower, upper = interval_ends(level)
        self._quantiles = [lower, 0.5, upper]
        self._threshold = None if threshold is None else as_number(threshold, "threshold")
        self.columns = ["mean", "sd", "lower", "median", "upper"] + [exceedance] * (threshold is not None)

    def __call__(self, draws: Floats, n_threads: int | None = None) -> Floats:
        mean, sd, quantiles = column_summaries(draws, self._quantiles, n_threads)
        above = [] if self._threshold is None else [(draws > self._threshold).mean(axis=0)]
        return np.vstack([mean, sd, quantiles, *above])

    def table(
        self,
        draws: Floats,
        index: pd.Index[Any],
        categories: pd.Index[Any] | None = None,
        n_threads: int | None = None,
    ) -> pd.DataFrame:
        """Of draws by `index`, and then by any categories."""
        each = np.moveaxis(np.atleast_3d(draws), -1, 0)
        return self.frame(np.stack([self(own, n_threads) for own in each], 1), index, categories)

    def frame(
        self, described: Floats, index: pd.Index[Any], categories: pd.Index[Any] | None = None
    ) -> pd.DataFrame:
        """With categories, each column has one for each."""
        columns: Any = self.columns
        if categories is not None:
            columns = pd.MultiIndex.from_product([columns, categories.tolist()], names=[None, "category"])
        return pd.DataFrame(described.reshape(len(columns), -1).T, index=index, columns=columns, copy=False)
