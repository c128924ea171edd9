"""Refuses to count a season's period in a guessed step that the times themselves put in doubt."""

from __future__ import annotations

import numpy as np
import pandas as pd

from gibbous.checks import Ints
from gibbous.terms.time_grid import DAY, HOUR, TimeGrid

#: For each unit of ticks: a length in ticks, and how many of that length make a day, a week or a year.
_USUAL_PERIODS = {
    "microsecond": [(HOUR, [24, 168]), (DAY, [7, 365, 366]), (7 * DAY, [52, 53])],
    "month": [(1, [12]), (3, [4])],
}
#: The same for pandas periods, by the start of their frequency's name.
_USUAL_OF_FREQUENCY = {"h": [24, 168], "D": [7, 365, 366], "W": [52, 53], "M": [12], "Q": [4]}


def require_sure_step(grid: TimeGrid, period: int) -> None:
    """Raises unless `period` steps of the grid, whose step was guessed, are surely the cycle meant."""
    filled = np.unique(grid.positions)
    usual = _usual_periods(grid)
    cycles = _calendar_cycles(grid, usual)
    if period in cycles or len(filled) < 2 or (grid.kind == "categories" and grid.step == 1):
        return
    # Quarterly dates with a period of 12, or hours 0, 3, ..., 21 with 24: the period counts a finer unit.
    in_finer_unit = any(length < grid.step and period in counts for length, counts in usual)
    within_one_cycle = grid.step > 1 and period > (grid.size - 1) * grid.step
    if in_finer_unit or within_one_cycle or grid.kind == "categories":
        doubt = f"so the cycle would be {period:,} such steps long"
        advice = "Give the step that the period counts, with step="
    elif 2 * len(filled) < grid.size or (len(filled) > 3 and np.median(np.diff(filled)) >= 2):
        doubt = f"and {grid.size - len(filled):,} of those times have no rows"
        advice = (
            "Give the step that the period counts, with step=. Times that are not evenly spaced must first "
            "be rounded, as by .dt.to_period('M') or .dt.round('D'), or put in their local time zone"
        )
    elif skip := _regular_skip(filled, period, cycles):
        doubt = f"and the same {skip[0]:,} of every {skip[1]:,} have no rows"
        advice = (
            "If the period counts those too, give that step, with step=. If not, number the times that occur "
            "1, 2, ..., or for Monday to Friday give dates and step='B'"
        )
    else:
        return
    raise ValueError(
        f"the step in which {grid.name} counts its period of {period:,} is in doubt: the times suggest a "
        f"grid of {grid}, {doubt}. {advice}"
    )


def _usual_periods(grid: TimeGrid) -> list[tuple[int, list[int]]]:
    if isinstance(grid.known, pd.PeriodIndex):
        counts = _USUAL_OF_FREQUENCY.get(grid.known.freqstr.partition("-")[0])
        return [(1, counts)] if counts else []
    return _USUAL_PERIODS.get(grid.unit, [])


def _calendar_cycles(grid: TimeGrid, usual: list[tuple[int, list[int]]]) -> list[int]:
    """The numbers of the grid's steps in a day, a week and a year, where these are whole."""
    lengths = [length * count for length, counts in usual for count in counts]
    return sorted({int(length // grid.step) for length in lengths if length % grid.step == 0} - {1})


def _regular_skip(filled: Ints, period: int, calendar: list[int]) -> tuple[int, int] | None:
    """(k, c) if most gaps come from skipping the same k of every c times, as weekdays do, and the period
    does not span whole such cycles. Outside the calendar's cycles, c - k must be the period itself."""
    size = int(filled[-1]) + 1
    empty = size - len(filled)
    for cycle in [*calendar, *range(period + 1, period + min(period, 60) + 1)]:
        if empty < 3 or period % cycle == 0 or cycle > size:
            continue
        never = np.flatnonzero(np.bincount(filled % cycle, minlength=cycle) == 0)
        explained = len(never) * (size // cycle) + (never < size % cycle).sum()
        repeated = explained >= max(3, 2 * len(never)) and 3 * explained >= 2 * empty
        if repeated and (cycle in calendar or cycle - len(never) == period):
            return len(never), cycle
    return None
