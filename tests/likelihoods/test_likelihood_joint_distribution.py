"""Geweke's test of every family, link and wrapper, with terms in each of its predictors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from geweke import LARGEST_Z, N_PRIOR_DRAWS, UNSTICK_EVERY, bounded_statistics, largest_departure
from term_cases import GRAPH, N_ROWS, SIGMA, TIME, UNIT, X

import gibbous
from gibbous import terms
from gibbous.families import Likelihood, Observations, Scale
from gibbous.mixed.model import LinearPredictor, Model
from gibbous.mixed.rows import Parameters

TRIALS = np.resize([1.0, 3, 2, 0, 5, 6], N_ROWS)
COUNTS = ("poisson", "neg_binomial_2", "binomial", "beta_binomial")


@dataclass(frozen=True)
class Case:
    family: str
    wrappers: tuple[str, ...] = ()
    link: str | None = None
    unit: float = 1  #: of a Gaussian response
    #: If given, every row stands twice, with these weights. They add up to 1 in a right sampler.
    weights: tuple[float, float] | None = None
    cuts_at_means: bool = False
    clustered: int | None = None  #: the predictor that has a partition term
    moves: str = "automatic"
    log_parameter: float = 0.7  #: the mean of its prior

    def likelihood(self):
        categories = pd.RangeIndex(4) if self.family in ("ordinal", "categorical") else None
        made = Likelihood.of(self.family, self.link, categories, **dict.fromkeys(self.wrappers, True))
        if self.family == "ordinal":
            made = made.with_priors({"cut": gibbous.prior_normal([-1.2, 0, 0.8], 0.5)}, Scale())
            return replace(made, cuts_at_means=self.cuts_at_means)
        prior = gibbous.prior_log_normal(self.log_parameter + np.log(self.unit), 0.5)
        return made.with_priors(dict.fromkeys(made.parameter_names, prior), Scale())

    def predictor(self, k, part, rows):
        """The first has an ICAR field, and the others a random walk."""
        unit = self.unit if k == 0 else 1
        if self.family == "occupancy" and k == 0:
            rows = UNIT[rows]
        prior = gibbous.prior_normal([-0.2 * unit, 0.3 * unit], [0.4 * unit, 0.2 * unit])
        sigma = gibbous.prior_gamma(6, 12 / unit)
        own = [terms.FixedEffects(X[rows, :2], [f"a{k}", f"b{k}"], prior, name=f"beta{k}")]
        own.append(
            terms.RW1(TIME[rows], name=f"rw{k}", priors=gibbous.prior_gamma(6, 24))
            if k
            else terms.ICAR(UNIT[rows], GRAPH, priors=sigma)
        )
        if k == self.clustered:
            ages = {"age": np.sqrt(UNIT[rows])}
            own.append(terms.Partition(UNIT[rows], ages, priors=sigma if k == 0 else SIGMA))
        level = np.log(self.unit) * (part.name == "dispersion")
        return LinearPredictor(level + unit * np.linspace(-0.6, 0.2, N_ROWS)[rows], own)

    def model(self):
        likelihood, rows = self.likelihood(), np.tile(np.arange(N_ROWS), 2 if self.weights else 1)
        seen = Observations(
            np.zeros(len(rows)),
            TRIALS[rows] if likelihood.family.has_trials else None,
            weights=self.weights and np.repeat(self.weights, N_ROWS),
            units=UNIT if self.family == "occupancy" else None,
        )
        predictors = [self.predictor(k, part, rows) for k, part in enumerate(likelihood.parts)]
        return Model(likelihood, seen, predictors, self.moves)

    def as_told(self, y):
        """y and its upper end. Under censoring, rows are exact, rounded, or open at either end, in turn."""
        y = np.tile(y[..., :N_ROWS], y.shape[-1] // N_ROWS)
        if "censored" not in self.wrappers:
            return y, None
        kind, step = np.arange(y.shape[-1]) % N_ROWS % 4, 2 * self.unit
        low = y // step * step
        high = low + step - (self.family in COUNTS)
        bottom = -np.inf if self.family == "gaussian" else 0
        is_range = [kind == 1, (kind == 2) & (y >= self.unit), (kind == 3) & (y <= self.unit)]
        low, high = (
            np.select(is_range, [low, self.unit, bottom], y),
            np.select(is_range, [high, np.inf, self.unit], y),
        )
        return low, np.minimum(high, TRIALS) if self.family.endswith("binomial") else high


def largest_z(case, **wrong):
    """`wrong` changes the model that the sampler is given, and not the one that makes the data."""
    model, rng = case.model(), np.random.default_rng(11)
    family, rows = model.likelihood.build(), replace(model.observations, weights=None).build()
    prior = Parameters.prior(model, N_PRIOR_DRAWS, rng)
    draws = np.hstack([*(values for own in prior.terms for _, values in own), prior.own])
    eta = [
        predictor.offset + sum(term.predictor(values)(slice(None)) for term, values in own)
        for predictor, own in zip(model.predictors, prior.terms, strict=True)
    ]
    of_prior, own = np.hstack([draws, *eta]), model.parameter_span
    y = family.simulate(rows, eta, prior.own, 1)
    sizes = 1 if model.observations.trials is None else model.observations.trials

    def statistics(draws, eta, y):
        mean, y = np.minimum([sizes * family.mean(rows, eta, draws[:, own]), case.as_told(y)[0]], 1e100)
        misfit = ((y - mean) / case.unit) ** 2 / (0.3 + np.abs(mean) / case.unit)
        return bounded_statistics(np.hstack([draws, *eta]), of_prior, misfit[:, :N_ROWS])

    given = replace(case, **wrong).model()
    low, high = case.as_told(y[0])
    seen = replace(given.observations, y=low, upper=high if given.likelihood.is_censored else None)
    sampler = Model(given.likelihood, seen, given.predictors, case.moves).build(5)
    sampler.warm_up(200)
    missing = np.full(model.n_rows, np.nan)

    def step(y, upper):
        sampler.set_response(y, None if seen.upper is None else upper)
        sampler.step()
        return sampler.parameters()[None], [sampler.linear_predictor(k)[None] for k in range(len(eta))]

    def run(n_steps):
        chain = []
        for count, seed in enumerate(rng.integers(2**63, size=n_steps).tolist()):
            if count % UNSTICK_EVERY == 0:
                draw, at = step(missing, missing)
            y = family.simulate(rows, at, draw[:, own], seed)
            draw, at = step(*case.as_told(y[0]))
            chain.append((draw, y, *at))
        draws, y, *at = map(np.vstack, zip(*chain, strict=True))
        return statistics(draws, at, y)

    return largest_departure(run, statistics(draws, eta, y))


FAMILIES = [
    *(Case("binomial", link=link) for link in ("probit", "cloglog")),
    *(Case("beta_binomial", link=link) for link in ("logit", "probit", "cloglog")),
    *(Case(name) for name in ("ordinal", "categorical", "gaussian", "lognormal", "gamma", "occupancy")),
    Case("ordinal", cuts_at_means=True),
    Case("gaussian", unit=1e4),
]
WRAPPED = [
    *(Case(name, ("zero_inflation",)) for name in COUNTS),
    *(Case(name, ("hurdle",)) for name in (*COUNTS, "gamma", "lognormal")),
    *(Case(name, ("dispersion",)) for name in ("neg_binomial_2", "beta_binomial", "lognormal", "gamma")),
    *(Case(name, ("censored",)) for name in (*COUNTS, "lognormal", "gamma")),
    *(Case(name, weights=(0.3, 0.7)) for name in ("poisson", "ordinal", "gaussian", "gamma")),
    *(Case(name, weights=(0.3, 0.7), moves="polya_gamma") for name in ("binomial", "neg_binomial_2")),
    Case("gaussian", ("dispersion",), unit=1e-3),
    Case("gaussian", ("censored",), unit=1e4),
    Case("neg_binomial_2", ("dispersion", "zero_inflation", "censored"), weights=(0.3, 0.7)),
    Case("gamma", ("dispersion", "hurdle")),
]
CLUSTERED = [
    *(Case(name, clustered=0) for name in ("beta_binomial", "gamma", "occupancy")),
    Case("ordinal", cuts_at_means=True, clustered=0),
    Case("categorical", clustered=1),
    Case("gaussian", unit=1e4, clustered=0),
    Case("gaussian", ("dispersion",), unit=1e4, clustered=1),
    Case("lognormal", ("censored",), clustered=0),
    Case("poisson", ("zero_inflation",), clustered=1),
    Case("occupancy", clustered=1),
    Case("poisson", weights=(0.3, 0.7), clustered=0),
]


def named(case):
    changed = {key: value for key, value in vars(case).items() if value != getattr(Case, key, None)}
    return " ".join(f"{key}={value}" for key, value in changed.items())


@pytest.mark.parametrize("case", FAMILIES, ids=named)
def test_each_family_and_link_is_exact(case):
    assert largest_z(case) < LARGEST_Z


@pytest.mark.slow
@pytest.mark.parametrize("case", WRAPPED + CLUSTERED, ids=named)
def test_each_wrapper_and_the_partition_term_are_exact(case):
    assert largest_z(case) < LARGEST_Z


WRONG = {
    "another link": (Case("binomial", link="probit"), {"link": "cloglog"}),
    "another prior of phi": (Case("beta_binomial"), {"log_parameter": 1.1}),
    "cuts at the wrong place": (Case("ordinal", cuts_at_means=True), {"cuts_at_means": False}),
    "a lost Jacobian": (Case("gamma"), {"log_parameter": 0.7 - 0.5**2}),
    "other units": (Case("gaussian", unit=1e4), {"unit": 1.2e4}),
    "a hurdle for inflation": (Case("poisson", ("zero_inflation",)), {"wrappers": ("hurdle",)}),
    "inflation for a hurdle": (Case("poisson", ("hurdle",)), {"wrappers": ("zero_inflation",)}),
    "weights ignored": (Case("gaussian", weights=(0.3, 0.7)), {"weights": (1, 1)}),
    "ranges taken for values": (Case("poisson", ("censored",), clustered=0), {"wrappers": ()}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_sampler_is_caught(name):
    case, wrong = WRONG[name]
    assert largest_z(case, **wrong) > LARGEST_Z
