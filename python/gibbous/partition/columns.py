"""One column of a table as a module sees it: standardised numbers, or codes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_flag, as_floats, as_number, one_of, require_rows
from gibbous.labels import factorize, match_known, require_not_numbers
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

_MOST_LEVELS_SHOWN = 8
_MOST_LEVELS_ALL_DISTINCT = 20  # a smaller table may have no repeats by chance


@record("coded_column", "name centre scale levels varies fitted")
class CodedColumn(Plain):
    """The coding is fixed by the fitted values. `levels` is None for a continuous column.

    Text, categories, booleans and numbers that are all 0 or 1 have levels, unless `continuous`.
    """

    def __init__(self, name: Any, values: pd.Series[Any], *, continuous: bool = False) -> None:
        self.name, self.centre, self.scale = name, 0.0, 1.0
        self.levels: pd.Index[Any] | None = None
        if values.dtype.kind in "mM" or isinstance(values.dtype, pd.PeriodDtype):
            raise TypeError(f"column {name!r} holds dates or times: turn it into a number, such as days")
        if values.dtype.kind in "biuf" or continuous:
            seen = self._numbers(values)
            seen = seen[~np.isnan(seen)]
            self.varies = bool(len(seen) and seen.min() < seen.max())
            if self.varies and not continuous and np.isin(seen, (0, 1)).all():
                self.levels = pd.Index([0, 1])
            elif self.varies:
                size = 2.0 ** np.floor(np.log2(np.abs(seen).max()))  # so that squares stay in range
                self.centre, self.scale = (
                    float((seen / size).mean() * size),
                    float((seen / size).std(ddof=1) * size),
                )
            elif len(seen):
                self.centre = float(seen[0])
        else:
            require_not_numbers(values, f"column {name!r}", codes=True)
            self.levels = factorize(values, f"column {name!r}", missing=True)[1]
            self.varies = len(self.levels) > 1
            if len(self.levels) == values.count() > _MOST_LEVELS_ALL_DISTINCT:
                raise ValueError(
                    f"column {name!r} has a different value in every row, as an ID or a geometry has, so it "
                    "cannot make rows alike; list the covariates without it, or convert it to numbers"
                )
        self.fitted = self.encode(values)

    def _numbers(self, values: pd.Series[Any]) -> Floats:
        numbers = as_floats(values, f"column {self.name!r}", finite=False)
        require_rows(~np.isinf(numbers), f"column {self.name!r}", "be finite, or NaN if missing", numbers)
        return numbers

    def encode(self, values: pd.Series[Any]) -> Floats:
        """Standardised values or codes, with NaN where missing."""
        if self.levels is None:
            return (self._numbers(values) - self.centre) / self.scale
        rule = "hold only levels that the fit has seen"
        codes = match_known(values, self.levels, f"column {self.name!r}", rule, missing=True)
        return np.where(codes >= 0, codes, np.nan)

    @property
    def is_numeric(self) -> bool:
        return self.levels is None or self.levels.tolist() == [0, 1]

    def indicators(self) -> list[pd.Series[float]]:
        """The fitted values in the user's units, or an indicator for each level; none if levels are many."""
        values = pd.Series(self.fitted, name=self.name)
        if self.levels is None or self.is_numeric:
            return [self.centre + self.scale * values]
        return [
            (values == code).astype(float).where(values.notna()).rename(f"{self.name}[{level}]")
            for code, level in enumerate(self.levels if len(self.levels) <= _MOST_LEVELS_SHOWN else ())
        ]

    def profile(self, clusters: Any) -> list[pd.Series[Any]]:
        """By cluster: the mean of each of `indicators`, or of many levels the commonest."""
        if self.levels is None or len(self.levels) <= _MOST_LEVELS_SHOWN:
            return [values.groupby(clusters).mean() for values in self.indicators()]
        commonest = pd.Series(self.fitted).groupby(clusters).agg(lambda codes: codes.mode().min())
        return [commonest.map(dict(enumerate(self.levels))).rename(self.name)]


def module_settings(column: Any, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults, in their order, with the user's values in their place."""
    settings = dict(defaults)
    for key, value in given.items():
        one_of(key, f"similarity[{column!r}] setting", defaults)
        name = f"similarity[{column!r}][{key!r}]"
        settings[key] = (
            as_flag(value, name) if key == "fixed_v" else as_number(value, name, positive=key != "m")
        )
    return settings
