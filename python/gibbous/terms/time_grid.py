"""Places numbers, dates, periods or ordered categories on a regular grid."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Ints, as_floats, as_integer, as_number, require_rows
from gibbous.labels import match
from gibbous.saving.plain import Plain
from gibbous.saving.records import record
from gibbous.series import as_series
from gibbous.terms.time_codes import refuse_coded_dates

MOST_TIMES = 5_000_000
HOUR, DAY = 3_600_000_000, 86_400_000_000  #: in microseconds
#: The part of a step by which a time written as a decimal fraction, such as 1969.083, may lie off the grid.
_ROUNDING = 0.02
_EPOCH = np.datetime64("1970-01-01")  # a Thursday, so weekday 0
_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12}


@record("time_grid", "name kind known unit day by_clock origin step size positions")
class TimeGrid(Plain):
    """The times from the first to the last, gaps included. The step is the gaps' greatest common divisor,
    unless given: a number, or for dates a frequency such as "7D", "B" (Monday to Friday), "MS" or "YS".

    Each kind of time is counted in ticks: its own value, a period's ordinal, a category's position, or
    months, weekdays or microseconds for dates.

    Times with a zone follow its clock. Unless `keep_to_clock`, they follow elapsed time where that is the
    evener of the two, as it is for steps of an hour or less, which the clock repeats or skips twice a year.
    """

    def __init__(self, time: Any, step: Any, name: str, *, keep_to_clock: bool = False) -> None:
        self.name = name
        column = _read(time, name)
        if len(column) == 0:
            raise ValueError(f"{name} must have at least one row")
        self.kind = _kind_of(column, name)
        self.known: pd.Index[Any] = (
            column.cat.categories if self.kind == "categories" else pd.Index(column.array[[column.argmin()]])
        )
        self.unit, self.day, self.by_clock = "tick", 0, True
        if self.kind == "dates":
            step = self._choose_calendar(pd.DatetimeIndex(column.unique()), step, keep_to_clock)
        row_ticks = self._ticks(column)
        ticks = np.unique(row_ticks)
        self.origin = ticks[0].item()
        span = ticks[-1].item() - self.origin
        if not span < 2**62:
            raise ValueError(f"{name} spans too long a time, {span:g}; give it in a larger unit")
        if step is None and self.kind == "numbers":
            refuse_coded_dates(ticks, name, "give their step, as in step=1")
        if step is None:
            self.step = _common_step(ticks - self.origin, name) if span else 1
        elif self.kind == "numbers":
            self.step = as_number(step, "step", positive=True)
        else:
            self.step = as_integer(step, "step", 1, 2**62)
        if span / self.step >= MOST_TIMES:
            raise ValueError(
                f"a grid from the first to the last value of {name} would have {span / self.step + 1:,.0f} "
                f"times, and the limit is {MOST_TIMES:,}; round the times to a coarser step"
            )
        self.size: int = round(span / self.step) + 1
        self.positions = self._place(row_ticks, column)  #: of the given times

    def _choose_calendar(self, dates: pd.DatetimeIndex, step: Any, keep_to_clock: bool) -> int | None:
        """Sets the unit in which dates are counted, and returns `step` in that unit."""
        clock = dates.tz_localize(None)
        daily = (clock - clock.normalize()).nunique() == 1
        self.day = 31 if clock.is_month_end.all() else int(clock.day.max())
        monthly = daily and bool((clock.day == np.minimum(self.day, clock.days_in_month)).all())
        count, self.unit = (None, "month" if monthly else "microsecond") if step is None else _date_step(step)
        if self.unit == "month" and not monthly:
            raise ValueError(
                f"{self.name} can step by months only if its dates share a day of the month; to take each "
                "date as its month, convert them with .dt.to_period('M')"
            )
        if self.unit == "microsecond" and dates.tz is not None and not (daily or keep_to_clock):
            on_clock, elapsed = (np.gcd.reduce(np.diff(_microseconds(each))) for each in (clock, dates))
            if count is None:
                self.by_clock = bool(on_clock >= elapsed and on_clock > HOUR)
            else:
                self.by_clock = bool(count > HOUR and on_clock % count == 0)
        return count

    def _ticks(self, column: pd.Series[Any]) -> Any:
        if self.kind == "categories":
            positions = match(column, self.known, self.name)[0]
            require_rows(positions < len(self.known), self.name, "hold the fitted categories", column)
            return positions
        if _kind_of(column, self.name) != self.kind or (
            self.kind == "periods" and column.dtype != self.known.dtype
        ):
            raise TypeError(f"{self.name} was fitted on {self.kind} ({self.known.dtype}), not {column.dtype}")
        if self.kind == "numbers":
            return column.to_numpy() if column.dtype == np.int64 else as_floats(column, self.name)
        if self.kind == "periods":
            return column.astype(np.int64).to_numpy()
        dates, first = pd.DatetimeIndex(column), self.known[0]
        if (dates.tz is None) != (first.tz is None):
            raise TypeError(f"{self.name} must have a time zone if and only if the fitted dates had one")
        if dates.tz is not None:
            dates = dates.tz_convert(first.tz if self.by_clock else "UTC").tz_localize(None)
        if self.unit == "microsecond":
            return _microseconds(dates)
        if self.unit == "month":
            ticks = dates.to_numpy().astype("datetime64[M]").astype(np.int64)
            days = f"day {self.day} of a month (or the last of a shorter one)"
        else:
            ticks = np.busday_count(_EPOCH, dates.to_numpy().astype("datetime64[D]"))
            days = "Monday to Friday"
        if not (aligned := dates == self._dates_of(ticks)).all():
            require_rows(aligned, self.name, f"fall on {days}, at one time of day", column.astype(str))
        return ticks

    def _dates_of(self, ticks: Ints) -> pd.DatetimeIndex:
        """The dates, without a zone, that ticks stand for."""
        if self.unit == "microsecond":
            return pd.DatetimeIndex(ticks.astype("datetime64[us]"))
        if self.unit == "month":
            starts = pd.DatetimeIndex(ticks.astype("datetime64[M]"))
            days = starts + pd.to_timedelta(np.minimum(self.day, starts.days_in_month) - 1, unit="D")
        else:
            days = pd.DatetimeIndex(np.busday_offset(_EPOCH, ticks))
        first = self.known[0].tz_localize(None)
        return pd.DatetimeIndex(days + (first - first.normalize()))

    def locate(self, time: Any) -> Ints:
        """Each time's position, which is negative before the first time and `size` or more after the last."""
        column = _read(time, self.name)
        if len(column) == 0:
            return np.empty(0, np.int64)
        column = from_text(column, self.kind, self.name, getattr(self.known, "freq", None))
        ticks = self._ticks(column)
        if self.kind == "numbers" and self.size < 400:
            # Codes such as 201901 to 201912 are evenly spaced within a year, and show themselves only now.
            fitted = self.origin + self.step * np.arange(self.size)
            refuse_coded_dates(np.union1d(fitted, ticks), self.name, "subtract the first from all, and refit")
        return self._place(ticks, column)

    def _place(self, ticks: Any, column: pd.Series[Any]) -> Ints:
        with np.errstate(over="ignore"):
            near = np.abs(ticks.astype(np.float64) - self.origin) < min(1e9 * self.step, 2.0**62)
        require_rows(near, self.name, "lie within 1e9 steps of the fitted times", ticks)
        steps = (ticks - self.origin) / self.step
        whole = ticks.dtype.kind == "i" and float(self.step).is_integer() and float(self.origin).is_integer()
        on_grid = np.abs(steps - np.round(steps)) <= (0 if whole else _ROUNDING)
        if not on_grid.all():
            require_rows(on_grid, self.name, f"lie on the grid ({self})", column.astype(str))
        return np.asarray(np.round(steps), np.int64)

    @property
    def labels(self) -> pd.Index[Any]:
        return self._labels_at(np.arange(self.size))

    def _labels_at(self, positions: Ints) -> pd.Index[Any]:
        ticks = self.origin + self.step * positions
        if self.kind == "categories":
            return self.known.take(ticks)
        if self.kind == "periods":
            return pd.PeriodIndex.from_ordinals(ticks, freq=self.known[0].freq)
        if self.kind == "numbers":
            if ticks.dtype.kind == "f":
                ticks = np.round(ticks, min(300, 6 - int(np.floor(np.log10(self.step)))))
                whole = ((ticks % 1 == 0) & (np.abs(ticks) < 2**53)).all()
                ticks = ticks.astype(np.int64) if whole else ticks
            labels: pd.Index[Any] = pd.Index(ticks)
            return labels
        dates, zone = self._dates_of(ticks), self.known[0].tz
        if zone is None or not self.by_clock:
            return dates if zone is None else dates.tz_localize("UTC").tz_convert(zone)
        return dates.tz_localize(zone, ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward")

    def __str__(self) -> str:
        first, last = self._labels_at(np.array([0, self.size - 1])).astype(str)
        step = f"{self.step:g}" + ("" if self.unit == "tick" else f" {self.unit}{'s' * (self.step > 1)}")
        if self.unit == "microsecond":
            step = str(pd.Timedelta(self.step, "us")).removesuffix(" 00:00:00")
        return f"{self.size:,} times from {first} to {last}, in steps of {step}"


def _read(time: Any, name: str) -> pd.Series[Any]:
    column = as_series(time, name)
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.dtype.ordered:
        column = as_series(column.astype(object), name)
    if column.hasnans:
        require_rows(column.notna().to_numpy(), name, "not be missing", column.astype(object))
    return column


def from_text(column: pd.Series[Any], kind: str, name: str, freq: Any = None) -> pd.Series[Any]:
    """New times that come as text, read as the fitted `kind`. Dates must start with the year, since
    01/02/2020 could be either of two days."""
    if kind not in ("numbers", "dates", "periods") or pd.api.types.infer_dtype(column) != "string":
        return column
    if kind == "numbers":
        return pd.Series(as_floats(column, name))
    rule = f"hold {kind}, or text that starts with the year, such as '2020-01-31'"
    require_rows(column.str.match(r"\d{4}(?!\d)").to_numpy(bool), name, rule, column)
    try:
        if kind == "periods":
            return pd.Series(pd.PeriodIndex(column, freq=freq))
        has_zone = column.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d)")
        require_rows((has_zone == has_zone.iloc[0]).to_numpy(bool), name, "all have a zone, or none", column)
        return pd.to_datetime(column, format="ISO8601", utc=bool(has_zone.iloc[0]))
    except ValueError as error:
        raise ValueError(f"{name} must {rule}: {str(error).splitlines()[0]}") from None


