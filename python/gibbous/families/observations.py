"""What was seen in each row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gibbous import _core
from gibbous.checks import Floats, Ints
from gibbous.saving.plain import Plain
from gibbous.saving.records import record


@record("observations", "y trials upper weights units")
@dataclass(frozen=True, eq=False)
class Observations(Plain):
    """A case is what the likelihood takes to be independent: a unit if there are any, and else a row."""

    y: Floats  #: NaN is a missing value
    trials: Floats | None = None
    upper: Floats | None = None  #: the response lies from y to this, ends included
    weights: Floats | None = None
    units: Ints | None = None  #: each row's site, numbered from 0 without gaps

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_trials(self) -> Floats:
        """`trials`, or ones."""
        return np.ones(len(self)) if self.trials is None else self.trials

    @property
    def highest(self) -> Floats:
        return self.y if self.upper is None else self.upper

    @property
    def observed(self) -> NDArray[np.bool_]:
        """The rows that add to the likelihood."""
        return ~np.isnan(self.y) if self.weights is None else ~np.isnan(self.y) & (self.weights > 0)

    @cached_property
    def case_of_row(self) -> Ints:
        return np.arange(len(self)) if self.units is None else self.units

    @cached_property
    def last_rows(self) -> Ints:
        """Of each case."""
        if self.units is None:
            return self.case_of_row
        return len(self) - 1 - np.unique(self.units[::-1], return_index=True)[1]

    @property
    def observed_cases(self) -> Ints:
        """Those with a row that adds to the likelihood."""
        return np.flatnonzero(self.case_totals(self.observed))

    def case_totals(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """Over each case's observed rows."""
        return np.asarray(np.bincount(self.case_of_row, np.where(self.observed, values, 0)), np.float64)

    def take(self, rows: Ints | slice) -> Observations:
        """Some rows, which should hold whole units. The units are numbered afresh, in the same order."""
        trials, upper, weights = (
            None if a is None else a[rows] for a in (self.trials, self.upper, self.weights)
        )
        units = None if self.units is None else np.unique(self.units[rows], return_inverse=True)[1]
        return Observations(self.y[rows], trials, upper, weights, units)

    def build(self) -> _core.Observations:
        return _core.Observations(self.y, self.trials, self.upper, self.weights, self.units)
