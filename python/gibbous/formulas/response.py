"""The left-hand side of a formula: counts, yes/no labels, or cbind(successes, failures)."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_counts, as_floats
from gibbous.formulas import syntax
from gibbous.formulas.events import failure_and_success, holds_labels
from gibbous.formulas.source import Source
from gibbous.labels import match_known
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.tables import Table


@record("response", "text failures trials levels")
@dataclass(frozen=True)
class Response(Plain):
    text: str
    failures: str | None
    #: A column's name, one number for all rows, or True if they were given row by row.
    trials: str | float | bool | None
    #: The failure and the success of a response made of labels.
    levels: tuple[Any, Any] | None

    @classmethod
    def learn(cls, text: str, family: str, trials: Any, success: Any, source: Source) -> Response:
        failures = None
        function, inside = syntax.called(text) or (None, "")
        if function == "cbind":
            sides = syntax.pieces(inside, ",")
            if len(sides) != 2 or family != "binomial" or trials is not None:
                raise ValueError("cbind(successes, failures) is for the binomial family, in place of trials=")
            text, failures = sides
        values = source.evaluate(text, source.table, complete=False)
        may_be_labels = family == "binomial" and failures is None
        if success is not None and not may_be_labels:
            raise TypeError(f"the response {text} must hold counts; labels and success= are for 0/1 outcomes")
        labelled = success is not None or (may_be_labels and holds_labels(values))
        if isinstance(trials, numbers.Real):
            trials = float(trials)
        elif not isinstance(trials, str | None):
            trials = True
        return cls(text, failures, trials, failure_and_success(values, text, success) if labelled else None)

    def describe(self) -> list[str]:
        return ["Success: {1!r} (against {0!r})".format(*self.levels)] if self.levels else []

    def read(self, source: Source, table: Table) -> Floats:
        if self.levels is None:
            return _counts_of(self.text, source, table)
        values = source.evaluate(self.text, table, complete=False)
        known = pd.Index([level for level in self.levels if level is not None], dtype=object)
        codes = match_known(values, known, self.text, "be {!r} or {!r}".format(*self.levels), missing=True)
        return np.where(codes < 0, np.nan, codes == len(known) - 1)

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


def _counts_of(text: str, source: Source, table: Table) -> Floats:
    """Where `share * n` is whole in every row but for rounding, even single precision's, it is rounded."""
    values = as_floats(source.evaluate(text, table, complete=False), text, finite=False)
    if source.code(text) is None:
        return values
    whole = np.round(values)
    with np.errstate(invalid="ignore"):
        room = np.minimum(2e-7 * np.nanmax(np.abs(values), initial=0), 0.1)
        return values if (np.abs(values - whole) > room).any() else whole + 0.0
