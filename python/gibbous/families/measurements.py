"""Continuous responses. Their default priors follow the response's units."""

from __future__ import annotations

import math

import numpy as np

from gibbous.checks import Floats
from gibbous.families.base import Family, Scale
from gibbous.families.observations import Observations
from gibbous.priors import Prior, prior_exponential, prior_half_normal


def _centre_and_spread(rows: Observations, offset: Floats | None, logs: bool) -> tuple[float, float]:
    """The mean of the responses, or of their logarithms, and their sd once the offset is taken off.

    A range counts as its middle, or as its one finite end. Open ranges hide spread, which is made up for.
    """
    ends = np.stack([rows.y, rows.highest])
    if logs:
        with np.errstate(divide="ignore"):
            ends = np.log(ends)
    is_finite = np.isfinite(ends)
    used = is_finite.any(axis=0) & rows.observed
    if not used.any():
        return 0.0, 0.0
    values = np.where(is_finite, ends, ends[::-1])[:, used].mean(axis=0)
    weights = None if rows.weights is None else rows.weights[used]
    left = values if offset is None else values - offset[used]
    spread = math.sqrt(np.average((left - np.average(left, weights=weights)) ** 2, weights=weights))
    closed = np.average(is_finite[:, used].all(axis=0), weights=weights)
    return float(np.average(values, weights=weights)), spread / max(float(closed), 0.1)


class Gaussian(Family):
    name, title = "gaussian", "Gaussian"
    support = "real"
    links = ("identity",)
    parameter = "sigma"

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return np.broadcast_to(parameter**2, mean.shape)

    def scale(self, rows: Observations, offset: Floats | None, link: str) -> Scale:
        centre, spread = _centre_and_spread(rows, offset, logs=False)
        return Scale(centre, spread or abs(centre) or 1.0)

    def default_prior(self, scale: Scale) -> Prior:
        return prior_half_normal(scale.unit)

    def dispersion_scale(self, scale: Scale) -> Scale:
        return Scale(math.log(scale.unit) - 0.5, 0.5)


class Lognormal(Gaussian):
    name, title = "lognormal", "Lognormal"
    support = "positive"
    links = ("log",)

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return np.asarray(mean**2 * np.expm1(parameter**2))

    def scale(self, rows: Observations, offset: Floats | None, link: str) -> Scale:
        centre, spread = _centre_and_spread(rows, offset, logs=True)
        return Scale(centre, spread or 1.0)


class Gamma(Family):
    name, title = "gamma", "Gamma"
    support = "positive"
    parameter = "shape"
    wider = "lognormal"

    def variance(self, mean: Floats, parameter: Floats, trials: Floats, eta: list[Floats]) -> Floats:
        return mean**2 / parameter

    def scale(self, rows: Observations, offset: Floats | None, link: str) -> Scale:
        return Scale(_centre_and_spread(rows, offset, logs=True)[0])

    def default_prior(self, scale: Scale) -> Prior:
        return prior_exponential(1).on_power(-0.5)

    def dispersion_scale(self, scale: Scale) -> Scale:
        return Scale(1.0, 0.5)
