"""The priors of the thresholds between ordered categories: independent normals, given that they increase."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gibbous.checks import Floats
from gibbous.priors import Normal, Prior

_POINTS = 2000  # of the grid, for each prior


def normal(mean: float, sd: float) -> Prior:
    return Prior("normal", {"mean": float(mean), "sd": float(sd)})


def as_cut_priors(given: object, name: str, count: int) -> list[Prior]:
    if not isinstance(given, Normal):
        raise TypeError(f"the prior of {name} must be prior_normal(mean, sd), not {given!r}")
    return [normal(*pair) for pair in zip(*given.for_columns(count), strict=True)]


def draw_increasing(priors: Sequence[Prior], n_draws: int, rng: np.random.Generator) -> Floats:
    """Draws by thresholds. On a fine grid, the weight of each value of one is summed over all the values
    of those below it; then they are drawn from the top down, each below the last."""
    means, sds = np.array([list(prior.parameters.values()) for prior in priors]).T[:, :, None]
    grid = np.unique(means + sds * np.linspace(-8, 8, _POINTS))
    if len(priors) > 1:  # priors in the wrong order push their thresholds together, far out between them
        grid = np.union1d(grid, np.linspace(means.min(), means.max(), _POINTS))
    middles, log_widths = (grid[1:] + grid[:-1]) / 2, np.log(np.diff(grid))
    totals, below = [], np.zeros(len(middles))
    for log_density in -(((middles - means) / sds) ** 2) / 2:
        totals.append(np.append(-np.inf, np.logaddexp.accumulate(log_density + log_widths + below)))
        below = np.logaddexp(totals[-1][1:], totals[-1][:-1])
    draws = [np.full(n_draws, grid[-1])]
    for total in totals[::-1]:
        total[0] = total[1] - 40
        draws.append(
            np.interp(np.interp(draws[-1], grid, total) - rng.exponential(size=n_draws), total, grid)
        )
    return np.column_stack(draws[:0:-1])
