"""A smooth function of a number or a date. fields/spline.hpp has the mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, as_flag, as_floats, as_integer, require_rows, warn_caller
from gibbous.priors import Normal
from gibbous.saving.records import record
from gibbous.series import as_series
from gibbous.terms.base import Pattern, Priors, choose_priors
from gibbous.terms.field import FieldTerm, Loading, Spelling
from gibbous.terms.fixed import as_design
from gibbous.terms.time_grid import from_text

MOST_KNOTS = 400
_FAR = 1 / 3  # of the fitted range, beyond its ends
_EPOCH, _DAY = pd.Timestamp("1970-01-01"), pd.Timedelta(days=1)


def _read(x: Any, name: str) -> pd.Series[Any]:
    column = as_series(x, name)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind in "mM":
        require_rows(column.notna().to_numpy(), name, "not be missing", column.astype(object))
    elif column.dtype.kind not in "biuf":
        raise TypeError(f"{name} needs numbers or dates, not values such as {column.tolist()[:1]}")
    return column


@record("smooth", "x unit zone knots cyclic slope")
class Smooth(FieldTerm):
    """A cubic spline in `x` with `k` knots and a penalty on its curvature. It averages zero over the rows.

    sigma is the prior sd, over the rows, of its departure from a straight line. That line is not penalised:
    its slope has the prior "slope". `straight=False` leaves it out, for a model that has x as a fixed effect.
    Beyond the rows the spline goes on as a line, unless `cyclic=(start, end)` makes those two ends meet.

    Dates count in days since 1970, so `cyclic=(0, 365.25)` is a yearly cycle. A draw holds the B-splines'
    coefficients, and `effects` the curve at the knots.
    """

    kind, spelling = "s", Spelling()
    role, is_smooth = "time", True

    def __init__(
        self,
        x: Any,
        k: int = 20,
        *,
        cyclic: Any = None,
        straight: bool = True,
        name: str = "s",
        priors: Priors = None,
    ) -> None:
        self.name, self.cyclic = name, cyclic is not None
        column = _read(x, name)
        self.unit = {"M": "dates", "m": "durations"}.get(column.dtype.kind, "numbers")
        self.zone = str(column.dt.tz) if self.unit == "dates" and column.dt.tz else None
        self.x = self._numbers(column)
        fewest = 3 + self.cyclic
        k = as_integer(k, f"the k of {name}", fewest, MOST_KNOTS)
        low, high = (
            self._ends(cyclic) if self.cyclic else (self.x.min(initial=np.inf), self.x.max(initial=-np.inf))
        )
        distinct = np.unique(low + (self.x - low) % (high - low) if self.cyclic else self.x)
        if len(distinct) < fewest or not high - low > 1e-12 * max(abs(low), abs(high), 1e-100):
            raise ValueError(
                f"{name} needs at least {fewest} distinct values, but has {len(distinct)}; with so few, "
                "use a fixed effect"
            )
        self.knots = _core.SplineBasis.place_knots(distinct, min(k, len(distinct)) + self.cyclic, low, high)

        defaults: dict[str, Any] = {"sigma": self.default_scale()}
        if as_flag(straight, "straight") and not self.cyclic:
            defaults["slope"] = default_priors.slope(self.x)
        chosen = choose_priors(name, priors, **defaults)
        self.slope = Normal(*chosen.pop("slope").for_columns(1)) if "slope" in chosen else None
        super().__init__(name, len(self.x), chosen)

    def _numbers(self, x: Any) -> Floats:
        column: Any = _read(x, self.name)
        unit = {"M": "dates", "m": "durations"}.get(column.dtype.kind, "numbers")
        if unit != self.unit:
            raise TypeError(f"{self.name} was fitted on {self.unit}, not {unit}")
        if unit == "dates":
            if (column.dt.tz is None) != (self.zone is None):
                raise TypeError(f"{self.name} must have a time zone if and only if the fitted dates had one")
            column = (column.dt.tz_convert(self.zone).dt.tz_localize(None) if self.zone else column) - _EPOCH
        return as_design(as_floats(column if unit == "numbers" else column / _DAY, self.name), self.name)[0][
            :, 0
        ]

    def _ends(self, cyclic: Any) -> tuple[float, float]:
        name, example = f"the cyclic= of {self.name}", "such as (0, 365.25), or (0.5, 12.5) for months"
        if not pd.api.types.is_list_like(cyclic) or len(cyclic) != 2:
            raise ValueError(f"{name} must be the two ends that meet, {example}, not {cyclic!r}")
        ends = _read(list(cyclic), name)
        low, high = (self._numbers(ends) if ends.dtype.kind in "mM" else as_floats(ends, name)).tolist()
        if not low < high:
            raise ValueError(f"{name} must be two increasing ends, {example}, not {cyclic!r}")
        return low, high

    def in_users_units(self, x: Floats) -> pd.Index[Any]:
        """Numbers on the spline's axis as the dates or durations that they stand for, if they do."""
        if self.unit == "numbers":
            return pd.Index(x)
        days = pd.to_timedelta(np.round(x * 86400e3), unit="ms")
        return days if self.unit == "durations" else _EPOCH + days

    @property
    def _basis(self) -> _core.SplineBasis:
        return _core.SplineBasis(self.knots.tolist(), self.cyclic)

    @property
    def labels(self) -> pd.Index[Any]:
        """The knots."""
        return self.in_users_units(self.knots[: len(self.knots) - self.cyclic])

    def level_names(self) -> list[str]:
        return [str(level + 1) for level in range(self.n_levels)]

    def weights_at(self, x: Floats) -> Floats:
        """Coefficients by points: what turns the coefficients into the curve at these numbers on its axis."""
        return Loading(self._basis.loading(x)).share(np.eye(self.n_levels))(slice(None))

    def at_labels(self, values: Floats) -> Floats:
        return values @ self.weights_at(self.knots[: self.n_levels])

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.spline(self._basis, self.x, False)

    def factor(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.spline(self._basis, self.x, True)

    def loading(self, *new: Any) -> Loading:
        x = self._numbers(from_text(as_series(new[0], self.name), self.unit, self.name)) if new else self.x
        if not self.cyclic:
            self._warn_if_far(x)
        return Loading(self._basis.loading(x))

    def _warn_if_far(self, x: Floats) -> None:
        """Uncertainty grows with the distance, and under a log link a few far rows swamp a sum."""
        low, high = self.knots[[0, -1]]
        beyond = np.abs(x - x.clip(low, high)) / (high - low)
        if (far := np.flatnonzero(beyond > _FAR)).size:
            first, last = self.in_users_units(self.knots[[0, -1]])
            warn_caller(
                f"{len(far):,} of {len(x):,} rows (first, row {far[0]}) lie outside the range on which "
                f"{self.name} was fitted, {first} to {last}, by up to {beyond.max():.0%} of it. "
                "The curve goes on as a line, and its uncertainty can swamp a total; leave them out, or "
                "clip them to that range"
            )

    def line(self) -> Floats | None:
        return None if self.slope is None else self._basis.line(self.x)

    def slopes_in(self, values: Floats) -> Floats:
        centred = self.x - self.x.mean()
        sums = (np.bincount(levels, own * centred, self.n_levels) for levels, own in self.loading().columns)
        return np.asarray(values @ sum(sums) / (centred @ centred))

    def pattern(self) -> Pattern | None:
        return None if self.slope is None else Pattern(f"the slope of {self.name}", self.x)

    def notes(self) -> list[str]:
        shape = "cyclic" if self.cyclic else "without its straight part" if self.slope is None else "natural"
        return [f"{self.name}: a cubic spline with {self.n_levels} knots, {shape}"]
