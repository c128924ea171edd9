"""The default priors of `glmm` and `gibbous.terms`. bench/default_priors.py is the study they were chosen on.

They depend on the design and never on the response, and not on any column's units or origin. Their sizes
are in the unit of `for_predictor`. What C++ users need too is worked out in the core (default_priors.hpp and
coefficient_prior.hpp).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from gibbous import _core
from gibbous.checks import Floats
from gibbous.priors import Normal, Prior, prior_half_cauchy, prior_half_normal, prior_log_normal, prior_normal
from gibbous.sparse_columns import SparseColumns

#: Where a range's prior is centred, and its sd, as shares of the log distances that the sites span.
_RANGE_SHARES = {"whole": (0.6, 0.35), "local": (0.3, 0.25), "regional": (1.0, 0.25)}
_MOST_PROBED_SITES = 2000

_predictor = ContextVar("predictor", default=(0.0, 1.0, 10.0))


@contextmanager
def for_predictor(
    location: float = 0.0, unit: float = 1.0, level_sd: float = 10.0, offset: Floats | None = None
) -> Iterator[None]:
    """Terms that are made inside this get the defaults for a linear predictor that lies near `location`, and
    in which `unit` is a notable change: 0 and 1 under a log or logit link. The level's prior has an sd of
    `level_sd` units, and undoes the mean of `offset`, so that an exposure's units do not matter."""
    finite = np.empty(0) if offset is None else offset[np.isfinite(offset)]
    token = _predictor.set((location - (float(finite.mean()) if len(finite) else 0), unit, level_sd))
    try:
        yield
    finally:
        _predictor.reset(token)


def location() -> float:
    return _predictor.get()[0]


def _unit() -> float:
    return _predictor.get()[1]


def coefficients(
    X: SparseColumns, given: list[tuple[float, float] | None]
) -> tuple[Floats, SparseColumns, Floats, Floats]:
    """The mean, mixing and sd of `FixedEffects`, and the weights of the columns that add up to the level.

    The level, at the covariates' centres, is N(location, level_sd^2). Each level of a factor has an effect
    N(0, 2.5^2), or N(0, 1.25^2) if it is rare. A covariate, freed of the columns before it, has an effect
    N(0, 5^2) over its spread.
    """
    own = [prior and _core.Normal(*prior) for prior in given]
    mean, mixing, sd, level = _core.default_coefficient_prior(X.parts, own, *_predictor.get())
    return mean, SparseColumns(*mixing), sd, level


def slope(column: Floats) -> Normal:
    """For the straight part of a term, which is one more covariate."""
    return prior_normal(0, _core.default_slope_sd * _unit() / _core.column_spread(column))


def scale(n_levels: float, factor: float = 1) -> Prior:
    """For the sd of any term's effects: half-normal, with a scale of n_levels / 6, from 0.5 to 2.5."""
    return prior_half_normal(_core.default_scale(n_levels) * _unit() * factor)


def smooth_scale(factor: float = 1) -> Prior:
    """For a spline's sigma. A nearly straight curve needs one near 0, and a curve with several turns one of
    ten or twenty times its own size, so the tail is heavy."""
    return prior_half_cauchy(_unit() * factor)


def slope_scale(n_groups: int, column: Floats) -> Prior:
    """For the sd of the groups' coefficients on a column."""
    return prior_half_normal(_core.default_scale(n_groups) * _unit() / _core.column_spread(column))


def cluster_scale() -> Prior:
    """For the sd of a partition's effects. Clusters may be few, however many the units."""
    return prior_half_normal(_core.cluster_scale * _unit())


def gp_range(sites: Floats, extent: float, part: str = "whole") -> Prior:
    """Log-normal, over the distances that the sites can tell apart: from that between nearest neighbours to
    three times their spread, `extent`. `part` is "local" or "regional" for one of two fields."""
    probes = sites[:: -(-len(sites) // _MOST_PROBED_SITES)]
    nearest = sites[_core.nearest_neighbours(sites, probes, 2)[:, 1]]
    longest = 3 * extent
    shortest = max(float(np.median(np.linalg.norm(probes - nearest, axis=1))), 1e-6 * longest)
    span = max(math.log(longest / shortest), 3)
    middle, sd = _RANGE_SHARES[part]
    return prior_log_normal(math.log(longest) - (1 - middle) * span, sd * span)