def _kind_of(column: pd.Series[Any], name: str) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categories"
    if isinstance(column.dtype, pd.PeriodDtype):
        return "periods"
    if column.dtype.kind in "biufM":
        return "dates" if column.dtype.kind == "M" else "numbers"
    raise TypeError(
        f"{name} must hold numbers, dates, periods or ordered categories, not values such as "
        f"{column.iloc[0]!r}; convert it with pd.to_datetime or pd.Categorical(..., ordered=True)"
    )


def _microseconds(dates: pd.DatetimeIndex) -> Ints:
    return np.asarray(dates.as_unit("us").astype(np.int64))


def _date_step(step: Any) -> tuple[int, str]:
    """A count, and its unit."""
    try:
        offset: Any = pd.tseries.frequencies.to_offset(
            pd.Timedelta(step) if isinstance(step, np.timedelta64) else step
        )
        code = offset.rule_code.partition("-")[0]
        if code in ("MS", "ME", "QS", "QE", "YS", "YE"):
            return offset.n * _MONTHS_IN[code[0]], "month"
        if code == "B":
            return offset.n, "weekday"
        days = {"W": 7, "D": 1}.get(code)
        length = pd.Timedelta(offset) if days is None else pd.Timedelta(days=days * offset.n)
        return length // pd.Timedelta(1, "us"), "microsecond"
    except (ValueError, TypeError, NotImplementedError):
        raise ValueError(
            f"the step of dates must be one such as '7D', 'B', 'MS', 'QS' or 'YS', not {step!r}"
        ) from None


def _common_step(times: Any, name: str) -> float:
    """The greatest common divisor of increasing times that start at 0, up to the rounding of fractions."""
    if times.dtype.kind == "i" or (times % 1 == 0).all():
        return int(np.gcd.reduce(times.astype(np.int64)))
    gaps = np.diff(times)
    smallest = gaps[gaps > 1e-9 * times[-1]].min()
    # A coarse exact divisor beats a rounded one, which beats the unit of the last decimal.
    exact = [(parts, 1e-4) for parts in range(1, 1001)]
    for parts, tolerance in [*exact[:20], (1, _ROUNDING), *exact[20:]]:
        counts = np.round(gaps / (smallest / parts))
        step = times[-1] / counts.sum()
        if np.abs(times[1:] / step - np.cumsum(counts)).max() <= tolerance:
            return float(step)
    raise ValueError(f"the values of {name} do not lie on a regular grid; round them to a common step")
