"""Fields in time. `time` holds numbers, dates, periods or ordered categories; see `TimeGrid` for `step`."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints, as_integer
from gibbous.priors import Normal, prior_uniform
from gibbous.saving.records import record
from gibbous.terms.base import Pattern, Predictor, Priors, Term, choose_priors, look_up
from gibbous.terms.season_checks import require_sure_step
from gibbous.terms.time_grid import MOST_TIMES, TimeGrid


@record(None, "grid")
class TemporalTerm(Term):
    """A term on a regular grid of times."""

    fewest_times = 1
    #: Whether a time stands for its reading on the local clock, even where that repeats or skips an hour.
    keeps_to_clock = False

    def __init__(self, time: Any, step: Any, name: str, priors: Priors) -> None:
        self.grid = TimeGrid(time, step, name, keep_to_clock=self.keeps_to_clock)
        if self.grid.size < self.fewest_times:
            raise ValueError(f"{name} needs at least {self.fewest_times} times, but has {self.grid.size}")
        sigma = default_priors.scale(self.n_effects)
        chosen = choose_priors(name, priors, sigma=sigma, **self._other_priors())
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
    def n_effects(self) -> int:
        return self.grid.size

    @abstractmethod
    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, rng: np.random.Generator) -> Floats:
        """Each draw's values after these successive numbers of steps beyond the end of its path."""

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        path, hyper = self.effects(draws), draws[:, : len(self.summary_names)]
        if not new:
            return look_up(path, self.grid.positions)
        times = self.grid.locate(new[0])
        codes, outside = times.copy(), np.empty((len(draws), 0))
        for side, (distance, oriented) in enumerate(
            [(times - self.grid.size + 1, path), (-times, path[:, ::-1])]
        ):
            reached, position = np.unique(distance[distance > 0], return_inverse=True)
            if len(reached):
                codes[distance > 0] = self.grid.size + outside.shape[1] + position
                rng = np.random.default_rng([seed, side])
                outside = np.hstack(
                    [outside, self._continue(hyper, oriented, np.diff(reached, prepend=0), rng)]
                )
        return look_up(path, codes, lambda columns: outside[:, columns])


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=1, keepdims=True))


@record("rw1")
class RW1(Series):
    """A random walk with increments N(0, sigma^2), which sums to zero over the grid."""

    fewest_times = 2

    def __init__(self, time: Any, step: Any = None, *, name: str = "rw1", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)

    def build(self) -> _core.Term:
        return _core.rw1(self.name, self.grid.positions, self.grid.size, self.priors["sigma"].build())

    def pattern(self) -> Pattern:
        return Pattern(f"the trend of {self.name}", self.grid.positions.astype(np.float64), may_repeat=True)

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        sigma = self._draw_hyperparameters(n_draws, rng)
        return np.hstack(
            [sigma, sigma * _centred(rng.standard_normal((n_draws, self.grid.size)).cumsum(axis=1))]
        )

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, rng: np.random.Generator) -> Floats:
        noise = np.sqrt(jumps) * rng.standard_normal((len(jumps), len(path))).T
        return np.asarray(path[:, -1:] + hyper * noise.cumsum(axis=1))


