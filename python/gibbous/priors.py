"""Priors for coefficients, scales, ranges and correlations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbous import _core
from gibbous.checks import as_number
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

_TITLES = {
    "half_cauchy": "HalfCauchy",
    "half_normal": "HalfNormal",
    "log_normal": "LogNormal",
    "pc_rho": "PC",
}


class PriorWarning(UserWarning):
    """The prior alone decides some parameter, or the data contradict a prior."""


def _number(name: str, value: object) -> float:
    return as_number(value, f"a prior's {name}")


def as_probability(value: object, name: str = "probability") -> float:
    if not 0 < (number := _number(name, value)) < 1:
        raise ValueError(f"a prior's {name} must lie between 0 and 1, not {value!r}")
    return number


@record("prior", "kind parameters power lower upper")
@dataclass(frozen=True, repr=False)
class Prior(Plain):
    """The prior of one hyperparameter. Make one with `prior_half_normal` and its kin."""

    kind: str
    parameters: dict[str, Any]  #: numbers; and for a tabulated density, the lists "points" and "densities"
    power: float = 1.0
    lower: float = -math.inf
    upper: float = math.inf

    def __post_init__(self) -> None:
        self.build()

    def build(self) -> _core.Prior:
        """The compiled form."""
        if "points" in self.parameters:
            prior = _core.Prior.tabulated(self.parameters["points"], self.parameters["densities"])
        else:
            prior = getattr(_core.Prior, self.kind)(*self.parameters.values())
        return (prior if self.power == 1 else prior.on_power(self.power)).truncated(self.lower, self.upper)

    @property
    def support(self) -> tuple[float, float]:
        built = self.build()
        return built.lower, built.upper

    def on_power(self, power: float) -> Prior:
        """The same distribution, put on value ** power: -2 makes it the prior of a scale's precision."""
        moved = self.build().on_power(_number("power", power))
        bounded = (self.lower, self.upper) != (-math.inf, math.inf)
        bounds = (moved.lower, moved.upper) if bounded else (self.lower, self.upper)
        return replace(self, power=self.power * power, lower=bounds[0], upper=bounds[1])

    def truncated(self, lower: float = -math.inf, upper: float = math.inf) -> Prior:
        """Restricted to values between `lower` and `upper`."""
        lower, upper = (
            end if end in (-math.inf, math.inf) else _number("bound", end) for end in (lower, upper)
        )
        return replace(self, lower=max(lower, self.lower), upper=min(upper, self.upper))

    def draw(self, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
        """Independent draws of the value."""
        return self.build().quantile(rng.random(size))

    def log_density(self, values: NDArray[np.float64], power: float | None = None) -> NDArray[np.float64]:
        """Up to a constant, and of values ** power: by default the quantity that the prior is stated for."""
        power = self.power if power is None else power
        built, step = self.build(), 1e-4
        lower, upper = self.support
        room = 1e-9 * (upper - lower) if math.isfinite(upper - lower) and lower <= 0 else 1e-300
        free = [built.unconstrain(value) for value in values.clip(lower + room, upper - room).tolist()]
        above, below = (np.array([built.constrain(own + side) for own in free]) for side in (step, -step))
        stretch = np.abs(above**power - below**power)
        return np.asarray([built.log_density(own) for own in free] - np.log(stretch))

    def describe(self, name: str) -> str:
        """A line such as "1 / sigma^2 ~ Gamma(shape=1, rate=0.01)"."""
        subject = {1: name, -1: f"1 / {name}", -2: f"1 / {name}^2", -0.5: f"1 / sqrt({name})"}
        arguments = ", ".join(
            f"{key}={value:.4g}" for key, value in self.parameters.items() if not isinstance(value, list)
        )
        title = _TITLES.get(self.kind, self.kind.title())
        text = f"{subject.get(self.power, f'{name}^{self.power:g}')} ~ {title}({arguments})"
        if (self.lower, self.upper) != (-math.inf, math.inf):
            text += ", {1:.4g} <= {0} <= {2:.4g}".format(name, *self.support)
        return text

    def __repr__(self) -> str:
        return f"Prior({self.describe('value')})"


@record("normal_prior", "mean sd")
@dataclass(frozen=True, repr=False, eq=False)
class Normal(Plain):
    """Independent normal priors on coefficients. `mean` and `sd` hold one value, or one per coefficient."""

    mean: NDArray[np.float64]
    sd: NDArray[np.float64]

    def for_columns(self, count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The means and standard deviations of `count` coefficients."""
        for name, values in vars(self).items():
            if len(values) not in (1, count):
                raise ValueError(
                    f"the normal prior has {len(values)} values of {name} for {count} coefficients"
                )
        return np.resize(self.mean, count), np.resize(self.sd, count)

    def log_density(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of each row, up to a constant."""
        return np.asarray(-(((values - self.mean) / self.sd) ** 2).sum(axis=1) / 2)

    def __repr__(self) -> str:
        mean, sd = (", ".join(f"{value:.4g}" for value in values) for values in (self.mean, self.sd))
        mean, sd = (f"[{text}]" if "," in text else text for text in (mean, sd))
        return f"Normal(mean={mean}, sd={sd})"


@record("lkj_prior", "eta")
@dataclass(frozen=True)
class LKJ(Plain):
    """A correlation matrix with density proportional to its determinant ** (eta - 1)."""

    eta: float


def prior_normal(mean: ArrayLike = 0.0, sd: ArrayLike = 2.5) -> Normal:
    """Independent normal priors on coefficients, with one mean and sd for all or one for each."""
    means, sds = (
        np.array([_number(name, value) for value in np.ravel(np.array(values, object))])
        for name, values in (("mean", mean), ("sd", sd))
    )
    if not (means.size and (np.abs(means) < 1e100).all()):
        raise ValueError(f"a normal prior's mean must be finite (below 1e100), not {mean!r}")
    if not (sds.size and ((sds > 1e-100) & (sds < 1e100)).all()):
        raise ValueError(f"a normal prior's sd must be positive and finite (1e-100 to 1e100), not {sd!r}")
    return Normal(means, sds)


def as_normal(prior: Normal | Mapping[str, ArrayLike], argument: str = "beta_prior") -> Normal:
    """Accepts `prior_normal(...)` or {"mean": ..., "sd": ...}."""
    if isinstance(prior, Normal):
        return prior
    if not isinstance(prior, Mapping):
        raise TypeError(f"{argument} must be prior_normal(mean, sd) or a dict with those keys, not {prior!r}")
    for key in prior:
        if key not in ("mean", "sd"):
            raise ValueError(f"{argument} has the unknown key {key!r}; it takes 'mean' and 'sd'")
    return prior_normal(**prior)


def _prior(kind: str, **parameters: object) -> Prior:
    return Prior(kind, {name: _number(name, value) for name, value in parameters.items()})


def prior_half_cauchy(scale: float) -> Prior:
    """The positive half of a Cauchy distribution centred on zero."""
    return _prior("half_cauchy", scale=scale)


def prior_half_normal(scale: float) -> Prior:
    """The positive half of N(0, scale^2)."""
    return _prior("half_normal", scale=scale)


def prior_exponential(rate: float) -> Prior:
    """Mean 1 / rate."""
    return _prior("exponential", rate=rate)


def prior_pc(upper: float, probability: float) -> Prior:
    """The penalised-complexity prior of a scale: exponential, with P(sigma > upper) = probability."""
    return prior_exponential(
        -math.log(as_probability(probability)) / as_number(upper, "a prior's upper", positive=True)
    )


def prior_gamma(shape: float, rate: float) -> Prior:
    """Mean shape / rate."""
    return _prior("gamma", shape=shape, rate=rate)


def prior_log_normal(log_mean: float, log_sd: float) -> Prior:
    """log(value) ~ N(log_mean, log_sd^2)."""
    return _prior("log_normal", log_mean=log_mean, log_sd=log_sd)


def prior_uniform(lower: float, upper: float) -> Prior:
    """Flat between two finite bounds."""
    return _prior("uniform", lower=lower, upper=upper)


def prior_beta(a: float, b: float, lower: float = 0.0, upper: float = 1.0) -> Prior:
    """A beta distribution, stretched from (0, 1) to (lower, upper)."""
    return _prior("beta", a=a, b=b, lower=lower, upper=upper)


def prior_lkj(eta: float = 2.0) -> LKJ:
    """For the correlations of random slopes: 1 is flat, and larger values favour weak correlations."""
    return LKJ(as_number(eta, "a prior's eta", positive=True))
