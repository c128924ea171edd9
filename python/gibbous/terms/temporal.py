"""Fields in time: walks for trends and seasons, and an autoregression for what passes.

`time` holds numbers, dates, periods or ordered categories; see `TimeGrid` for `step`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints, as_number
from gibbous.priors import Normal, prior_uniform
from gibbous.saving.records import record
from gibbous.terms.base import Pattern, Priors, choose_priors
from gibbous.terms.field import FieldTerm, Loading, Spelling
from gibbous.terms.season_checks import require_sure_step
from gibbous.terms.time_grid import MOST_TIMES, TimeGrid


@record(None, "grid")
class TemporalTerm(FieldTerm):
    """A term on a regular grid of times."""

    role = "time"
    fewest_times = 1
    #: Whether a time stands for its reading on the local clock, even where that repeats or skips an hour.
    keeps_to_clock = False

    def __init__(self, time: Any, step: Any, name: str, priors: Priors) -> None:
        self.grid = TimeGrid(time, step, name, keep_to_clock=self.keeps_to_clock)
        if self.grid.size < self.fewest_times:
            raise ValueError(f"{name} needs at least {self.fewest_times} times, but has {self.grid.size}")
        chosen = choose_priors(name, priors, sigma=self.default_scale(), **self._other_priors())
        super().__init__(name, len(self.grid.positions), chosen)

    def _other_priors(self) -> dict[str, Any]:
        return {}

    def notes(self) -> list[str]:
        empty = self.grid.size - len(np.unique(self.grid.positions))
        return [f"{self.name}: {self.grid}" + (f"; {empty:,} without rows" if empty else "")]


class Series(TemporalTerm):
    """A Markov process with an effect for each time. It looks the same backwards, so it is continued in the
    same way before the first time as after the last."""

    @property
    def labels(self) -> pd.Index[Any]:
        return self.grid.labels

    @property
    def n_levels(self) -> int:
        return self.grid.size

    @abstractmethod
    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, shocks: Floats) -> Floats:
        """Each path's values after these successive numbers of steps beyond its end; see `extend`."""

    def loading(self, *new: Any) -> Loading:
        if not new:
            return Loading.of(self.grid.positions)
        levels = self.grid.locate(new[0])
        outside = (levels < 0) | (levels >= self.grid.size)
        times, number = np.unique(levels[outside], return_inverse=True)
        levels[outside] = self.grid.size + number
        return Loading.of(levels, times)

    def extend(self, hyper: Floats, values: Floats, new: Any, shocks: Floats) -> Floats:
        before, after = -new[new < 0][::-1], new[new >= 0] - self.grid.size + 1
        earlier, later = np.split(shocks, [self.shocks_per_level * len(before)], axis=1)
        back = self._continue(hyper, values[:, ::-1], np.diff(before, prepend=0), earlier)
        return np.hstack([back[:, ::-1], self._continue(hyper, values, np.diff(after, prepend=0), later)])


@record("rw1")
class RW1(Series):
    """A random walk with increments N(0, sigma^2), which sums to zero over the grid."""

    kind, spelling = "rw1", Spelling()
    fewest_times = 2

    def __init__(self, time: Any, step: Any = None, *, name: str = "rw1", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.rw1(self.n_levels)

    def pattern(self) -> Pattern:
        return Pattern(f"the trend of {self.name}", self.grid.positions.astype(np.float64), may_repeat=True)

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, shocks: Floats) -> Floats:
        return np.asarray(path[:, -1:] + (np.sqrt(jumps) * shocks).cumsum(axis=1))


@record("rw2", "slope")
class RW2(Series):
    """A walk with second differences N(0, sigma^2) that is orthogonal to every straight line, plus a line.

    The line's slope per step has the prior "slope", by default a covariate's.
    """

    kind, spelling = "rw2", Spelling()
    fewest_times, shocks_per_level = 3, 2

    def __init__(self, time: Any, step: Any = None, *, name: str = "rw2", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)
        slope: Any = self.priors.pop("slope")
        self.slope = Normal(*slope.for_columns(1))

    def _other_priors(self) -> dict[str, Any]:
        return {"slope": default_priors.slope(self.grid.positions.astype(np.float64))}

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.rw2(self.n_levels)

    def line(self) -> Floats:
        return np.arange(self.n_levels, dtype=np.float64) - (self.n_levels - 1) / 2

    def describe_priors(self) -> list[str]:
        *others, slope = super().describe_priors()
        return [*others, f"{slope}, per step"]

    def pattern(self) -> Pattern:
        return Pattern(f"the slope of {self.name}", self.grid.positions.astype(np.float64))

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, shocks: Floats) -> Floats:
        # Over h steps the slope gains a sum S of h innovations. The level gains h times the old slope, plus
        # (h + 1) S / 2, plus an independent remainder of variance (h^3 - h) sigma^2 / 12.
        h = jumps.astype(np.float64)
        first, second = shocks[:, ::2], shocks[:, 1::2]
        gain = np.sqrt(h) * first
        old_slope = path[:, -1:] - path[:, -2:-1] + gain.cumsum(axis=1) - gain
        rise = h * old_slope + (h + 1) * gain / 2 + np.sqrt((h**3 - h) / 12) * second
        return np.asarray(path[:, -1:] + rise.cumsum(axis=1))


@record("ar1")
class AR1(Series):
    """A stationary autoregression, `x[t] = rho x[t - 1] + N(0, sigma^2)`."""

    kind, spelling = "ar1", Spelling()

    def __init__(self, time: Any, step: Any = None, *, name: str = "ar1", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)

    def _other_priors(self) -> dict[str, Any]:
        return {"rho": prior_uniform(-1, 1)}

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.ar1(self.n_levels, *priors)

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, shocks: Floats) -> Floats:
        rho, values, last = hyper[:, 0], shocks.T.copy(), path[:, -1]
        for k, jump in enumerate(jumps):
            kept = rho**jump
            last = values[k] = kept * last + np.sqrt((1 - kept**2) / (1 - rho**2)) * values[k]
        return values.T


@record("iid")
class IID(Series):
    """An independent effect for each time, N(0, sigma^2)."""

    kind = "iid"

    def __init__(self, time: Any, step: Any = None, *, name: str = "iid", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.iid(self.n_levels)

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, shocks: Floats) -> Floats:
        return shocks


@record("seasonal", "period")
class Seasonal(TemporalTerm):
    """A zero-sum random walk on a ring of `period` steps of the grid. The first time is season 1.

    A period such as 52.18 has the nearest whole number of seasons, and a time between two gets a weighted
    mean.
    """

    kind, spelling = "seasonal", Spelling(then=["period"])
    keeps_to_clock = True

    def __init__(
        self,
        time: Any,
        period: float = 12,
        step: Any = None,
        *,
        name: str = "seasonal",
        priors: Priors = None,
    ) -> None:
        steps = as_number(period, f"the period of {name}")
        if not 2 <= steps <= MOST_TIMES:
            raise ValueError(
                f"the period of {name} must be between 2 and {MOST_TIMES:,} steps, not {period!r}"
            )
        self.period = int(steps) if steps % 1 == 0 else steps
        super().__init__(time, step, name, priors)
        if step is None:
            require_sure_step(self.grid, self.n_levels)

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.seasonal(self.n_levels)

    @property
    def labels(self) -> pd.Index[Any]:
        return pd.RangeIndex(1, int(self.period + 0.5) + 1)

    def loading(self, *new: Any) -> Loading:
        return Loading(
            _core.seasonal_loading(self.grid.locate(new[0]) if new else self.grid.positions, self.period)
        )
