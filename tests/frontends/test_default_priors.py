"""Default fits of tables that call for care, the warnings about priors, and the names that key them."""

import warnings

import numpy as np
import pandas as pd
import pytest
import tulpa_support
from glmm_support import PATH, quick, survey
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import expit

import gibbous


def fit_and_warnings(formula, data, family="poisson", **options):
    with warnings.catch_warnings(record=True, action="always") as heard:
        fit = gibbous.glmm(formula, data, family, **{"seed": 1, "n_iter": 600, "n_threads": 1} | options)
    return fit, " ".join(str(own.message) for own in heard if own.category is gibbous.PriorWarning)


def test_a_square_of_a_year():
    year = np.arange(1990, 2021)
    chance = expit(1 - (year - 2005) ** 2 / 80)
    data = {"year": year, "y": np.round(200 * chance)}
    fit, warned = fit_and_warnings("y ~ year + I(year**2)", data, "binomial", trials=200)
    assert_allclose(fit.predict()["mean"], chance, atol=0.01)
    assert not warned


@pytest.mark.parametrize("slope", [0.01, 1, 100])
def test_doses_over_many_decades(slope):
    dose = np.array([0, 0.01, 0.1, 1, 10, 100, 1000])
    data = {"dose": dose, "y": np.round(200 * expit(slope * dose - 1))}
    fit, warned = fit_and_warnings("y ~ dose", data, "binomial", trials=200)
    assert abs(fit.coef()["dose"] - slope) < 0.5 * fit.summary().loc["dose", "sd"]
    assert not warned


def test_a_rare_level_without_events_is_no_discovery():
    level = np.r_[np.zeros(300, int), np.arange(1, 41)]
    y = np.random.default_rng(0).poisson(2, len(level))
    summary = fit_and_warnings("y ~ C(g)", {"g": level, "y": y}, n_iter=1500)[0].summary().iloc[1:]
    assert (y[300:] == 0).mean() > 0.1
    assert ((summary["upper"] < 0) | (summary["lower"] > 0)).mean() <= 0.05


def test_a_short_range_among_far_apart_clusters():
    rng = np.random.default_rng(0)
    at = np.repeat(rng.uniform(0, 1e4, (6, 2)), 20, axis=0) + rng.normal(size=(120, 2))
    y = rng.poisson(np.exp(3 + np.linalg.cholesky(np.exp(-cdist(at, at))) @ rng.normal(size=120)))
    fit, warned = fit_and_warnings("y ~ gp(a, b)", {"a": at[:, 0], "b": at[:, 1], "y": y}, n_chains=1)
    assert 0.5 < np.median(fit["gp_a_b.range"]) < 2
    assert not warned
    with warnings.catch_warnings(record=True, action="always") as heard:
        options = {"spatial": gibbous.spatial_gp(at), "control": {"n_iter": 300, "seed": 1}}
        gibbous.tulpa_gibbs(y, None, np.ones((120, 1)), None, 0, "poisson", **options)
    assert any("lower bound" in str(own.message) and "spatial=" in str(own.message) for own in heard)


def test_a_new_group_is_of_the_datas_size():
    group = np.repeat(np.arange(3), 10)
    y = np.random.default_rng(0).poisson(np.array([6, 10, 18])[group])
    new = fit_and_warnings("y ~ (1 | g)", {"g": group, "y": y}, n_iter=2000)[0].predict({"g": [9]}).iloc[0]
    assert y.mean() / 2 < new["mean"] < min(2 * y.mean(), new["upper"])


@pytest.mark.parametrize("field", ["icar", "leroux", "bym2"])
def test_the_unit_of_a_graphs_weights_does_not_matter(field):
    fits = []
    for unit in (1, 1024):
        edges = [("a", "b", unit), ("b", "c", 3 * unit), ("c", "d", 2 * unit)]
        graph = gibbous.Graph.from_edges(edges, ids=list(PATH))
        fits.append(quick(f"count ~ {field}(area, graph=W)", survey(), "poisson", scope={"W": graph}))
    assert_allclose(fits[0].draws, fits[1].draws)


def grid(first, second, repeats=4):
    a, b = np.divmod(np.arange(first * second * repeats) % (first * second), second)
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": a, "b": b, "x": rng.normal(size=len(a)), "y": 1 + rng.poisson(9, len(a))})


@pytest.mark.parametrize("levels", [4, 50])
@pytest.mark.parametrize(
    ("formula", "change", "named", "spared"),
    [
        ("C(a) * C(b)", lambda d: d[(d.a != 2) | (d.b != 1)], "determine C(a)[T.2]:C(b)[T.1],", "Intercept"),
        ("x + C(c) + C(a)", lambda d: d.assign(c=d.a >= 2), "determine C(c)[T.True]", " x,"),
        ("C(a) + (1 | c)", lambda d: d.assign(c=d.a), "c.sigma", "separated"),
        ("x + (1 | a) + (1 | c)", lambda d: d.assign(c=-d.a), "determine a.sigma, c.sigma,", " x,"),
        ("rw2(a) + rw2(b) + rw2(c)", lambda d: d.assign(c=d.a - d.b), "slope of rw2_c", "Intercept"),
        ("a + rw1(b) + rw1(c)", lambda d: d.assign(c=d.a - d.b), "trend of rw1_c", "separated"),
        ("C(a) + x", lambda d: d.assign(y=d.y * (d.a != 3)), "bound C(a)[T.3] on", "determine"),
        ("C(a) + x", lambda d: d.assign(y=d.y.where(d.a != 3)), "determine C(a)[T.3],", "separated"),
    ],
    ids=["empty cell", "nested", "both", "twice", "cohorts", "walks", "no events", "no responses"],
)
def test_what_the_data_cannot_tell_is_named(formula, change, named, spared, levels):
    fit, warned = fit_and_warnings(f"y ~ {formula}", change(grid(levels, 3)), n_iter=200, n_chains=1)
    assert np.isfinite(fit.draws).all()
    assert named in warned
    assert spared not in warned


