"""The left-hand side of a formula, and the arguments that go with it: trials, weights and sites."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, Ints, as_counts, as_floats
from gibbous.families import Family
from gibbous.formulas import syntax
from gibbous.formulas.categories import categories_of
from gibbous.formulas.events import failure_and_success, holds_labels
from gibbous.formulas.source import Source
from gibbous.labels import factorize, match_known
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import Table

#: A column's name, one number for all rows, or True if they were given row by row.
_ByRow = str | float | bool | None


@record("response", "text failures upper trials weights site levels categories")
@dataclass(frozen=True, eq=False)
class Response(Plain):
    text: str
    failures: str | None  #: of cbind(text, failures)
    upper: str | None  #: of interval(text, upper)
    trials: _ByRow
    weights: _ByRow
    site: str | None
    #: The failure and the success of a yes/no response made of labels.
    levels: tuple[Any, Any] | None
    categories: pd.Index[Any] | None

    @classmethod
    def learn(
        cls,
        text: str,
        family: Family,
        source: Source,
        trials: Any = None,
        weights: Any = None,
        success: Any = None,
        site: str | None = None,
    ) -> Response:
        function, inside = syntax.called(text) or (None, "")
        sides, failures, upper = syntax.pieces(inside, ","), None, None
        if function == "cbind":
            if len(sides) != 2 or not family.has_trials or trials is not None:
                raise ValueError(
                    "cbind(successes, failures) is for a family with trials, in place of trials="
                )
            text, failures = sides
        elif function == "interval":
            if len(sides) != 2 or not all(sides):
                raise ValueError(f"{text} must have two ends, as in interval(low, high)")
            text, upper = sides
        elif function == "Surv":
            raise ValueError(
                f"in place of R's {text}, write interval(low, high), with inf for a time that has not ended"
            )
        values = source.evaluate(text, source.table, complete=False)
        may_be_labels = family.has_trials and failures is None and upper is None
        if success is not None and not may_be_labels:
            raise TypeError(f"the response {text} must hold counts; labels and success= are for 0/1 outcomes")
        labelled = success is not None or (may_be_labels and holds_labels(values))
        levels = failure_and_success(values, text, success) if labelled else None
        categories = categories_of(values, text, family.has_cuts) if family.support == "categories" else None
        return cls(text, failures, upper, _by_row(trials), _by_row(weights), site, levels, categories)

    def describe(self) -> list[str]:
        return ["Success: {1!r} (against {0!r})".format(*self.levels)] if self.levels else []

    def expressions(self) -> list[str]:
        return [self.text, *filter(None, [self.failures, self.upper])]

    def names(self) -> dict[str, str]:
        """What messages should call the results of `read_all`."""
        own = {
            "y": self.text,
            "upper": self.upper,
            "trials": self.trials,
            "weights": self.weights,
            "units": self.site,
        }
        return {key: name for key, name in own.items() if isinstance(name, str)} | {"offset": "the offset"}

    def read_all(
        self, source: Source, table: Table, trials: Any = None, weights: Any = None
    ) -> dict[str, Any]:
        """The arguments of `observe`. `trials` and `weights` are used where they came row by row. A row that
        lacks both its response and its trials gets none."""
        y = self.read(source, table)
        if self.trials is not True or trials is None:
            trials = self.read_trials(source, table)
            trials = None if trials is None else np.where(np.isnan(y) & np.isnan(trials), 0, trials)
        if self.weights is not True:
            named = isinstance(self.weights, str)
            weights = source.read(self.weights, table, complete=False) if named else self.weights
        upper = None if self.upper is None else _counts_of(self.upper, source, table)
        units = None if self.site is None else self.read_sites(source, table)[0]
        return {"y": y, "trials": trials, "upper": upper, "weights": weights, "units": units}

    def read(self, source: Source, table: Table) -> Floats:
        """A label is read as its position."""
        if self.levels is None and self.categories is None:
            return _counts_of(self.text, source, table)
        values = source.evaluate(self.text, table, complete=False)
        if self.categories is not None:
            codes = match_known(
                values, self.categories, self.text, "hold its fitted categories", missing=True
            )
            return np.where(codes < 0, np.nan, codes)
        assert self.levels is not None
        known = pd.Index([level for level in self.levels if level is not None], dtype=object)
        codes = match_known(values, known, self.text, "be {!r} or {!r}".format(*self.levels), missing=True)
        return np.where(codes < 0, np.nan, codes == len(known) - 1)

    def read_sites(self, source: Source, table: Table) -> tuple[Ints, pd.Index[Any]]:
        """Each row's position among the sites' labels, and those."""
        as_is = table is source.table and not source.is_learning
        codes, labels = factorize(source.read(self.site, table), f"column {self.site!r}", as_is=as_is)
        return codes, labels.rename(self.site)

    def read_trials(self, source: Source, table: Table) -> Floats | None:
        """They may be missing, as for a row that is only predicted."""
        if self.failures is not None:
            successes, failures = (
                as_counts(_counts_of(text, source, table), text, missing=True)
                for text in (self.text, self.failures)
            )
            return successes + failures
        if self.trials is True:
            raise ValueError("the fit's trials were not a column, so new rows need trials=")
        if isinstance(self.trials, str):
            return as_counts(source.read(self.trials, table, complete=False), self.trials, missing=True)
        return None if self.trials is None else np.full(len(table), self.trials)


def _by_row(given: Any) -> _ByRow:
    if isinstance(given, numbers.Real):
        return float(given)
    return given if isinstance(given, str | None) else True


def _counts_of(text: str, source: Source, table: Table) -> Floats:
    """Where `share * n` is whole in every row but for rounding, even single precision's, it is rounded."""
    values = as_floats(source.evaluate(text, table, complete=False), text, finite=False)
    if source.code(text) is None:
        return values
    whole = np.round(values)
    with np.errstate(invalid="ignore"):
        room = np.minimum(2e-7 * np.abs(values).max(initial=0, where=np.isfinite(values)), 0.1)
        return values if (np.abs(values - whole) > room).any() else whole + 0.0
