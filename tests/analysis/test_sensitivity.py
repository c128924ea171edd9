"""Power-scaling, against SciPy's densities, ArviZ's distances and a conjugate posterior."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from glmm_support import quick, survey
from scipy import stats

import gibbous
from gibbous.analysis.sensitivity import log_priors

DATA = survey()


def assert_proportional(found, expected):
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=1e-5)


def test_log_priors_are_those_stated():
    priors = {
        "icar_area": {"tau": gibbous.prior_gamma(2, 0.5)},
        "ar1_year": {"sigma": gibbous.prior_pc(1, 0.01), "rho": gibbous.prior_beta(3, 2, -1, 1)},
        "g": {"sigma": gibbous.prior_half_cauchy(1), "cor": gibbous.prior_lkj(3)},
        "s_n": {"slope": gibbous.prior_normal(0.1, 0.2)},
    }
    formula = "count ~ x + kind + I(year**2) + icar(area, graph=W) + ar1(year) + (1 + z | g) + s(n, k=5)"
    fit = quick(formula, DATA, "neg_binomial_2", priors=priors)
    found, beta = log_priors(fit._draws), fit.terms["beta"]
    assert_proportional(
        found["icar_area.sigma"], stats.gamma.logpdf(fit["icar_area.sigma"] ** -2, 2, scale=2)
    )
    assert_proportional(found["ar1_year.sigma"], np.log(0.01) * fit["ar1_year.sigma"])
    assert_proportional(found["ar1_year.rho"], stats.beta.logpdf(fit["ar1_year.rho"], 3, 2, -1, 2))
    assert_proportional(found["r"], -(fit["r"] ** -0.5))

    root = beta.mixing.for_products() * beta.sd
    scale = np.linalg.norm(root, axis=1)
    values = (np.column_stack([fit[name] for name in beta.names]) - beta.mean) / scale
    assert_proportional(
        found["beta"], -((np.linalg.pinv(root / scale[:, None]) @ values.T) ** 2).sum(axis=0) / 2
    )

    first, slope, cor = fit["g.sigma[Intercept]"], fit["g.sigma[z]"], fit["g.cor[Intercept,z]"]
    moved = DATA["z"].mean() * slope
    at_mean = np.sqrt(first**2 + 2 * cor * first * moved + moved**2)
    assert_proportional(found["g.sigma[Intercept]"], stats.halfcauchy.logpdf(at_mean))
    assert_proportional(found["g.cor"], 2 * np.log1p(-(((cor * first + moved) / at_mean) ** 2)))

    smooth = fit.predict_draws(scale="link", exclude=[*(set(fit.terms) - {"s_n"})])
    assert_proportional(
        found["s_n.slope"], stats.norm.logpdf(np.polyfit(DATA["n"], smooth.T, 1)[0], 0.1, 0.2)
    )


def test_sensitivities_match_arviz_and_the_shift_a_conjugate_posterior():
    priors = {"sigma": gibbous.prior_uniform(3.999, 4.001)}
    fit = quick(
        "hits ~ 1",
        DATA,
        "gaussian",
        beta_prior=gibbous.prior_normal(6, 0.8),
        priors=priors,
        n_iter=4100,
        warmup=100,
    )
    row, level = fit.sensitivity().loc["Intercept"], fit["Intercept"]
    densities = {"prior": stats.norm.logpdf(level, 6, 0.8), "likelihood": fit.log_likelihood().sum(axis=1)}
    for name, density in densities.items():
        weights = [np.exp((power - 1) * (density - density.mean()))[None] for power in (1 / 1.01, 1.01)]
        assert row[name] == pytest.approx(
            array_stats.power_scale_sense(level[None], *weights, 1 / 1.01, 1.01), rel=1e-3
        )
    precision = 120 / 16 + 1 / 0.64
    mean = (DATA["hits"].sum() / 16 + 6 / 0.64) / precision
    assert row["shift"] == pytest.approx(np.log(2) * (6 - mean) / 0.64 / np.sqrt(precision), rel=0.1)
    assert (row["strongest"], row["diagnosis"]) == ("beta", "prior and data both pull")
    assert fit.sensitivity({"own": level}).loc["own"].tolist() == pytest.approx(row.tolist())


def test_defaults_leave_determined_results_alone_and_decide_others():
    data = DATA.assign(count=DATA["count"].mask(DATA["kind"] == "w"))
    table = quick("count ~ x + kind", data, "poisson", n_iter=2100, warmup=100).sensitivity()
    assert table.loc[["x", "kind[T.w]"], "diagnosis"].tolist() == ["", "the prior decides"]