@record("rw2", "slope")
class RW2(Series):
    """A walk with second differences N(0, sigma^2) that is orthogonal to every straight line, plus a line.

    The line's slope per step has the prior "slope", by default a covariate's.
    """

    fewest_times = 3

    def __init__(self, time: Any, step: Any = None, *, name: str = "rw2", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)
        slope: Any = self.priors.pop("slope")
        self.slope: Normal = Normal(*slope.for_columns(1))

    def _other_priors(self) -> dict[str, Any]:
        return {"slope": default_priors.slope(self.grid.positions.astype(np.float64))}

    def build(self) -> _core.Term:
        sigma = self.priors["sigma"].build()
        return _core.rw2(
            self.name, self.grid.positions, self.grid.size, self.slope.mean[0], self.slope.sd[0], sigma
        )

    def pattern(self) -> Pattern:
        return Pattern(f"the slope of {self.name}", self.grid.positions.astype(np.float64))

    def describe_priors(self) -> list[str]:
        return [*super().describe_priors(), f"{self.name}.slope ~ {self.slope!r}, per step"]

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        sigma = self._draw_hyperparameters(n_draws, rng)
        walk = sigma * _centred(rng.standard_normal((n_draws, self.grid.size)).cumsum(axis=1).cumsum(axis=1))
        line = np.arange(self.grid.size) - (self.grid.size - 1) / 2
        slope = rng.normal(self.slope.mean, self.slope.sd, n_draws)
        return np.hstack([sigma, walk + np.outer(slope - walk @ line / (line @ line), line)])

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, rng: np.random.Generator) -> Floats:
        # Over h steps the slope gains a sum S of h innovations. The level gains h times the old slope, plus
        # (h + 1) S / 2, plus an independent remainder of variance (h^3 - h) sigma^2 / 12.
        h = jumps.astype(np.float64)
        first, second = hyper * rng.standard_normal((len(h), 2, len(path))).transpose(1, 2, 0)
        gain = np.sqrt(h) * first
        old_slope = path[:, -1:] - path[:, -2:-1] + gain.cumsum(axis=1) - gain
        rise = h * old_slope + (h + 1) * gain / 2 + np.sqrt((h**3 - h) / 12) * second
        return np.asarray(path[:, -1:] + rise.cumsum(axis=1))


@record("ar1")
class AR1(Series):
    """A stationary autoregression, x[t] = rho x[t - 1] + N(0, sigma^2)."""

    def __init__(self, time: Any, step: Any = None, *, name: str = "ar1", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)

    def _other_priors(self) -> dict[str, Any]:
        return {"rho": prior_uniform(-1, 1)}

    def build(self) -> _core.Term:
        sigma, rho = self._built_priors()
        return _core.ar1(self.name, self.grid.positions, self.grid.size, sigma, rho)

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        hyper = self._draw_hyperparameters(n_draws, rng)
        first = hyper[:, :1] / np.sqrt(1 - hyper[:, 1:] ** 2) * rng.standard_normal((n_draws, 1))
        return np.hstack(
            [hyper, first, self._continue(hyper, first, np.ones(self.grid.size - 1, np.int64), rng)]
        )

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, rng: np.random.Generator) -> Floats:
        sigma, rho = hyper.T
        values, last = rng.standard_normal((len(jumps), len(path))), path[:, -1]
        for k, jump in enumerate(jumps):
            kept = rho**jump
            last = values[k] = kept * last + sigma * np.sqrt((1 - kept**2) / (1 - rho**2)) * values[k]
        return values.T


@record("iid")
class IID(Series):
    """An independent effect for each time, N(0, sigma^2)."""

    def __init__(self, time: Any, step: Any = None, *, name: str = "iid", priors: Priors = None) -> None:
        super().__init__(time, step, name, priors)

    def build(self) -> _core.Term:
        return _core.random_intercept(
            self.name, self.grid.positions, self.grid.size, self.priors["sigma"].build()
        )

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        sigma = self._draw_hyperparameters(n_draws, rng)
        return np.hstack([sigma, self._continue(sigma, sigma, np.ones(self.grid.size, np.int64), rng)])

    def _continue(self, hyper: Floats, path: Floats, jumps: Ints, rng: np.random.Generator) -> Floats:
        return hyper * rng.standard_normal((len(jumps), len(path))).T


@record("seasonal", "period")
class Seasonal(TemporalTerm):
    """A zero-sum random walk on a ring of `period` steps of the grid. The first time is season 1."""

    keeps_to_clock = True

    def __init__(
        self, time: Any, period: int = 12, step: Any = None, *, name: str = "seasonal", priors: Priors = None
    ) -> None:
        self.period = as_integer(period, f"the period of {name}", 2, MOST_TIMES)
        super().__init__(time, step, name, priors)
        if step is None:
            require_sure_step(self.grid, self.period)

    def build(self) -> _core.Term:
        return _core.seasonal(self.name, self.grid.positions, self.period, self.priors["sigma"].build())

    @property
    def labels(self) -> pd.Index[Any]:
        return pd.RangeIndex(1, self.period + 1)

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        sigma = self._draw_hyperparameters(n_draws, rng)
        steps = _centred(rng.standard_normal((n_draws, self.period)))
        return np.hstack([sigma, sigma * _centred(steps.cumsum(axis=1))])

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        return look_up(
            self.effects(draws), (self.grid.locate(new[0]) if new else self.grid.positions) % self.period
        )