def test_separation_by_a_sum_of_columns():
    data = survey().assign(y=lambda d: d.x + d.z > 2)
    assert "bound Intercept, x, z on" in fit_and_warnings("y ~ x + z", data, "binomial")[1]
    data.loc[(data.x + data.z).idxmax(), "y"] = False
    assert not fit_and_warnings("y ~ x + z", data, "binomial")[1]


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x * kind + z + (1 | g)",
        "y ~ year + I(year**2) + I(year**3) + (1 + x | g)",
        "y ~ year + rw1(year) + ar1(year) + (1 | year)",
        "y ~ x + icar(area, graph=W) + (1 | area)",
        "y ~ 0 + kind + (1 | g/area)",
    ],
)
def test_ordinary_models_get_no_warning(formula):
    assert not fit_and_warnings(formula, survey(), "binomial", scope={"W": PATH})[1]


@pytest.mark.parametrize("n_groups", [0, 5])
def test_tulpas_prior_against_rare_events(n_groups):
    group = np.arange(1, 6) if n_groups else None
    with warnings.catch_warnings(record=True, action="always") as heard:
        gibbous.tulpa_gibbs([9, 12, 7, 15, 8], 10**6, np.ones((5, 1)), group, n_groups, control={"seed": 1})
    (message,) = [str(own.message) for own in heard if own.category is gibbous.PriorWarning]
    assert "beta[1] ~ Normal(mean=0, sd=2.5)" in message
    assert "beta_prior=" in message


def test_counts_with_no_extra_noise_do_not_contradict_the_sizes_prior():
    y = np.random.default_rng(0).binomial(4, 0.5, 100_000)
    assert np.median(gibbous.glmm("y ~ 1", {"y": y}, "neg_binomial_2", seed=1)["r"]) > 1e5


def test_a_scales_prior_that_the_data_contradict():
    data = grid(20, 1).assign(y=lambda d: np.round(np.exp(3 + 2 * np.sin(d.a))))
    warned = fit_and_warnings("y ~ (1 | a)", data, priors={"a.sigma": gibbous.prior_pc(0.2, 0.01)})[1]
    assert "priors={'a.sigma': ...}" in warned
    assert not fit_and_warnings("y ~ (1 | a)", data)[1]


def test_every_row_of_a_summary_keys_a_prior_and_its_draws():
    formula = "count ~ x + (1 + z | g) + bym2(area, graph=W) + ar1(year)"
    rows = quick(formula, survey(), "neg_binomial_2", n_iter=4).summary().index
    priors = dict.fromkeys(rows, gibbous.prior_beta(3, 4))
    priors |= dict.fromkeys(["Intercept", "x"], gibbous.prior_normal(0, 7))
    priors["g.cor[Intercept,z]"] = gibbous.prior_lkj(5)
    with warnings.catch_warnings(action="ignore"):  # this prior keeps r below 1
        text = str(quick(formula, survey(), "neg_binomial_2", n_iter=4, priors=priors))
    assert (text.count("Beta(a=3"), text.count("sd=7"), text.count("LKJ(eta=5)")) == (len(rows) - 3, 1, 1)
    with warnings.catch_warnings(action="ignore"):
        fit = tulpa_support.fit(family="neg_binomial_2", spatial=tulpa_support.areal("bym2"))
    assert_allclose([fit[name].mean() for name in fit.summary().index], fit.summary()["mean"])


def test_a_group_named_like_the_size():
    data, prior = survey().rename(columns={"g": "r"}), gibbous.prior_half_normal(7)
    with pytest.raises(ValueError, match=r"write 'r\.sigma' for the term"):
        quick("count ~ (1 | r)", data, "neg_binomial_2", priors={"r": prior})
    for priors in (
        {"r.sigma": prior},
        {"r": {"sigma": prior}},
        {"r.sigma": prior, "r": gibbous.prior_gamma(2, 1)},
    ):
        assert (
            quick("count ~ (1 | r)", data, "neg_binomial_2", priors=priors).terms["r"].priors["sigma"]
            == prior
        )


def test_two_parameters_never_share_a_name():
    with pytest.raises(ValueError, match=r"g\[p\] would name both.*name="):
        quick("y ~ 0 + g + (1 | g)", survey())
    names = quick("y ~ 0 + g + (1 | g, name='group')", survey()).param_names
    assert len(set(names)) == len(names)


def test_a_very_skewed_column_twice():
    data = survey(200).assign(dose=lambda d: np.exp(6 * d.x), again=lambda d: 3 * d.dose)
    fit, warned = fit_and_warnings("y ~ dose + again", data, "binomial")
    assert np.isfinite(fit.draws).all()
    assert "determine dose, again" in warned
