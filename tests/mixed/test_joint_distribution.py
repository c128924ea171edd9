"""Geweke's test of every term, under each kind of move."""

from functools import cache
from itertools import cycle
from types import SimpleNamespace

import numpy as np
import pytest
from field_cases import FIELD_CASES
from geweke import LARGEST_Z, N_PRIOR_DRAWS, UNSTICK_EVERY, bounded_statistics, largest_departure
from scipy import special
from term_cases import CASES, GRAPH, N_ROWS, UNIT, X

import gibbous
from gibbous import _core, terms

TRIALS = np.resize([1.0, 3, 2, 0, 1, 6], N_ROWS)
OFFSET = np.linspace(-1.8, -0.2, N_ROWS)
SIZE_PRIOR = gibbous.prior_gamma(5, 2)
FIXED = terms.FixedEffects(X[:, :2], prior=gibbous.prior_normal([-0.2, 0.1], [0.4, 0.2]))
KERNELS = [
    ("binomial", "polya_gamma"),
    ("binomial", "surrogate"),
    ("neg_binomial_2", "polya_gamma"),
    ("neg_binomial_2", "surrogate"),
    ("poisson", "surrogate"),
]
EVERY_CASE = CASES | FIELD_CASES
MODELS = {
    name: (name,)
    for name in CASES
    if name not in ("fixed", "unit_free", "two_seasons", "matern32", "matern1")
}
MODELS |= {
    "fixed_only": (),
    "space_and_time": ("intercept", "bym2", "rw1", "seasonal", "ar1"),
    "two_intrinsic_and_gp": ("rsr", "rw2", "gp"),
}


@cache
def prior_of(name):
    """Draws of one term, and its share of eta."""
    term = FIXED if name == "beta" else EVERY_CASE[name].term
    draws = term.draw_prior(N_PRIOR_DRAWS, np.random.default_rng(list(name.encode())))
    return draws, term.predictor(draws)(slice(None))


def respond(family, eta, size, rng):
    if family == "binomial":
        return rng.binomial(TRIALS.astype(int), special.expit(eta))
    mean = np.exp(np.minimum(eta, 30))
    return rng.poisson(mean if family == "poisson" else mean * rng.gamma(size, 1 / size, np.shape(eta)))


def statistics(family, draws, eta, y, of_prior):
    mean = TRIALS * special.expit(eta) if family == "binomial" else np.exp(eta)
    return bounded_statistics(np.hstack([draws, eta]), of_prior, (y - mean) ** 2 / (0.3 + mean))


def largest_z(names, family, moves, *, sampled_terms=None, shift=0.0, told=lambda y: y):
    """The keywords make the sampler wrong: other terms, another offset, or another response."""
    rng = np.random.default_rng(11)
    draws, shares = zip(*map(prior_of, ("beta", *names)), strict=True)
    size = SIZE_PRIOR.draw(N_PRIOR_DRAWS, rng)[:, None]
    draws, eta = np.hstack([*draws, size] if family == "neg_binomial_2" else draws), OFFSET + sum(shares)
    y = respond(family, eta, size, rng)
    of_prior = np.hstack([draws, eta])
    expected = statistics(family, draws, eta, y, of_prior)

    built = [term.build() for term in [FIXED, *(sampled_terms or [EVERY_CASE[name].term for name in names])]]
    observed = _core.Observations(y[0], TRIALS if family == "binomial" else None)
    likelihood = _core.Family(family, [SIZE_PRIOR.build()])
    sampler = _core.PolyaGammaGibbs(likelihood, observed, [(OFFSET + shift, built)], moves, 5)
    sampler.warm_up(200)

    def run(n_steps):
        chain, parameters, eta = [], sampler.parameters(), sampler.linear_predictor() - shift
        for step in range(n_steps):
            if step % UNSTICK_EVERY == 0:
                sampler.set_response(np.full(N_ROWS, np.nan))
                sampler.step()
                parameters, eta = sampler.parameters(), sampler.linear_predictor() - shift
            y = respond(family, eta, parameters[-1], rng)
            sampler.set_response(told(y))
            sampler.step()
            parameters, eta = sampler.parameters(), sampler.linear_predictor() - shift
            chain.append((parameters, eta, y))
        return statistics(family, *map(np.array, zip(*chain, strict=True)), of_prior)

    return largest_departure(run, expected)


@pytest.mark.parametrize(("family", "moves"), KERNELS)
@pytest.mark.parametrize("model", MODELS)
def test_each_move_alone_is_exact(model, family, moves):
    assert largest_z(MODELS[model], family, moves) < LARGEST_Z


@pytest.mark.slow
@pytest.mark.parametrize(("name", "kernel"), list(zip(FIELD_CASES, cycle(KERNELS))), ids=FIELD_CASES)
def test_smooths_copies_and_products_are_exact(name, kernel):
    """The kernels take turns, since a kernel sees no more of a term than the cases above show it."""
    assert largest_z((name,), *kernel) < LARGEST_Z


def separated(name, priors=None):
    """A product that the sampler takes apart, as it would a large one."""
    term = FIELD_CASES[name].term
    sigma, *others = (prior.build() for prior in (term.priors | (priors or {})).values())
    cut = len(term.first.priors) - 1
    field = _core.fields.product(term.first.factor(others[:cut]), term.second.factor(others[cut:]), True)
    return SimpleNamespace(build=lambda: _core.FieldTerm(name, field, term.loading().columns, sigma))


@pytest.mark.parametrize("family", ["binomial", "neg_binomial_2"])
@pytest.mark.parametrize("name", ["icar:rw1", "rw2:bym2", "leroux:ar1", "ar1:gp", "bym2:s", "s:cyclic_s"])
def test_a_product_that_is_taken_apart_is_exact(name, family):
    wanted = [separated(name), CASES["rw1"].term]
    assert largest_z((name, "rw1"), family, "automatic", sampled_terms=wanted) < LARGEST_Z


def test_a_product_whose_rank_is_off_by_two_is_caught():
    shape, rate = FIELD_CASES["icar:rw1"].term.priors["sigma"].parameters.values()
    wrong = separated("icar:rw1", {"sigma": gibbous.prior_gamma(shape + 2, rate)})
    assert largest_z(("icar:rw1",), "binomial", "surrogate", sampled_terms=[wrong]) > LARGEST_Z


@pytest.mark.parametrize("family", ["binomial", "neg_binomial_2", "poisson"])
def test_the_automatic_mix_is_exact(family):
    assert largest_z(MODELS["space_and_time"], family, "automatic") < LARGEST_Z


@pytest.mark.parametrize(("family", "moves"), KERNELS)
def test_a_rank_that_is_off_by_one_is_caught(family, moves):
    """Miscounting an intrinsic field's constraints multiplies the density by sigma, as this prior does."""
    wrong = terms.ICAR(UNIT, GRAPH, priors=gibbous.prior_gamma(7, 8))
    assert largest_z(("icar",), family, moves, sampled_terms=[wrong]) > LARGEST_Z


def test_a_wrong_likelihood_is_caught():
    assert largest_z(("rw1",), "poisson", "surrogate", shift=0.2) > LARGEST_Z


def test_a_sampler_that_ignores_the_response_is_caught():
    assert largest_z(("intercept",), "binomial", "polya_gamma", told=lambda y: y * np.nan) > LARGEST_Z
