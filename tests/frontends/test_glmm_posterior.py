"""Whole default fits through `glmm`: against quadrature, under changes of unit, and on awkward data."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey
from scipy import special, stats

import gibbous


def errors(fit):
    summary = fit.summary()
    return summary["sd"] / np.sqrt(summary["ess_bulk"])


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_default_prior_against_quadrature(family):
    """With separated data the prior decides, so this also finds a prior that is not the stated one."""
    x, y = np.array([10.0, 10, 14, 14]), np.array([0, 0, 1, 1])
    with pytest.warns(gibbous.PriorWarning, match="separated"):
        fit = gibbous.glmm("y ~ x", {"x": x, "y": y}, family, seed=1, n_iter=5000)
    level, slope = np.meshgrid(np.linspace(-25, 25, 501), np.linspace(-7, 7, 501))
    eta = level[..., None] + slope[..., None] * (x - x.mean())
    likelihood = stats.bernoulli(special.expit(eta)) if family == "binomial" else stats.poisson(np.exp(eta))

    def z_of_slope(sd):
        weight = likelihood.pmf(y).prod(axis=-1) * stats.norm(0, 10).pdf(level) * stats.norm(0, sd).pdf(slope)
        return abs(fit.coef()["x"] - np.average(slope, weights=weight)) / errors(fit)["x"]

    assert z_of_slope(2.5 * np.sqrt(2) / 4) < 4 < z_of_slope(2.5)


@pytest.mark.parametrize(("factor", "shift"), [(1, 2020), (1e-6, 0), (1e6, 5e6)])
def test_units_do_not_change_the_fit(factor, shift):
    data = survey()
    plain, moved = (
        gibbous.glmm("hits ~ x + (1 + x | g)", frame, trials="n", seed=1)
        for frame in (data, data.assign(x=factor * data["x"] + shift))
    )
    assert abs(moved.coef()["x"] * factor - plain.coef()["x"]) < 6 * errors(plain)["x"]
    first, second = plain.predict(scale="link"), moved.predict(scale="link")
    assert ((first["mean"] - second["mean"]).abs() < 0.2 * first["sd"]).all()


def test_a_base_rate_of_one_in_a_million():
    data = pd.DataFrame({"y": [900, 1100, 2100, 1900], "x": [0, 0, 1, 1], "n": 1e9})
    fit = gibbous.glmm("y ~ x", data, trials="n", seed=1)
    assert fit.predict()["mean"].tolist() == pytest.approx([1e-6, 1e-6, 2e-6, 2e-6], rel=0.005)
    assert fit.ratios().loc["x", "mean"] == pytest.approx(2, rel=0.005)


@pytest.mark.parametrize("family", ["poisson", "neg_binomial_2"])
def test_counts_from_zero_to_thousands_mix_at_the_defaults(family):
    x = np.linspace(-3, 8.5, 60)
    fit = gibbous.glmm("y ~ x", {"x": x, "y": np.random.default_rng(1).poisson(np.exp(x))}, family, seed=1)
    assert abs(fit.coef()["x"] - 1) < 4 * fit.summary().loc["x", "sd"]


@pytest.mark.parametrize("family", ["binomial", "poisson", "neg_binomial_2"])
@pytest.mark.parametrize(
    ("formula", "data"),
    [
        ("y ~ x + twin", {"y": [0, 1, 0, 1], "x": [1, 2, 3, 4], "twin": [2, 4, 6, 8]}),
        ("y ~ x + (1 | g)", {"y": [0, 0, 0, 0], "x": [1, 2, 3, 4], "g": list("aabb")}),
        ("y ~ (1 | g)", {"y": [0, 1, 1], "g": list("aaa")}),
        ("y ~ x", {"y": [1], "x": [3.0]}),
        ("y ~ 0 + (1 | g)", {"y": [0, 1], "g": list("ab")}),
    ],
    ids=["collinear", "all zeros", "one group", "one row", "no fixed effects"],
)
def test_the_prior_decides_where_the_data_cannot(formula, data, family):
    fit = quick(formula, data, family, n_iter=400)
    assert np.isfinite(fit.draws).all()
    assert (fit.draws.std(axis=0) > 0).all()
    assert "Priors" in repr(fit)


def test_a_short_run_warns_at_the_callers_line():
    with pytest.warns(gibbous.ConvergenceWarning, match="n_iter") as caught:
        gibbous.glmm("y ~ x + (1 | g)", survey(), n_iter=40, seed=1)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(("bounds", "side"), [((0.1, 1), "upper"), ((500, 5000), "lower")])
def test_r_at_a_bound_is_reported(bounds, side):
    y = np.random.default_rng(1).negative_binomial(10, 0.1, 200)
    with pytest.warns(UserWarning, match=f"r sits at its {side} bound"):
        fit = quick(
            "y ~ 1", {"y": y}, "neg_binomial_2", priors={"r": gibbous.prior_uniform(*bounds)}, n_iter=600
        )
    assert f"{side} bound" in repr(fit)
