"""Means, log likelihoods and random responses, for a matrix of linear predictors (draws by rows).

`size` is the negative binomial's r as a column, one value for each draw. `trials` of None means ones.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gibbous import _core
from gibbous.checks import Floats


def _arguments(
    eta: Floats, y: Floats | None, trials: Floats | None, size: Floats | None
) -> tuple[Any, Any, Any]:
    rows = _core.Observations(np.zeros(eta.shape[1]) if y is None else y, trials)
    return rows, [eta], np.empty((len(eta), 0)) if size is None else size


def inverse_link(family: str, eta: Floats) -> Floats:
    """The probability or the expected count."""
    size = np.ones((len(eta), 1)) if family == "neg_binomial_2" else None
    return _core.Family(family).mean(*_arguments(eta, None, None, size))


def log_likelihood(family: str, eta: Floats, y: Floats, trials: Floats | None, size: Floats | None) -> Floats:
    """Normalised log probabilities, and 0 where y is missing."""
    return _core.Family(family).log_likelihood(*_arguments(eta, y, trials, size))


def draw_response(
    family: str, eta: Floats, trials: Floats | None, size: Floats | None, rng: np.random.Generator
) -> Floats:
    """Counts as float64. Past 1e15 a count is its mean."""
    return _core.Family(family).simulate(*_arguments(eta, None, trials, size), seed=int(rng.integers(2**63)))


def open_sides(family: str, y: Floats, trials: Floats | None, offset: Floats | None) -> Floats:
    """For each row, 1 if its likelihood rises for ever with eta, -1 if it does so as eta falls, 0 if it has a
    peak, and NaN if it is flat."""
    most = np.inf if family != "binomial" else 1 if trials is None else trials
    flat = np.isnan(y) | (most == 0) | (offset is not None and np.isneginf(offset))
    return np.where(flat, np.nan, 1.0 * (y == most) - (y == 0))
