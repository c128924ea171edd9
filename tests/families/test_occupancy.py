"""Sites: their probabilities of being occupied, their visits, and leaving them out."""

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from family_cases import DATA, SHORT, fit_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, log_expit, logsumexp

import gibbous
from gibbous.mixed import rows

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEMBERS = DATA.site.to_numpy()[:, None] == np.arange(30)


def test_the_probability_of_being_occupied_follows_from_bayes_rule():
    data = DATA.assign(seen=DATA.seen.mask((DATA.site == 4) | (DATA.x > 1.5)))
    fit = fit_model("occupancy", data=data)
    psi = fit.predict_draws(part="occupancy")[:, MEMBERS.argmax(axis=0)]
    missed = np.exp((np.log1p(-fit.predict_draws(part="detection")) * data.seen.notna().to_numpy()) @ MEMBERS)
    found = data.groupby("site").seen.sum()
    sites = fit.sites()
    assert_allclose(
        sites["prob_occupied"], np.where(found, 1, (psi * missed / (1 - psi + psi * missed)).mean(0))
    )
    assert_allclose(sites["mean"], psi.mean(axis=0))
    assert_array_equal(sites[["visits", "detections"]], data.groupby("site").seen.agg(["count", "sum"]))
    assert fit.loo().pointwise.index.tolist() == [site for site in range(30) if site != 4]
    assert "of 29 sites" in repr(fit.loo())


def test_chunks_hold_whole_sites(monkeypatch):
    fit = fit_model("occupancy")
    whole = fit.log_likelihood(), fit.loo().pointwise
    monkeypatch.setattr(rows, "_CHUNK_VALUES", 1)
    assert_allclose(fit.log_likelihood(), whole[0])
    assert_allclose(fit.loo().pointwise, whole[1])
    # Were a site's visits drawn apart, far fewer sites would go without a detection.
    silent = fit.posterior_predictive(DATA) @ MEMBERS == 0
    assert abs(silent.mean() - np.exp(fit.log_likelihood(DATA.assign(seen=0))).mean()) < 0.02


@pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas])
def test_visits_that_were_not_made_are_dropped(make):
    data = DATA[["seen", "x", "height", "g", "site"]]
    padded = pd.concat([data.head(7).assign(seen=np.nan, x=np.nan), data])
    assert_array_equal(fit_model("occupancy", data=make(padded)).draws, fit_model("occupancy").draws)
    with pytest.raises(ValueError, match="'x' must be finite"):
        fit_model("occupancy", data=make(padded.assign(seen=1)))


def test_visits_may_be_added_up():
    long = {"detection": "~ 1", "n_iter": 3000}
    totals = DATA.groupby(["site", "height"], as_index=False).seen.agg(seen="sum", visits="count")
    summed = fit_model("occupancy", "height", totals, trials="visits", **long)
    assert_allclose(summed.sites(), fit_model("occupancy", "height", **long).sites(), atol=0.03)


def test_new_places_need_only_the_columns_of_occupancy():
    fit = fit_model("occupancy", "gp(height, g)", n_iter=60)
    places = pd.DataFrame({"height": [0.1, 0.2], "g": 3})
    assert fit.predict(places, part="occupancy")["mean"].between(0, 1).all()
    assert fit.posterior_predictive(places.assign(x=0, site=["a", "b"])).shape == (60, 2)
    with pytest.raises(ValueError, match="same on all rows of a site, but rows 0 and 1"):
        fit.posterior_predictive(places.assign(x=0, site="a"))
    (points,) = fit.plot_occupancy(["height", "g"]).collections
    assert_allclose(np.sort(points.get_array()), np.sort(fit.sites()["prob_occupied"]))


def integrated(log_density, first, second, sds):
    """Over independent normal changes of two predictors, on a grid. The draws are the last axis but one."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(25)
    a, b = nodes[:, None, None, None] * sds[0][:, None], nodes[:, None, None] * sds[1][:, None]
    shares = np.outer(weights, weights)[..., None, None] / weights.sum() ** 2
    return logsumexp(log_density(first + a, second + b), b=shares, axis=(0, 1))


def waic_of(values):
    return logsumexp(values, b=1 / len(values), axis=0) - values.var(axis=0, ddof=1)


SMALL = gibbous.prior_uniform(0.4, 0.8)


def test_a_sites_own_effects_are_integrated_out_of_both_predictors():
    priors = {"site": SMALL, "detection.site": SMALL}
    fit = fit_model("occupancy", "(1 | site)", detection="~ x + (1 | site)", priors=priors, n_iter=40)

    def log_density(occupancy, detection):
        if_there = np.exp(np.log(expit(detection * (2 * DATA.seen.to_numpy() - 1))) @ MEMBERS)
        return np.log(expit(occupancy) * if_there + expit(-occupancy) * (DATA.seen.to_numpy() @ MEMBERS == 0))

    detection = fit.predict_draws(scale="link", part="detection", exclude="detection.site")
    sds = fit["site.sigma"], fit["detection.site.sigma"]
    expected = waic_of(integrated(log_density, fit["Intercept"][:, None], detection, sds))
    assert_allclose(fit.waic().pointwise["elpd"], expected, atol=5e-3)


def test_a_rows_own_effects_are_integrated_out_of_both_predictors():
    data, priors = (
        DATA.assign(row=range(len(DATA)), y=DATA["count"].clip(upper=5)),
        {"row": SMALL, "zero.row": SMALL},
    )
    fit = gibbous.glmm(
        "y ~ (1 | row)",
        data,
        "poisson",
        zero_inflation="~ (1 | row)",
        priors=priors,
        **SHORT | {"n_iter": 30},
    )

    def log_density(count, zero):
        y = data.y.to_numpy()
        counted = log_expit(-zero) + stats.poisson.logpmf(y, np.exp(count))
        return np.where(y == 0, np.logaddexp(log_expit(zero), counted), counted)

    levels, sds = (
        (fit["Intercept"][:, None], fit["zero.Intercept"][:, None]),
        (fit["row.sigma"], fit["zero.row.sigma"]),
    )
    assert_allclose(fit.waic().pointwise["elpd"], waic_of(integrated(log_density, *levels, sds)), atol=5e-3)
