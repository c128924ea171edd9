"""Each family and wrapper with everything that a fit does. Densities and means are rebuilt with SciPy."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import matplotlib
import numpy as np
import pandas as pd
import pytest
from family_cases import DATA, MODELS, N, fit_model
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, softmax

import gibbous

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
fitted = cache(fit_model)
every_model = pytest.mark.parametrize("name", MODELS)


def eta(fit, prefix="", column="height"):
    """From the reported draws alone."""
    values = np.outer(fit[prefix + column], DATA[column])
    if f"{prefix}Intercept" in fit.param_names:
        values += fit[f"{prefix}Intercept"][:, None]
    if f"{prefix}g" in fit.terms:
        values += fit.effect_draws(f"{prefix}g")[DATA.g].to_numpy()
    return values


def by_scipy(name, fit):
    """The log likelihood and the mean response."""
    y = DATA[MODELS[name][0]].to_numpy() if MODELS[name][0] in DATA else None
    if name in ("ordinal", "stars", "categorical"):
        if name == "categorical":
            shares = softmax(np.dstack([0 * eta(fit, "mid."), eta(fit, "mid."), eta(fit, "high.")]), axis=2)
        else:
            below = expit(fit.draws[:, None, -2:] - eta(fit)[..., None])
            shares = np.diff(below, prepend=0, append=1)
        return np.log(shares[:, np.arange(N), DATA.grade.cat.codes]), shares
    main, own, n = eta(fit), fit.draws[:, -1:], DATA.n.to_numpy()
    rate = np.exp(main)
    match name:
        case "probit" | "cloglog":
            p = stats.norm.cdf(main) if name == "probit" else -np.expm1(-rate)
            return stats.binom.logpmf(y, n, p), p
        case "beta_binomial":
            return stats.betabinom.logpmf(y, n, expit(main) * own, expit(-main) * own), expit(main)
        case "gaussian" | "dispersion":
            sd = own if name == "gaussian" else np.exp(eta(fit, "dispersion.", "x"))
            return stats.norm.logpdf(y, main, sd), main
        case "lognormal" | "survival":
            law, open_ended = stats.lognorm(own, scale=rate), (name == "survival") & (DATA["size"] > 2)
            return np.where(open_ended, law.logsf(2), law.logpdf(DATA["size"])), law.mean()
        case "gamma":
            return stats.gamma.logpdf(y, own, scale=rate / own), rate
        case "inflated":
            zero, mass = expit(eta(fit, "zero.", "x")), stats.nbinom.pmf(y, own, own / (own + rate))
            return np.log(zero * (y == 0) + (1 - zero) * mass), (1 - zero) * rate
        case "hurdle":
            zero, positive = expit(eta(fit, "zero.", "x") + DATA.height.to_numpy()), -np.expm1(-rate)
            mass = np.where(y == 0, zero, (1 - zero) * stats.poisson.pmf(y, rate) / positive)
            return np.log(mass), (1 - zero) * rate / positive
        case "delta":
            zero, shape = expit(eta(fit, "zero.", "x")), np.exp(eta(fit, "dispersion.", "x"))
            density = stats.gamma.pdf(DATA["size"], shape, scale=rate / shape)
            return np.log(np.where(y == 0, zero, (1 - zero) * density)), (1 - zero) * rate
        case "suppressed":
            inside = [DATA.low.le(k) & DATA.high.ge(k) for k in range(DATA.high.max() + 1)]
            mass = sum(stats.poisson.pmf(k, rate) * own.to_numpy() for k, own in enumerate(inside))
            return np.log(mass), rate
        case "weighted":
            return DATA.w.to_numpy() * stats.poisson.logpmf(y, rate), rate
    occupied, detected = expit(main), expit(eta(fit, "detection.", "x"))
    members = DATA.site.to_numpy()[:, None] == np.arange(30)
    psi, if_there = occupied[:, members.argmax(axis=0)], np.exp(stats.bernoulli.logpmf(y, detected) @ members)
    return np.log(psi * if_there + (1 - psi) * (y @ members == 0)), occupied * detected


@every_model
def test_densities_and_means_are_those_of_the_reported_parameters(name):
    fit = fitted(name)
    log_likelihood, mean = by_scipy(name, fit)
    for rows in (None, DATA):
        assert_allclose(fit.log_likelihood(rows), log_likelihood, rtol=1e-6, atol=1e-8)
        assert_allclose(fit.predict_draws(rows), mean, rtol=1e-6)
        assert_allclose(fit.predict(rows)["mean"], mean.mean(axis=0), rtol=1e-6)
    by_group = pd.DataFrame(mean.mean(axis=0)).groupby(DATA.g.to_numpy()).mean()
    assert_allclose(pd.DataFrame(fit.predict(by="g")["mean"]), by_group, rtol=1e-6)


@every_model
def test_replicated_responses_have_the_predicted_mean(name):
    fit = fitted(name)
    replicated, mean = fit.posterior_predictive(DATA), fit.predict_draws()
    if fit.categories is not None:
        mean = mean @ ([1, 2, 5] if name == "stars" else [0, 1, 2])
    gaps = (replicated - mean * (DATA.n.to_numpy() if "trials" in MODELS[name][2] else 1)).mean(axis=1)
    assert abs(gaps.mean()) < 4 * stats.sem(gaps)
    assert fit.prior_predictive(7).shape == (7, N)


@every_model
def test_a_fit_travels_and_goes_on(name, tmp_path):
    fit = fitted(name)
    fit.save(tmp_path / "fit")
    for copy in (gibbous.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert type(copy) is type(fit)
        assert repr(copy) == repr(fit)
        assert_array_equal(copy.posterior_predictive(DATA), fit.posterior_predictive(DATA))
        assert_array_equal(copy.log_likelihood(DATA), fit.log_likelihood(DATA))
        pd.testing.assert_frame_equal(copy.warmup_report(), fit.warmup_report())
    longer = copy.extend(10, warmup=10)
    assert type(longer) is type(fit)
    assert len(longer.draws) == len(fit.draws) + 20
    with ThreadPoolExecutor(2) as pool:
        assert_array_equal(fit_model(name, executor=pool).draws, fit.draws)


@every_model
def test_criteria_plots_and_arviz(name):
    fit = fitted(name)
    loo, n_cases = fit.loo(), {"occupancy": 30, "weighted": (DATA.w > 0).sum()}.get(name, N)
    assert len(loo.pointwise) == n_cases
    assert abs(loo.elpd - fit.waic().elpd) < 0.02 * abs(loo.elpd)
    assert fit.plot_predictive_check(20).get_legend()
    assert fit.plot_forest().get_yticklabels()
    pyplot.close("all")
    pytest.importorskip("arviz")
    exported = fit.to_arviz(log_likelihood=True, posterior_predictive=True)
    assert set(fit.summary().index) <= set(exported["posterior"].data_vars)
    (values,) = exported["log_likelihood"].data_vars.values()
    assert values.shape == (2, 150, n_cases)


@every_model
def test_the_partition_term_works_with_it(name):
    fit = fit_model(name, "partition(site, covariates=[height])", n_iter=100)
    clusters = fit.partition_of(next(term for term in fit.terms if "partition" in term))
    table = clusters.summary()
    assert table["size"].sum() == 30
    assert np.isfinite(table.to_numpy(float)).all()
    assert ("difference" in table) == (name in ("probit", "gaussian", "dispersion"))
    assert "p_new" in clusters.predict(DATA.head(8).assign(site=99, height=0.0))


def test_each_part_alone():
    fit = fitted("inflated")
    assert_allclose(fit.predict_draws(part="conditional"), np.exp(eta(fit)))
    assert_allclose(fit.predict_draws(DATA[["x", "g"]], part="zero"), expit(eta(fit, "zero.", "x")))
    assert_allclose(fit.predict_draws(scale="link", part="zero"), eta(fit, "zero.", "x"))
    assert_allclose(fit.predict_draws(DATA[["height", "g"]], scale="link"), eta(fit))
    fit = fitted("hurdle")
    rate = np.exp(eta(fit))
    assert_allclose(fit.predict_draws(part="conditional"), rate / -np.expm1(-rate))
    assert fit.posterior_predictive(part="conditional").min() == 1
    assert_allclose(
        fit.predict_draws(None, "link", part="zero", exclude="zero.offset"), eta(fit, "zero.", "x")
    )
    fit = fitted("delta")
    assert_allclose(fit.predict_draws(part="dispersion"), np.exp(eta(fit, "dispersion.", "x")))


def test_each_category_alone():
    fit = fitted("stars")
    shares = fit.predict_draws()
    assert_array_equal(fit.predict_draws(category=5), shares[..., 2])
    assert_allclose(fit.predict_draws(part="score"), shares @ [1, 2, 5])
    assert set(fit.posterior_predictive().flat) == {1, 2, 5}
    totals = fit.predict_draws(scale="count", aggregate="sum")
    assert totals.shape == (300, 1, 3)
    assert (totals.sum(axis=2) == N).all()
    fit = fitted("categorical")
    assert fit.predict()["mean"].columns.tolist() == fit.categories.tolist() == ["low", "mid", "high"]
    assert_allclose(fit.predict_draws(scale="link", category="high"), eta(fit, "high."))


def test_the_warmup_report_has_a_row_for_each_chain_and_block():
    report = fitted("inflated").warmup_report()
    assert report.index.unique("chain").tolist() == [1, 2]
    assert {"g", "zero.g"} <= set(", ".join(report.loc[1, "terms"]).split(", "))
    assert report["trajectory_acceptance"].between(0.2, 1).all()
    assert (report["polya_gamma_share"] == 0).all()
