import numpy as np
import pytest
from arviz_stats.base import array_stats
from glmm_support import quick, survey
from scipy import special, stats

import gibbous
from gibbous.mixed.criteria import loo_pointwise
from gibbous.mixed.rows import in_order
from gibbous.sampling.control import resolve_threads
from gibbous.sampling.threads import _blas

DATA = survey()


@pytest.mark.parametrize("family", ["binomial", "poisson", "neg_binomial_2"])
def test_log_likelihood_is_scipys(family):
    trials = {"trials": "n"} if family == "binomial" else {}
    fit = quick("hits ~ x + (1 | g) + offset(z / 3)", DATA, family, **trials)
    mean = fit.predict_draws()
    if family == "neg_binomial_2":
        r = fit["r"][:, None]
        distribution = stats.nbinom(r, r / (r + mean))
    else:
        distribution = stats.binom(DATA["n"].to_numpy(), mean) if trials else stats.poisson(mean)
    expected = distribution.logpmf(DATA["hits"].to_numpy())
    np.testing.assert_allclose(fit.log_likelihood(), expected, atol=1e-6)
    density = special.logsumexp(expected, axis=0, b=1 / len(mean))
    np.testing.assert_allclose(fit.log_predictive_density(DATA[7:20]), density[7:20], atol=1e-6)
    assert fit.waic().elpd == pytest.approx((density - expected.var(axis=0, ddof=1)).sum())


@pytest.mark.parametrize("n_draws", [100, 4000])
def test_pareto_smoothing_is_arvizs(n_draws):
    rng = np.random.default_rng(1)
    log_likelihood = -0.5 * (rng.normal(size=(30, n_draws)) * np.linspace(0.1, 1.5, 30)[:, None] + 1) ** 2
    weights, k = array_stats.psislw(log_likelihood, axis=-1)
    elpd, _, own_k = loo_pointwise(log_likelihood.copy(), log_likelihood)
    assert k.max() > 1 > 0.3 > k.min()
    np.testing.assert_allclose(own_k, k, atol=1e-8)
    np.testing.assert_allclose(elpd, special.logsumexp(weights + log_likelihood, axis=1), atol=1e-8)


def test_loo_agrees_with_leaving_each_row_out():
    y = np.array([3, 5, 4, 7, 2, 6, 4, 5, 9, 3])
    result = gibbous.glmm("y ~ 1", {"y": y}, "poisson", seed=1).loo()
    level = np.linspace(-1, 4, 2001)
    each = stats.poisson.pmf(y[:, None], np.exp(level))
    joint = each.prod(axis=0) * stats.norm.pdf(level, 0, 10)
    exact = np.log(joint.sum() / (joint / each).sum(axis=1))
    in_sample = np.log((joint * each).sum(axis=1) / joint.sum())
    assert abs(result.elpd - exact.sum()) < 0.15 < abs(result.elpd - in_sample.sum())


def test_rows_without_information_score_zero():
    data = DATA.assign(n=DATA["n"].where(DATA.index > 0, 0), hits=DATA["hits"].where(DATA.index > 0, 0))
    first = quick("hits ~ x + (1 | g)", data, trials="n", n_iter=2000).loo().pointwise.iloc[0]
    assert first.tolist() == pytest.approx([0, 0, 0, 0])


