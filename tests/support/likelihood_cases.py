"""Every compiled likelihood, beside the same distribution from SciPy."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from gibbous import _core

LINKS = {"logit": special.expit, "probit": special.ndtr, "cloglog": lambda eta: -np.expm1(-np.exp(eta))}
PARAMETER_PRIOR = (0.7, 0.3)  # of the logarithm
CUT_MEANS, CUT_SD = np.array([-1.2, 0.0, 0.8]), 0.5


class Categories:
    def __init__(self, p):
        self.p, self.k = p, np.arange(p.shape[-1])

    def logpmf(self, y):
        return np.log((self.p * (self.k == np.asarray(y)[..., None])).sum(axis=-1))

    def cdf(self, y):
        return (self.p * (self.k <= np.asarray(y)[..., None])).sum(axis=-1)

    def mean(self):
        return self.p @ self.k


class Zeros:
    """A mass `zero` at 0, and `inner` for the rest, with or without its own zeros."""

    def __init__(self, inner, zero, hurdle):
        self.inner, self.zero, self.hurdle = inner, zero, hurdle
        self.removed = inner.cdf(0) if hurdle else 0
        self.share = (1 - zero) / (inner.sf(0) if hurdle else 1)

    def logpmf(self, y):
        at_zero = self.zero + (0 if self.hurdle else self.share * self.inner.cdf(0))
        return np.where(y == 0, np.log(at_zero), np.log(self.share) + log_density(self.inner, y))

    def cdf(self, y):
        return np.where(y < 0, 0, self.zero + self.share * (self.inner.cdf(y) - self.removed))

    def mean(self):
        return self.share * self.inner.mean()


def log_density(law, y):
    return law.logpdf(y) if isinstance(getattr(law, "dist", None), stats.rv_continuous) else law.logpmf(y)


@dataclass(frozen=True)
class Case:
    family: _core.Family
    law: Callable  # of (predictors, parameters, trials)
    n_parameters: int = 0
    continuous: bool = False

    def draw_parameters(self, n, rng):
        """From the priors that the family was made with."""
        if self.n_parameters <= 1:
            return np.exp(rng.normal(*PARAMETER_PRIOR, (n, self.n_parameters)))
        cuts = rng.normal(CUT_MEANS, CUT_SD, (4 * n + 50, self.n_parameters))
        return cuts[(np.diff(cuts) > 0).all(axis=1)][:n]

    def with_dispersion(self):
        def law(eta, _, n):
            return self.law(eta, np.exp(eta[1]), n)

        return replace(self, family=self.family.with_dispersion(), law=law, n_parameters=0)

    def with_zeros(self, hurdle):
        def law(eta, own, n):
            return Zeros(self.law(eta, own, n), special.expit(eta[-1]), hurdle)

        family = self.family.with_hurdle() if hurdle else self.family.zero_inflated()
        return replace(self, family=family, law=law)


def _with_parameter(name, law, continuous=False, **options):
    family = _core.Family(name, [_core.Prior.log_normal(*PARAMETER_PRIOR)], **options)
    return Case(family, law, 1, continuous)


def _ordinal(eta, cuts, _):
    return Categories(np.diff(special.expit(cuts[:, None] - eta[0][..., None]), prepend=0, append=1))


def _categorical(eta, *_):
    return Categories(special.softmax(np.stack([0 * eta[0], *eta], axis=-1), axis=-1))


CASES = {
    "poisson": Case(_core.Family("poisson"), lambda eta, *_: stats.poisson(np.exp(eta[0]))),
    "neg_binomial_2": _with_parameter(
        "neg_binomial_2", lambda eta, r, _: stats.nbinom(r, r / (r + np.exp(eta[0])))
    ),
    "gaussian": _with_parameter("gaussian", lambda eta, sd, _: stats.norm(eta[0], sd), True),
    "lognormal": _with_parameter(
        "lognormal", lambda eta, sd, _: stats.lognorm(sd, scale=np.exp(eta[0])), True
    ),
    "gamma": _with_parameter("gamma", lambda eta, k, _: stats.gamma(k, scale=np.exp(eta[0]) / k), True),
    "ordinal": Case(
        _core.Family("ordinal", [_core.Prior.normal(mean, CUT_SD) for mean in CUT_MEANS], n_categories=4),
        _ordinal,
        3,
    ),
    "categorical": Case(_core.Family("categorical", n_categories=4), _categorical),
}
for link, inverse in LINKS.items():
    CASES[f"binomial {link}"] = Case(
        _core.Family("binomial", link=link), lambda eta, _, n, p=inverse: stats.binom(n, p(eta[0]))
    )
    CASES[f"beta_binomial {link}"] = _with_parameter(
        "beta_binomial",
        lambda eta, phi, n, p=inverse: stats.betabinom(n, p(eta[0]) * phi, (1 - p(eta[0])) * phi),
        link=link,
    )
for name in ("neg_binomial_2", "beta_binomial logit", "gaussian", "lognormal", "gamma"):
    CASES[f"{name} dispersion"] = CASES[name].with_dispersion()
for name in (
    "poisson",
    "neg_binomial_2",
    "binomial logit",
    "beta_binomial logit",
    "neg_binomial_2 dispersion",
):
    CASES[f"{name} inflated"] = CASES[name].with_zeros(hurdle=False)
    CASES[f"{name} hurdle"] = CASES[name].with_zeros(hurdle=True)
for name in ("gamma", "lognormal", "gamma dispersion"):
    CASES[f"{name} hurdle"] = CASES[name].with_zeros(hurdle=True)
