"""Means, log likelihoods and random responses, for a matrix of linear predictors (draws by rows).

`size` is the negative binomial's r as a column, one value for each draw. `trials` of None means ones.
"""

from __future__ import annotations

import numpy as np

from gibbous import _core
from gibbous.checks import LARGEST_COUNT, Floats

_NO_EXPOSURE = -1e4  # stands in for eta = -inf, so that 0 * eta is 0


def inverse_link(family: str, eta: Floats) -> Floats:
    """The probability or the expected count. It overwrites `eta`."""
    return _core.logistic_in_place(eta) if family == "binomial" else _core.exp_in_place(eta)


def log_likelihood(family: str, eta: Floats, y: Floats, trials: Floats | None, size: Floats | None) -> Floats:
    """Normalised log probabilities, and 0 where y is missing. It overwrites `eta`."""
    from scipy.special import gammaln

    missing = np.isnan(y)
    y = np.where(missing, 0, y)
    np.maximum(eta, _NO_EXPOSURE, out=eta)
    if size is not None:
        eta -= np.log(size)
    values = y * eta
    if family == "poisson":
        values -= _core.exp_in_place(eta)
        values -= gammaln(y + 1)
    elif size is not None:
        values -= np.multiply(_core.softplus_in_place(eta), y + size, out=eta)
        distinct, position = np.unique(y, return_inverse=True)
        values += (gammaln(distinct + size) - gammaln(size) - gammaln(distinct + 1))[:, position]
    elif trials is None:
        values -= _core.softplus_in_place(eta)
    else:
        values -= np.multiply(_core.softplus_in_place(eta), trials, out=eta)
        values += gammaln(trials + 1) - gammaln(y + 1) - gammaln(trials - y + 1)
    values[:, missing] = 0
    return values


def draw_response(
    family: str, eta: Floats, trials: Floats | None, size: Floats | None, rng: np.random.Generator
) -> Floats:
    """Counts as float64. Past 1e15 a count is its mean. It overwrites `eta`."""
    mean = inverse_link(family, eta)
    if family == "binomial":
        if trials is None:
            return (rng.random(mean.shape) < mean).astype(np.float64)
        return rng.binomial(trials.astype(np.int64), mean).astype(np.float64)
    if size is not None:
        with np.errstate(over="ignore"):
            mean = np.minimum(mean, 1e300) * (rng.standard_gamma(size, mean.shape) / size)
    huge = mean > LARGEST_COUNT
    return np.where(huge, mean, rng.poisson(np.where(huge, 0, mean)))


def open_sides(family: str, y: Floats, trials: Floats | None, offset: Floats | None) -> Floats:
    """For each row, 1 if its likelihood rises for ever with eta, -1 if it does so as eta falls, 0 if it has a
    peak, and NaN if it is flat."""
    most = np.inf if family != "binomial" else 1 if trials is None else trials
    flat = np.isnan(y) | (most == 0) | (offset is not None and np.isneginf(offset))
    return np.where(flat, np.nan, 1.0 * (y == most) - (y == 0))
