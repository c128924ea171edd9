"""K-fold cross-validation and LOO's refits, against closed forms."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey
from scipy import stats

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
DATA = survey().assign(value=lambda d: np.log1p(d["count"]))


def nearly(value):
    return gibbous.prior_uniform(value * (1 - 1e-4), value * (1 + 1e-4))


def gaussian(data, **options):
    """With known scales, so that the responses are jointly normal; and their covariance."""
    priors = {"sigma": nearly(0.5), "g.sigma": nearly(0.4)}
    settings = {"n_iter": 2100, "warmup": 100, "beta_prior": gibbous.prior_normal(0, 2)} | options
    fit = quick("value ~ x + (1 | g)", data, "gaussian", priors=priors, **settings)
    x, g = data["x"].to_numpy(), pd.factorize(data["g"])[0]
    return fit, 4 + 4 * np.outer(x, x) + 0.16 * (g[:, None] == g) + 0.25 * np.eye(len(x))


def exact(y, covariance, held):
    gain = np.linalg.solve(covariance[np.ix_(~held, ~held)], covariance[np.ix_(~held, held)])
    variance = covariance[held, held] - (gain * covariance[np.ix_(~held, held)]).sum(axis=0)
    return stats.norm.logpdf(y[held], y[~held] @ gain, np.sqrt(variance))


@pytest.mark.parametrize("options", [{}, {"by": "g"}, {"blocks": ["east", "north"]}], ids=str)
def test_scores_are_the_exact_predictive_densities(options):
    fit, covariance = gaussian(DATA)
    result = fit.kfold(4, **options)
    folds, y = result.pointwise["fold"].to_numpy(), DATA["value"].to_numpy()
    assert sorted(set(folds)) == [0, 1, 2, 3]
    for fold in range(4):
        np.testing.assert_allclose(
            result.pointwise["elpd"][folds == fold], exact(y, covariance, folds == fold), atol=0.15
        )
    if "by" in options:
        assert (result.pointwise.groupby(DATA["g"])["fold"].nunique() == 1).all()
        totals = (result.pointwise["elpd"] - result.pointwise["elpd"].mean()).groupby(DATA["g"]).sum()
        assert result.se == pytest.approx(np.sqrt(8) * totals.std())
    if "blocks" in options:
        extents = DATA.groupby(folds)[["east", "north"]].agg(np.ptp)
        assert (extents.to_numpy() <= 2).all()


def test_compare_pairs_the_folds_of_fits_with_other_seeds_and_orders():
    first = quick("count ~ x + (1 | g)", DATA, "poisson")
    second = quick("count ~ 1", DATA.sample(frac=1, random_state=0), "poisson", seed=2)
    results = {"full": first.kfold(3), "null": second.kfold(3)}
    table = gibbous.compare(results)
    assert table.loc["null", "elpd_diff"] == pytest.approx(results["null"].elpd - results["full"].elpd)
    assert table.loc["null", "elpd_diff"] < -2 * table.loc["null", "se_diff"]
    assert gibbous.compare({"null": second}, "kfold")["p"].item() > 0
    with pytest.raises(ValueError, match="different folds"):
        gibbous.compare(results | {"null": second.kfold(3, seed=1)})


def test_threads_and_executors_give_the_same_scores():
    fit = quick(
        "count ~ x + icar(area, graph=W)", DATA.assign(count=DATA["count"].mask(DATA.index < 5)), "poisson"
    )
    alone = fit.kfold(3).pointwise
    assert alone.index.tolist() == list(range(5, 120))
    assert fit.kfold(3, n_threads=2).pointwise.equals(alone)
    for pool in (ThreadPoolExecutor(2), ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))):
        with pool:
            assert fit.kfold(3, executor=pool).pointwise.equals(alone)


def test_loo_refits_its_unreliable_rows():
    data = DATA.copy()
    data.loc[3, ["x", "value"]] = 80, 25
    fit, covariance = gaussian(data, n_iter=20_100)  # enough for a steady estimate of k
    with pytest.warns(gibbous.ParetoWarning, match="refit=True"):
        rough = fit.loo()
    mended, expected = (
        fit.loo(refit=True, n_iter=40_000),  # few draws come near the outlier
        exact(data["value"].to_numpy(), covariance, data.index == 3).item(),
    )
    assert (rough.n_unreliable, mended.n_unreliable) == (1, 0)
    assert (
        abs(mended.pointwise.loc[3, "elpd"] - expected) < 0.2 < abs(rough.pointwise.loc[3, "elpd"] - expected)
    )
    assert mended.pointwise.drop(3).equals(rough.pointwise.drop(3))


def test_unsound_refits_warn():
    with pytest.warns(gibbous.ConvergenceWarning, match="2 of 2 refits"):
        quick("count ~ x", DATA, "poisson").kfold(2, n_iter=30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "k must be a whole number from 2"),
        ({"by": np.zeros(120)}, "at least two levels"),
        ({"by": "g", "blocks": ["east"]}, "either by= or blocks="),
        ({"n_itr": 5}, "Did you mean 'n_iter'"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(ValueError, match=message):
        quick("count ~ x", DATA, "poisson").kfold(**options)
