"""A table's continuous columns, made ready for one multivariate module."""

from __future__ import annotations

import numpy as np

from gibbous.checks import Floats
from gibbous.partition.columns import CodedColumn
from gibbous.partition.components import Components
from gibbous.partition.flat_columns import flat_ranges, rounded_off
from gibbous.partition.gaussian_modules import gaussian_prior
from gibbous.partition.recipes import ModuleRecipe
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

#: Beyond this many columns, a cluster's full covariance has more numbers than most tables can tell.
MOST_COLUMNS = 15
_COMPONENTS = (3, 10)
COST = 0.06


def cluster_cost(n_rows: int, n_columns: int) -> float:
    """What each cluster must add to the log likelihood to be worth having.

    Real groups are never quite Student t, so what a needless cluster gains grows with the table, and under a
    fixed prior their number would too. This grows as well, but more slowly than what a real group gains.
    """
    return float(COST * (n_columns + 2) * n_rows ** (2 / 3))


def spread_ties(values: Floats, stream: int) -> Floats:
    """Equal values, spaced evenly over an interval as wide as the gap to the nearest other value.

    Left equal, they would make a cluster of no variance. Their order is arbitrary, and fixed by `stream`.
    """
    seen = np.flatnonzero(~np.isnan(values))
    distinct, group, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
    if not 1 < len(distinct) < len(seen):
        return values
    gaps = np.diff(distinct)
    widths = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    order = np.lexsort((np.random.default_rng(stream).random(len(seen)), group))
    group = group[order]
    rank = np.arange(len(seen)) - (np.cumsum(counts) - counts)[group]
    spread = values.copy()
    spread[seen[order]] += widths[group] * ((rank + 0.5) / counts[group] - 0.5)
    return spread


def _independent(values: Floats) -> list[int]:
    """The columns that are no linear function of earlier ones, if enough rows are complete to tell."""
    complete = values[~np.isnan(values).any(axis=1)]
    if len(complete) < 2 * values.shape[1] + 2:
        return list(range(values.shape[1]))
    rest, kept = np.atleast_2d(np.cov(complete, rowvar=False)), []
    varies = np.diag(rest) > 1e-8
    for k in range(len(rest)):
        if rest[k, k] > 1e-8:
            rest = rest - np.outer(rest[k], rest[k]) / rest[k, k]
        elif varies[k]:
            continue
        kept.append(k)
    return kept


@record("joint_columns", "positions redundant components flat values prior")
class JointColumns(Plain):
    """The module reads the covariates at `positions`. With `whole`, none give way to components."""

    def __init__(self, columns: list[CodedColumn], positions: list[int], whole: bool) -> None:
        values = np.column_stack([columns[k].fitted for k in positions])
        spread = np.column_stack([spread_ties(column, k + 1) for k, column in enumerate(values.T)])
        wide = len(positions) > MOST_COLUMNS and not whole
        self.components = Components(spread, *_COMPONENTS) if wide else None
        kept = list(range(len(positions))) if wide else _independent(values)
        self.positions = [positions[k] for k in kept]
        self.redundant = [k for k in positions if k not in self.positions]
        values = self.components.scores(spread) if self.components else spread[:, kept]
        self.flat = flat_ranges(values)
        self.values = rounded_off(values, self.flat, len(values))
        self.prior = gaussian_prior(cost=cluster_cost(len(self.values), self.values.shape[1]))

    def recipe(self, new: list[Floats] | None = None) -> ModuleRecipe:
        """The module for the fitted items and then any new ones, of which `new` has every covariate."""
        values = self.values
        if new is not None:
            more = np.column_stack([new[k] for k in self.positions])
            more = self.components.scores(more) if self.components else more
            values = np.vstack([values, rounded_off(more, self.flat, len(values))])
        return ModuleRecipe("multivariate", X=values, prior=self.prior, n_fitted=len(self.values))

    def describe(self, columns: list[CodedColumn]) -> list[str]:
        def names(positions: list[int]) -> str:
            return ", ".join(str(columns[k].name) for k in positions)

        through = f", through {self.values.shape[1]} principal components" * bool(self.components)
        lines = [f"Covariates modelled jointly{through}: {names(self.positions)}"]
        return lines + [f"Left out as linear functions of those: {names(self.redundant)}"] * bool(
            self.redundant
        )
