"""Recognises dates that are written as numbers, such as 201912 and 202001, which are not evenly spaced."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

_FIRST_YEAR, _LAST_YEAR = 1800, 2199


class _Code(NamedTuple):
    """A year, followed by fields that each have a number of digits, a lowest and a highest value."""

    name: str
    fields: list[tuple[int, int, int]]
    conversion: str
    #: Fewer distinct numbers than this fit the code too often by chance.
    fewest: int = 3
    #: Whether the fields stand after a decimal point.
    decimal: bool = False

    def fits(self, times: Any) -> bool:
        """Whether all the distinct `times` are such codes, and more than one of their fields varies."""
        if len(times) < self.fewest or not _FIRST_YEAR <= times[0] <= times[-1] < 1e15:
            return False
        scaled = times * 10 ** self.fields[0][0] if self.decimal else times
        rest = np.round(scaled).astype(np.int64)
        if np.abs(scaled - rest).max() > 0.02 or (self.decimal and np.gcd.reduce(np.diff(rest)) > 2):
            return False
        varying = 0
        for digits, lowest, highest in reversed(self.fields):
            rest, field = np.divmod(rest, 10**digits)
            if field.min() < lowest or field.max() > highest:
                return False
            varying += np.ptp(field) > 0
        return bool(rest[0] >= _FIRST_YEAR and rest[-1] <= _LAST_YEAR and varying + (rest[-1] > rest[0]) > 1)


def _parse(pattern: str) -> str:
    return f"pd.to_datetime(t.astype(str), format={pattern!r})"


_MONTH, _DAY, _HOUR, _MINUTE = (2, 1, 12), (2, 1, 31), (2, 0, 24), (2, 0, 59)
_WEEK, _QUARTER = (2, 0, 53), (1, 1, 4)
_CODES = [
    _Code("YYYYMM", [_MONTH], _parse("%Y%m"), fewest=2),
    _Code("YYYYWW", [_WEEK], "pd.to_datetime(t.astype(str) + '1', format='%G%V%u'), for ISO weeks", fewest=2),
    _Code("YYYYQ", [_QUARTER], "t // 10 + (t % 10 - 1) / 4", fewest=4),
    _Code("YYYYDDD", [(3, 1, 366)], _parse("%Y%j")),
    _Code("YYYYMMDD", [_MONTH, _DAY], _parse("%Y%m%d"), fewest=2),
    _Code("YYYYMMDDHH", [_MONTH, _DAY, _HOUR], _parse("%Y%m%d%H")),
    _Code("YYYYMMDDHHMM", [_MONTH, _DAY, _HOUR, _MINUTE], _parse("%Y%m%d%H%M")),
    _Code("YYYYMMDDHHMMSS", [_MONTH, _DAY, _HOUR, _MINUTE, _MINUTE], _parse("%Y%m%d%H%M%S")),
    _Code("YYYY.Q", [_QUARTER], "t // 1 + (t % 1 * 10 - 1) / 4", decimal=True),
    _Code("YYYY.MM", [_MONTH], "t // 1 + (t % 1 * 100 - 1) / 12", decimal=True),
    _Code("YYYY.WW", [_WEEK], "the date on which each week starts", fewest=8, decimal=True),
]


def refuse_coded_dates(times: Any, name: str, otherwise: str) -> None:
    """`times` are distinct and increasing. `otherwise` is the way out if they are plain numbers after all."""
    code = next((code for code in _CODES if code.fits(times)), None)
    if code is None:
        return
    jump = np.diff(times).argmax()
    raise ValueError(
        f"{name} looks like dates written as {code.name} (not numbers on a line, as the step from "
        f"{times[jump]:.15g} to {times[jump + 1]:.15g} shows); convert the column t with {code.conversion}, "
        f"or if these are plain numbers, {otherwise}"
    )
