"""The mean response over some rows, with one column set to each of several values (g-computation)."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gibbous.analysis import histogram
from gibbous.analysis.columns import columns_read, positions_on_axis
from gibbous.checks import Floats, Ints, as_integer, one_of
from gibbous.families.quantities import Quantity
from gibbous.mixed.predicting_fit import Predictive
from gibbous.mixed.room import require_room
from gibbous.mixed.row_predictions import Groups, Prediction
from gibbous.mixed.rows import offset_names
from gibbous.series import as_series, require_complete
from gibbous.tables import Table

Relation = Callable[[Floats, Floats], Floats]

_GRID = 40  # values of a default curve
_ROWS_AT_ONCE, _FEWEST_VALUES = 2**19, 4
_WORTH_A_TRIAL, _TRIAL_DRAWS = 5000, 8  # rows times values; draws
_ROWS_TO_A_POINT, _MARGIN = 5, 3.0  # of a histogram; beyond the trial's predictors


@dataclass(frozen=True)
class Scenario:
    """Distinct rows with their weights in each group, which lack the column that is to be set.

    Its arrays of means run over draws, values, groups and categories.
    """

    fit: Predictive
    column: str
    rows: pd.DataFrame
    groups: Groups
    scale: str
    options: dict[str, Any]

    @classmethod
    def read(
        cls,
        fit: Predictive,
        column: str,
        by: Any,
        /,
        given: Mapping[str, Any] | None = None,
        newdata: Any = None,
        weights: Any = None,
        scale: str = "response",
        **options: Any,
    ) -> Scenario:
        design, table, model = fit._formula(), fit._table(newdata), fit._draws.model
        if not isinstance(given, Mapping | None):
            raise TypeError(f"given must be a dict from columns to values, not {given!r}")
        used, fixed = columns_read(design, model.terms, offset_names(model)), dict(given or {})
        for name in [column, *fixed]:
            one_of(name, "column of the model", used)
        if column in fixed:
            raise ValueError(f"{column!r} is the column that varies, so it cannot be in given too")
        if weights is None and newdata is None and (own := model.observations.weights) is not None:
            weights = np.nan_to_num(own)
        groups = Groups.read(table, by, weights, options.pop("aggregate", "mean") or "mean")
        assert groups is not None
        names = [name for name in used if name != column and (newdata is None or name in table)]
        columns = {
            name: design.source.read(name, table, complete=False) for name in names if name not in fixed
        }
        first, groups = _merged(list(columns.values()), groups)
        rows = pd.DataFrame(
            {name: own.array[first] for name, own in columns.items()}, pd.RangeIndex(len(first))
        )
        for name, value in fixed.items():
            if not pd.api.types.is_scalar(value):
                raise TypeError(f"given[{name!r}] must be one value, not {value!r}")
            rows[name] = _like(design.source.columns[name], [value], f"given[{name!r}]").array.repeat(
                len(rows)
            )
        return cls(fit, column, rows, groups, one_of(scale, "scale", ("response", "link")), options)

    @property
    def categories(self) -> pd.Index[Any] | None:
        """Those that the last axis runs over, if any."""
        chosen = self.options.get("part"), self.options.get("category")
        return Quantity.of(self.fit._draws.model.likelihood, self.scale, *chosen, averaged=True).categories

    def relation(self, ratio: bool) -> Relation:
        if ratio and self.scale == "link":
            raise ValueError('a ratio of linear predictors has no meaning; use scale="response"')
        return _ratio if ratio else np.subtract

    def value(self, given: Any, name: str) -> pd.Series[Any]:
        if given is None or not pd.api.types.is_scalar(given):
            raise TypeError(f"{name} must be one value of {self.column!r}, not {given!r}")
        return self.values(given, name)

    def values(self, at: Any, name: str = "at") -> pd.Series[Any]:
        """By default the fitted values: all of them, or of many numbers those nearest to an even grid.
        Every term can read those, whether it takes them for numbers, times or labels."""
        fitted = self.fit._formula().source.columns[self.column]
        if at is not None:
            return _like(fitted, [at] if pd.api.types.is_scalar(at) else at, name)
        distinct = fitted.dropna().drop_duplicates().sort_values(ignore_index=True)
        if len(distinct) > _GRID and (places := positions_on_axis(distinct)) is not None:
            nearest = np.interp(np.linspace(places[0], places[-1], _GRID), places, np.arange(len(places)))
            return distinct.iloc[np.unique(nearest.round().astype(np.int64))].reset_index(drop=True)
        return distinct

    def means(self, values: pd.Series[Any], relation: Relation | None = None) -> Floats:
        """With a `relation`, each value's mean but the first's is put in relation to the first's.

        There are shortcuts where all rows of a group change alike, as they do without interactions. A few
        draws tell whether one gives what the rows themselves do.
        """
        held, asked = len(self.fit._draws.values), self.options.get("n_draws")
        n_draws = held if asked is None else min(as_integer(asked, "n_draws", 1), held)
        require_room(n_draws, len(values) * len(self.groups.labels))
        if len(values) > 2 and len(self.rows) * len(values) > _WORTH_A_TRIAL:
            trial = replace(self, options=self.options | {"n_draws": _TRIAL_DRAWS})
            whole = trial._in_full(values)
            for shortcut, tolerance in _SHORTCUTS:
                tried = shortcut(trial, values)
                agrees = tried is not None and np.allclose(tried, whole, rtol=tolerance, atol=0)
                if agrees and (means := shortcut(self, values)) is not None:
                    return means if relation is None else relation(means[:, 1:], means[:, :1])
        return self._in_full(values, relation)

    def _of_one_row(self, values: pd.Series[Any]) -> Floats:
        """The means of the first row of each group alone."""
        codes, first = np.unique(self.groups.codes, return_index=True)
        alone = Groups(self.groups.labels, codes, np.ones(len(codes)))
        return replace(self, rows=self.rows.iloc[first], groups=alone)._in_full(values)

    def by_factor(self, values: pd.Series[Any]) -> Floats:
        """As under a log link."""
        one = self._of_one_row(values)
        return self._at_once(values.iloc[:1]) * _ratio(one, one[:, :1])

    def by_amount(self, values: pd.Series[Any]) -> Floats:
        """As under an identity link."""
        one = self._of_one_row(values)
        return self._at_once(values.iloc[:1]) + (one - one[:, :1])

    def by_histogram(self, values: pd.Series[Any]) -> Floats | None:
        """Under any link, for one predictor and many more rows than the histograms have points."""
        n_points = histogram.POINTS * len(self.groups.labels)
        if len(self.fit._draws.model.predictors) > 1 or len(self.rows) < _ROWS_TO_A_POINT * n_points:
            return None
        link = replace(self, scale="link", options=self.options | {"part": None, "category": None})
        one, few = (
            link._of_one_row(values)[..., 0],
            replace(link, options=link.options | {"n_draws": _TRIAL_DRAWS}),
        )
        some = replace(few._request(values.iloc[:1]), groups=None).draws()
        if not np.isfinite(some).all():
            return None
        ends = some.min() - _MARGIN, some.max() + _MARGIN
        return histogram.shifted_means(self._request(values.iloc[:1]), ends, one - one[:, :1])

    def _in_full(self, values: pd.Series[Any], relation: Relation | None = None) -> Floats:
        """The first value joins every batch that needs it, since new levels are joint only within one."""
        step, lead = max(_FEWEST_VALUES, _ROWS_AT_ONCE // len(self.rows)), int(relation is not None)
        batches = []
        for first in range(lead, len(values), step):
            means = self._at_once(values.iloc[np.r_[0:lead, first : min(first + step, len(values))]])
            batches.append(means if relation is None else relation(means[:, 1:], means[:, :1]))
        return np.concatenate(batches, axis=1)

    def _at_once(self, values: pd.Series[Any]) -> Floats:
        draws = self._request(values).draws()
        return draws.reshape(len(draws), len(values), len(self.groups.labels), -1)

    def _request(self, values: pd.Series[Any]) -> Prediction:
        """For all the rows at each value, with a group for each value and group."""
        n_groups = len(self.groups.labels)
        value, row = np.divmod(np.arange(len(values) * len(self.rows)), len(self.rows))
        stacked = self.rows.iloc[row].reset_index(drop=True)
        stacked[self.column] = values.array[value]
        request = self.fit._request(
            Table(stacked, "newdata"), True, True, self.scale, None, None, **self.options
        )
        cells = Groups(
            pd.RangeIndex(len(values) * n_groups),
            value * n_groups + self.groups.codes[row],
            self.groups.weights[row],
        )
        return replace(request, groups=cells)


#: Each with the relative error that it is allowed.
_SHORTCUTS: list[tuple[Callable[[Scenario, pd.Series[Any]], Floats | None], float]] = [
    (Scenario.by_factor, 1e-11),
    (Scenario.by_amount, 1e-11),
    (Scenario.by_histogram, 1e-4),
]


def _ratio(means: Floats, reference: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return means / reference


def _merged(columns: list[pd.Series[Any]], groups: Groups) -> tuple[Ints, Groups]:
    """One row for each set of equal ones in a group, with their total weight."""
    cells = groups.codes
    for column in columns:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        cells = pd.factorize(cells * len(distinct) + codes)[0]
    _, first, cells = np.unique(cells, return_index=True, return_inverse=True)
    weights = np.asarray(np.bincount(cells, groups.weights), np.float64)
    kept = (weights > 0) | (np.bincount(groups.codes, groups.weights) == 0)[groups.codes[first]]
    return first[kept], Groups(groups.labels, groups.codes[first[kept]], weights[kept])


def _like(fitted: pd.Series[Any], given: Any, name: str) -> pd.Series[Any]:
    """Values for a column. Text may stand for its dates."""
    values = require_complete(as_series(given, name), name)
    if len(values) == 0:
        raise ValueError(f"{name} must have at least one value")
    is_time = fitted.dtype.kind == "M" or isinstance(fitted.dtype, pd.PeriodDtype)
    return values.astype(fitted.dtype) if is_time and pd.api.types.is_string_dtype(values) else values
