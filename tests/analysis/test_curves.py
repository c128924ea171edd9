"""Curves and contrasts, against sums written out from the draws."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey
from scipy.special import expit

import gibbous
from gibbous.analysis import histogram

DATA = survey(400)


def described(draws):
    return [draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.025, 0.5, 0.975])]


def eta(fit, x, rows=DATA, kind=None):
    """Draws by rows, for `~ x + kind + (1 | g)` with or without `x:z`."""
    kinds = rows["kind"] if kind is None else [kind] * len(rows)
    levels = {"u": 0 * fit["x"], "v": fit["kind[T.v]"], "w": fit["kind[T.w]"]}
    slope = fit["x"][:, None] + (np.outer(fit["x:z"], rows["z"]) if "x:z" in fit.param_names else 0)
    groups = fit.effect_draws("g")[rows["g"]].to_numpy()
    return (
        fit["Intercept"][:, None]
        + slope * np.asarray(x)
        + np.column_stack([levels[k] for k in kinds])
        + groups
    )


@pytest.mark.parametrize(
    ("formula", "family", "inverse"),
    [
        ("y ~ x + kind + (1 | g) + offset(log(z))", "binomial", expit),
        ("count ~ x + kind + (1 | g) + offset(log(z))", "poisson", np.exp),  # one factor for all rows
        ("count ~ x + x:z + kind + (1 | g) + offset(log(z))", "poisson", np.exp),
        ("count ~ x + kind + (1 | g) + offset(log(z))", "gaussian", lambda own: own),  # one amount
    ],
)
def test_a_curve_is_the_mean_over_the_rows(formula, family, inverse):
    fit = quick(formula, DATA, family)
    whole, grouped = fit.curve("x"), fit.curve("x", by="area", weights="n", reference=0.5, ratio=True)
    assert whole.index[[0, -1]].tolist() == [DATA["x"].min(), DATA["x"].max()]
    assert list(whole) == list(fit.predict(n_draws=2))
    assert grouped.index.names == ["area", "x"]

    def means(x):
        return inverse(eta(fit, x) + np.log(DATA["z"].to_numpy()))

    weights = (DATA["n"] * (DATA["area"] == "c")).to_numpy()
    for x in whole.index[::9]:
        np.testing.assert_allclose(whole.loc[x], described(means(x).mean(axis=1)), rtol=1e-8)
        ratios = means(x) @ weights / (means(0.5) @ weights)
        np.testing.assert_allclose(grouped.loc["c", x], described(ratios), rtol=1e-8)


@pytest.mark.parametrize("terms", ["x", "x + x:z"])
def test_many_rows_are_stood_for_by_a_histogram_if_they_move_alike(terms, monkeypatch):
    data, calls = survey(11_000).assign(side=lambda d: d["east"] < 2), []
    real = histogram.shifted_means
    monkeypatch.setattr(histogram, "shifted_means", lambda *given: calls.append(1) or real(*given))
    fit = quick(f"y ~ {terms} + kind + (1 | g) + offset(z)", data, n_iter=40)
    table = fit.curve("x", [-4, 0, 3], by="side", weights="n")
    assert len(calls) == (2 if terms == "x" else 1)  # the trial, and the run that it allows
    weights = (data["n"] * data["side"]).to_numpy()
    for x in (-4, 3):
        means = expit(eta(fit, x, data) + data["z"].to_numpy()) @ weights / weights.sum()
        np.testing.assert_allclose(table.loc[True, x], described(means), rtol=2e-5)


@pytest.fixture(scope="module")
def fit():
    return quick("y ~ x + kind + (1 | g)", DATA)


def test_contrasts_are_taken_within_each_draw(fit):
    first, second = (expit(eta(fit, DATA["x"], kind=kind)) for kind in "uw")
    gap = second.mean(axis=1) - first.mean(axis=1)
    np.testing.assert_allclose(fit.contrast("kind", "u", "w").loc["all"], [*described(gap), (gap > 0).mean()])
    rows = (DATA["g"] == "q").to_numpy()
    ratio = second[:, rows].mean(axis=1) / first[:, rows].mean(axis=1)
    table = fit.contrast("kind", "u", "w", ratio=True, by="g")
    np.testing.assert_allclose(table.loc["q"], [*described(ratio), (ratio > 1).mean()])


def test_other_columns_can_be_held_or_left_out(fit):
    table = fit.curve("kind", given={"x": 2}, exclude="g")
    assert table.index.tolist() == ["u", "v", "w"]
    np.testing.assert_allclose(
        table.loc["v"], described(expit(fit["Intercept"] + 2 * fit["x"] + fit["kind[T.v]"]))
    )
    new = fit.curve("x", [2], newdata={"kind": ["v"]}, exclude="g")
    np.testing.assert_allclose(new.loc[2], table.loc["v"])


def test_the_fit_s_weights_count_rows(tmp_path):
    fit = quick("y ~ x + kind + (1 | g)", DATA, weights="n")
    fit.save(tmp_path / "fit")
    expected = described(expit(eta(fit, 1)) @ DATA["n"].to_numpy() / DATA["n"].sum())
    np.testing.assert_allclose(gibbous.load(tmp_path / "fit").curve("x", 1).loc[1], expected)


def test_two_forecasts_are_joint():
    data = DATA.assign(day=pd.to_datetime(DATA["year"].astype(str)))
    fit = quick("count ~ rw1(day)", data, "poisson", n_iter=2000, warmup=200)
    step = fit.contrast("day", "2060-01-01", "2061-01-01", scale="link")["sd"].item()
    assert step == pytest.approx(np.sqrt(np.mean(fit["rw1_day.sigma"] ** 2)), rel=0.2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.curve("y"), "unknown column of the model 'y'"),
        (lambda fit: fit.curve("x", []), "at least one value"),
        (lambda fit: fit.curve("x", [1, np.nan]), "at must be finite"),
        (lambda fit: fit.curve("x", ratio=True), "needs reference="),
        (lambda fit: fit.curve("x", given={"x": 1}), "cannot be in given"),
        (lambda fit: fit.curve("x", scale="count"), "unknown scale"),
        (lambda fit: fit.curve("x", exlude="g"), "Did you mean 'exclude'"),
        (lambda fit: fit.contrast("kind", "u", "other"), "fitted levels"),
        (lambda fit: fit.contrast("x", [0, 1], 2), "a must be one value"),
    ],
)
def test_bad_requests(fit, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(fit)
