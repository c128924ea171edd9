"""Residuals, against SciPy's distributions and against refits."""

import numpy as np
import pandas as pd
from glmm_support import quick, survey
from scipy import stats

DATA = survey().set_axis(np.arange(120)[::-1] + 7)


def test_response_and_pearson_residuals():
    data = DATA.assign(hits=DATA["hits"].mask(DATA.index == 9))
    fit = quick("hits ~ x + (1 | g)", data, "beta_binomial", trials="n")
    p, phi, n = fit.predict_draws(), fit["phi"][:, None], data["n"].to_numpy()
    law = stats.betabinom(n, p * phi, (1 - p) * phi)
    expected = data["hits"] - law.mean().mean(axis=0)
    pd.testing.assert_series_equal(fit.residuals("response"), expected.rename("response"))
    np.testing.assert_allclose(fit.residuals("pearson"), expected / np.sqrt(law.var().mean(axis=0)))
    assert fit.residuals().isna().tolist() == (data.index == 9).tolist()


def test_quantile_residuals_of_a_linear_model_are_its_studentised_ones():
    fit = quick("hits ~ x + n", DATA, "gaussian", n_iter=2200, warmup=200)
    X, y = np.column_stack([np.ones(120), DATA[["x", "n"]]]), DATA["hits"].to_numpy()
    hat = X @ np.linalg.pinv(X)
    left, room = y - hat @ y, 1 - hat.diagonal()
    studentised = left / np.sqrt(room * (left @ left - left**2 / room) / 116)
    expected = stats.norm.ppf(stats.t.cdf(studentised, 116))
    np.testing.assert_allclose(fit.residuals(n_draws=4000), expected, atol=0.04)


def test_a_count_lies_within_its_step_and_repeats():
    fit = quick("count ~ x", DATA, "neg_binomial_2", n_iter=600)
    mean, r, y = fit.predict_draws(), fit["r"][:, None], DATA["count"].to_numpy()
    law = stats.nbinom(r, r / (r + mean))
    weights = 1 / law.pmf(y)
    below, at_most = ((weights * law.cdf(own)).sum(axis=0) / weights.sum(axis=0) for own in (y - 1, y))
    place = (stats.norm.cdf(fit.residuals(n_draws=600)) - below) / (at_most - below)
    assert -1e-6 < place.min() < place.max() < 1 + 1e-6
    assert stats.kstest(place, "uniform").pvalue > 1e-3
    assert fit.residuals().equals(fit.residuals(n_threads=2))
    assert not fit.residuals().equals(fit.residuals(seed=2))


def test_an_effect_for_each_row_does_not_shrink_them():
    rng = np.random.default_rng(0)
    effects = np.append(rng.normal(size=399), 4.5)
    data = pd.DataFrame({"row": range(400), "y": rng.poisson(np.exp(6 + 0.5 * effects))})
    fit = quick("y ~ (1 | row)", data, "poisson", n_iter=700, warmup=200)
    logs = np.log(data["y"].to_numpy())
    others = np.array([np.delete(logs, k) for k in range(400)])
    expected = (logs - others.mean(axis=1)) / others.std(axis=1)
    assert fit.residuals("pearson").std() < 0.3
    np.testing.assert_allclose(fit.residuals(), expected, atol=0.25)
