"""What every likelihood must satisfy. tests/cpp/likelihoods checks its slopes, and the merging of rows."""

from itertools import product

import numpy as np
import pytest
from likelihood_cases import CASES, log_density
from numpy.testing import assert_allclose
from scipy import special, stats

from gibbous import _core

N_ROWS = 30
NO_PARAMETERS = np.empty((1, 0))


def setting(case, n_draws, rng):
    """Predictors, parameters and trials."""
    eta = list(rng.normal(0.3, 0.4, (case.family.n_predictors, n_draws, N_ROWS)))
    trials = rng.choice([1.0, 2, 7, 300], N_ROWS) if case.family.has_trials else None
    return eta, case.draw_parameters(n_draws, rng), trials


def simulate(case, eta, own, trials):
    return case.family.simulate(_core.Observations(np.zeros(eta[0].shape[1]), trials), eta, own, seed=1)


@pytest.mark.parametrize("n_draws", [3, 300])  # batches run along the rows, or along the draws
@pytest.mark.parametrize("name", CASES)
def test_densities_means_and_distribution_functions_are_scipys(name, n_draws):
    case = CASES[name]
    eta, own, trials = setting(case, n_draws, np.random.default_rng(1))
    y, law = simulate(case, eta, own, trials)[0], case.law(eta, own, trials)
    rows = _core.Observations(y, trials)
    assert_allclose(case.family.log_likelihood(rows, eta, own), log_density(law, y), rtol=1e-9, atol=1e-10)
    assert_allclose(
        case.family.mean(rows, eta, own), law.mean() / (1 if trials is None else trials), rtol=1e-9
    )
    assert_allclose(case.family.at_most(rows, eta, own), law.cdf(y), atol=1e-9)


def uniformity(case, eta, own, trials, y):
    """The p-value of randomised quantiles, for draws `y` that share the first draw's parameters."""
    law = case.law([values[:1] for values in eta], own[:1], trials)
    upper = law.cdf(y)
    lower = np.where(y == 0, 0, upper) if case.continuous else law.cdf(y - 1)
    return stats.kstest(
        (lower + np.random.default_rng(2).random(y.shape) * (upper - lower)).ravel(), "uniform"
    ).pvalue


@pytest.mark.parametrize("name", CASES)
def test_simulation_follows_the_distribution_function(name):
    case = CASES[name]
    eta, own, trials = setting(case, 1, np.random.default_rng(3))
    if name.startswith(("poisson", "neg")):
        eta[0] = np.linspace(-6, 9, N_ROWS)[None]
    n_draws = 100 if name.startswith("beta") else 1000  # SciPy sums a beta-binomial slowly
    eta, own = [values.repeat(n_draws, axis=0) for values in eta], own.repeat(n_draws, axis=0)
    assert uniformity(case, eta, own, trials, simulate(case, eta, own, trials)) > 1e-4
    assert uniformity(case, eta, own, trials, simulate(case, [eta[0] + 0.5, *eta[1:]], own, trials)) < 1e-4


@pytest.mark.parametrize("name", [name for name in CASES if name not in ("ordinal", "categorical")])
def test_a_range_has_the_probability_between_its_ends(name):
    case = CASES[name]
    eta, own, trials = setting(case, 10, np.random.default_rng(4))
    y, law = simulate(case, eta, own, trials)[0], case.law(eta, own, trials)
    bottom = -np.inf if name.startswith("gaussian") else 0
    low = np.maximum(y - np.resize([0, 1, 2, np.inf, 40], N_ROWS), bottom)
    high = y + np.resize([0, 3, np.inf, 30], N_ROWS)
    below = np.where(low == bottom, 0, law.cdf(low if case.continuous else low - 1))
    between = law.cdf(high) - below
    got = case.family.censored().log_likelihood(_core.Observations(low, trials, high), eta, own)
    assert_allclose(got[:, low == high], log_density(law, y)[:, low == high], rtol=1e-9, atol=1e-10)
    assert_allclose(np.exp(got[:, low < high]), between[:, low < high], rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "low", "high", "expected"),
    [
        ("gaussian", 60, np.inf, stats.norm.logsf(60)),
        ("gaussian", -np.inf, -60, stats.norm.logsf(60)),
        ("gamma", 2000, 2002, -2000 + np.log(-np.expm1(-2))),
        ("poisson", 100, np.inf, special.logsumexp(stats.poisson.logpmf(np.arange(100, 200), 1))),
        ("poisson", 900, np.inf, special.logsumexp(stats.poisson.logpmf(np.arange(900, 999), 1))),
    ],
)
def test_ranges_far_in_a_tail_keep_their_digits(name, low, high, expected):
    rows = _core.Observations(np.array([low], float), upper=np.array([high], float))
    own = np.ones((1, CASES[name].n_parameters))
    assert CASES[name].family.censored().log_likelihood(rows, [np.zeros((1, 1))], own) == pytest.approx(
        expected, rel=1e-6
    )