def test_unreliable_rows_are_reported():
    fit = quick("y ~ (1 | g)", {"y": 3 ** np.arange(8), "g": np.arange(8) // 2}, "poisson", n_iter=1000)
    with pytest.warns(gibbous.ParetoWarning, match="of 8 rows"):
        assert fit.loo().n_unreliable > 0


def test_comparison_ranks_by_paired_differences():
    right, wrong = (quick(f"y ~ {column}", survey(600), n_iter=1000) for column in "xz")
    table = gibbous.compare({"wrong": wrong, "right": right.loo()})
    gap = wrong.loo().pointwise["elpd"] - right.loo().pointwise["elpd"]
    assert table.index.tolist() == ["right", "wrong"]
    np.testing.assert_allclose(
        table[["elpd_diff", "se_diff"]], [[0, 0], [gap.sum(), gap.std() * np.sqrt(600)]]
    )
    with pytest.raises(ValueError, match="same responses"):
        gibbous.compare({"right": right, "other": quick("y ~ x", survey(600, seed=1), n_iter=1000)})
    with pytest.raises(ValueError, match="one criterion"):
        gibbous.compare({"right": right.loo(), "wrong": wrong.waic()})


@pytest.mark.filterwarnings("ignore::gibbous.ParetoWarning")
def test_comparison_joins_rows_by_index_or_refuses():
    def gap(data, other, trials="n"):
        fits = {"a": quick("hits ~ x", data, trials="n"), "b": quick("hits ~ x + z", other, trials=trials)}
        return gibbous.compare(fits)["se_diff"].max()

    by_x, by_z = (DATA.sort_values(["hits", "n", column]) for column in "xz")
    assert gap(by_x, by_z) == pytest.approx(gap(by_x, by_x), rel=0.2)
    assert gap(by_x, DATA) == pytest.approx(gap(by_x, by_x), rel=0.2)
    with pytest.raises(ValueError, match="same trials"):
        gap(DATA, DATA, trials=40)
    with pytest.raises(ValueError, match="same responses"):
        gap(DATA, DATA[1:])
    with pytest.raises(ValueError, match="joined by index"):
        gap(by_x.set_index("g"), by_z.set_index("g"))
    with pytest.raises(ValueError, match="'x' in different orders"):
        gap(by_x.reset_index(), by_z.reset_index())


@pytest.mark.parametrize(
    ("response", "options", "message"),
    [("count", {"weights": 2}, "same weights"), ("interval(count, count + 3)", {}, "same ranges")],
)
def test_scores_of_other_events_are_not_compared(response, options, message):
    plain, other = quick("count ~ x", DATA, "poisson"), quick(f"{response} ~ x", DATA, "poisson", **options)
    with pytest.raises(ValueError, match=message):
        gibbous.compare({"plain": plain, "other": other}, "waic")


@pytest.mark.filterwarnings("ignore::gibbous.ParetoWarning")
def test_the_fits_threads_are_kept_to_and_change_nothing(monkeypatch):
    data = survey(2500).assign(row=np.arange(2500))
    fit = quick("count ~ rw2(row)", data, "poisson", n_iter=240)
    threaded = fit.loo(n_threads=2).pointwise
    monkeypatch.setattr("gibbous.mixed.rows.ThreadPoolExecutor", None)
    assert fit.loo().pointwise.equals(threaded)
    for method in (fit.waic, fit.log_likelihood, fit.predict, fit.prior_predictive):
        method()
    with pytest.raises(TypeError, match="NoneType"):
        fit.log_likelihood(n_threads=2)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
def test_arviz_gets_chains_labels_and_rows():
    pytest.importorskip("arviz")
    data = DATA.assign(y=DATA["y"].where(DATA.index > 0))
    fit = quick("y ~ I(x / 2) + (1 | g) + (1 + z | kind)", data)
    tree = fit.to_arviz(log_likelihood=True, posterior_predictive=True)
    np.testing.assert_array_equal(tree.posterior["g"].sel({"g.level": "q"}).values.ravel(), fit["g[q]"])
    np.testing.assert_array_equal(tree.posterior["g.sigma"], fit["g.sigma"].reshape(2, -1))
    assert tree.log_likelihood["y"].shape == tree.posterior_predictive["y"].shape == (2, 60, len(DATA) - 1)
    np.testing.assert_array_equal(tree.observed_data["y"], DATA["y"][1:])


def test_predictions_limit_the_libraries_that_they_call():
    def threads():
        return resolve_threads(), {pool["num_threads"] for pool in _blas().info()}

    with _blas().limit(limits=2):
        before = threads()
        assert list(in_order(iter([threads] * 9), 2)) == [(1, {1})] * 9
        assert threads() == before
