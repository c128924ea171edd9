"""The left-hand side of a formula: counts, yes/no labels, or cbind(successes, failures)."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_counts, as_floats, one_of, require_rows
from gibbous.formulas import syntax
from gibbous.formulas.source import Source
from gibbous.saving.plain import Plain
from gibbous.tables import Table

_YES = ("y", "yes", "t", "true", "1", "success", "present", "positive", "case")
_NO = ("n", "no", "f", "false", "0", "failure", "absent", "negative", "control")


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
        labelled = success is not None or not _is_numeric(values)
        if labelled and (family != "binomial" or failures is not None):
            raise TypeError(f"the response {text} must hold counts; labels and success= are for 0/1 outcomes")
        if isinstance(trials, numbers.Real):
            trials = float(trials)
        elif not isinstance(trials, str | None):
            trials = True
        return cls(text, failures, trials, _two_levels(values, text, success) if labelled else None)

    def describe(self) -> list[str]:
        return ["Success: {1!r} (against {0!r})".format(*self.levels)] if self.levels else []

    def read(self, source: Source, table: Table) -> Floats:
        values = source.evaluate(self.text, table, complete=False)
        if self.levels is None:
            return as_floats(values, self.text, finite=False)
        missing = values.isna().to_numpy()
        rule = "be {!r} or {!r}".format(*self.levels)
        require_rows(missing | values.isin(self.levels).to_numpy(), self.text, rule, values.astype(object))
        return np.where(missing, np.nan, values.isin(self.levels[1:]))

    def read_trials(self, source: Source, table: Table) -> Floats | None:
        """They may be missing, as for a row that is only predicted."""

        def counts(values: pd.Series[Any]) -> Floats:
            return as_counts(values, str(values.name), missing=True)

        if self.failures is not None:
            successes, failures = (
                source.evaluate(t, table, complete=False) for t in (self.text, self.failures)
            )
            return counts(successes) + counts(failures)
        if self.trials is True:
            raise ValueError("the fit's trials were not a column, so new rows need trials=")
        if isinstance(self.trials, str):
            return counts(source.read(self.trials, table, complete=False))
        return None if self.trials is None else np.full(len(table), self.trials)


def _is_numeric(values: pd.Series[Any]) -> bool:
    dtype = values.cat.categories.dtype if isinstance(values.dtype, pd.CategoricalDtype) else values.dtype
    return dtype.kind in "biuf"


def _two_levels(values: pd.Series[Any], text: str, success: Any) -> tuple[Any, Any]:
    """Failure, then success: the given one, else a word such as "yes", else the later level."""
    seen = values.dropna().drop_duplicates()
    ordered = isinstance(values.dtype, pd.CategoricalDtype)
    levels = seen.sort_values().tolist() if ordered else sorted(seen, key=lambda level: str(level).casefold())
    if len(levels) > 2:
        raise ValueError(f"the response {text} must hold counts or two labels, but has {levels[:5]}")
    words = {str(level).casefold(): level for level in levels}
    if success is not None:
        if len(levels) == 2 or not (set(words) <= set(_NO) or (ordered and success in values.cat.categories)):
            one_of(success, "success level", levels)
    elif yes := [level for word, level in words.items() if word in _YES]:
        success = yes[-1]
    elif no := [word for word in words if word in _NO]:
        success = next((level for word, level in words.items() if word != no[0]), _YES[_NO.index(no[0])])
    elif len(levels) == 2:
        success = levels[1]
    else:
        raise ValueError(f"the response {text} has only the labels {levels}; code it as 0 and 1")
    return next((level for level in levels if level != success), None), success
