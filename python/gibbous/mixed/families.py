"""Means, log likelihoods and random responses, for a matrix of linear predictors (draws by rows).

`size` is the negative binomial's r as a column, one value for each draw. `trials` of None means ones.
"""

from __future__ import annotations

import numpy as np

from gibbous.checks import LARGEST_COUNT, Floats

_NO_EXPOSURE = -1e4  # stands in for eta = -inf, so that 0 * eta is 0


def inverse_link(family: str, eta: Floats) -> Floats:
    """The probability or the expected count. It overwrites `eta`."""
    with np.errstate(over="ignore"):
        if family != "binomial":
            return np.exp(eta, out=eta)
        np.exp(np.negative(eta, out=eta), out=eta)
    eta += 1
    return np.reciprocal(eta, out=eta)


def _softplus(x: Floats) -> Floats:
    """log(1 + exp(x)), from the ufuncs that NumPy vectorises."""
    tail = np.abs(x)
    np.log1p(np.exp(np.negative(tail, out=tail), out=tail), out=tail)
    tail += np.maximum(x, 0)
    return tail


def log_likelihood(family: str, eta: Floats, y: Floats, trials: Floats | None, size: Floats | None) -> Floats:
    """Normalised log probabilities, and 0 where y is missing."""
    from scipy.special import gammaln

    missing = np.isnan(y)
    y = np.where(missing, 0, y)
    eta = np.maximum(eta, _NO_EXPOSURE)
    values: Floats
    if family == "binomial":
        n = 1 if trials is None else trials
        values = y * eta - n * _softplus(eta)
        values += gammaln(n + 1) - gammaln(y + 1) - gammaln(n - y + 1)
    elif size is None:
        with np.errstate(over="ignore"):
            values = y * eta - np.exp(eta) - gammaln(y + 1)
    else:
        eta -= np.log(size)
        distinct, position = np.unique(y, return_inverse=True)
        values = y * eta - (y + size) * _softplus(eta)
        values += (gammaln(distinct + size) - gammaln(size) - gammaln(distinct + 1))[:, position]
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