@pytest.mark.parametrize("name", CASES)
def test_weights_multiply_and_missing_rows_add_nothing(name):
    case = CASES[name]
    eta, own, trials = setting(case, 10, np.random.default_rng(5))
    y, weights = simulate(case, eta, own, trials)[0], np.resize([2, 0, 0.5], N_ROWS)
    expected = case.family.log_likelihood(_core.Observations(y, trials), eta, own) * weights
    y[0], expected[:, 0] = np.nan, 0
    assert_allclose(
        case.family.log_likelihood(_core.Observations(y, trials, weights=weights), eta, own), expected
    )


def test_a_negative_binomial_of_huge_size_is_a_poisson():
    y, eta = np.array([0.0, 3, 40]), [np.log([[2.0, 2.5, 30]])]
    got = CASES["neg_binomial_2"].family.log_likelihood(_core.Observations(y), eta, np.array([[1e15]]))
    assert_allclose(got, stats.poisson.logpmf(y, np.exp(eta[0])), rtol=1e-10)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_links_are_accurate_in_both_tails(link):
    eta = np.array([[-500, -30, -5, -1e-3, 0.5, 3.4]])
    log_p = {
        "logit": special.log_expit(eta),
        "probit": special.log_ndtr(eta),
        "cloglog": np.log(-np.expm1(-np.exp(eta))),
    }[link]
    log_q = {"logit": special.log_expit(-eta), "probit": special.log_ndtr(-eta), "cloglog": -np.exp(eta)}[
        link
    ]
    for y, expected in ((1.0, log_p), (0.0, log_q)):
        got = CASES[f"binomial {link}"].family.log_likelihood(
            _core.Observations(np.full(6, y)), [eta], NO_PARAMETERS
        )
        assert_allclose(got, expected, rtol=1e-12, atol=1e-15)


def test_occupancy_sums_out_each_sites_state():
    rng, family = np.random.default_rng(6), _core.Family("occupancy")
    site = rng.permutation(np.repeat(np.arange(150), rng.integers(1, 7, 150)))
    psi, p = rng.uniform(0.1, 0.9, 150), rng.uniform(0.1, 0.9, len(site))
    y = np.where(rng.random(len(site)) < 0.1, np.nan, rng.random(len(site)) < psi[site] * p)
    eta = [special.logit(psi[site])[None], special.logit(p)[None]]
    got = family.log_likelihood(_core.Observations(y, units=site), eta, NO_PARAMETERS)
    if_occupied = np.exp(np.bincount(site, np.nan_to_num(stats.bernoulli.logpmf(y, p))))
    expected = np.log(psi * if_occupied + (1 - psi) * (np.bincount(site, y == 1) == 0))
    assert_allclose(np.bincount(site, got[0]), expected, atol=1e-12)


def test_simulated_visits_share_their_sites_state():
    n, rows = 20_000, _core.Observations(np.zeros(3), units=[0, 1, 0])
    eta = [np.zeros((n, 3)), np.full((n, 3), special.logit(0.8))]
    y = _core.Family("occupancy").simulate(rows, eta, np.empty((n, 0)), seed=1)
    moments = [(y[:, a] * y[:, b]).mean() for a, b in product([0], range(3))]
    assert_allclose(moments, [0.4, 0.16, 0.32], atol=0.015)


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("gamma", {"y": [1, 0]}, "hurdle"),
        ("gamma hurdle", {"y": [0, -1]}, "negative"),
        ("gaussian", {"y": [0, np.inf]}, "finite"),
        ("poisson", {"y": [1, 2.5]}, "whole"),
        ("poisson", {"y": [1, 2], "weights": [0, -1]}, "between"),
        ("poisson", {"y": [1, 5], "upper": [4, 4]}, "above"),
        ("poisson", {"y": [1, 2], "upper": [np.inf, np.nan]}, "missing"),
        ("binomial logit", {"y": [1, 7], "trials": [1, 5]}, "exceed"),
        ("ordinal", {"y": [3, 4]}, "categories"),
    ],
)
def test_an_impossible_row_is_found(name, rows, message):
    family = CASES[name].family.censored() if "upper" in rows else CASES[name].family
    _, rule, found = family.fault(_core.Observations(**{key: np.array(rows[key], float) for key in rows}))
    assert message in rule
    assert found.tolist() == [1]
