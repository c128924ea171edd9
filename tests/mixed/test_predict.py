import tracemalloc

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey
from scipy import special

import gibbous
from gibbous import _core

DATA = survey()


@pytest.fixture(scope="module")
def fit():
    return quick("hits ~ x + kind + (1 | g)", DATA, trials="n", n_iter=2000)


@pytest.fixture(scope="module")
def counts():
    return quick(
        "count ~ scale(x) + bs(z, df=4) + (1 | g) + offset(log(n))", DATA, "neg_binomial_2", n_iter=1000
    )


def test_predictions_follow_from_the_draws(fit):
    new = pd.DataFrame({"x": [0.5], "kind": ["w"], "g": ["q"]}, index=["mine"])
    eta = fit["Intercept"] + 0.5 * fit["x"] + fit["kind[T.w]"] + fit["g[q]"]
    for scale, draws in (("link", eta), ("response", special.expit(eta))):
        table = fit.predict(new, scale, level=0.8, threshold=0.5)
        assert list(table) == ["mean", "sd", "lower", "median", "upper", "prob_above"]
        expected = [
            draws.mean(),
            draws.std(ddof=1),
            *np.quantile(draws, [0.1, 0.5, 0.9]),
            (draws > 0.5).mean(),
        ]
        np.testing.assert_allclose(table.loc["mine"], expected)
    np.testing.assert_allclose(
        fit.predict_draws(new.drop(columns="g"), "link", exclude="g")[:, 0], eta - fit["g[q]"]
    )


def test_a_new_group_gets_one_effect_per_draw(fit):
    new = pd.DataFrame({"x": 0, "kind": "u", "g": ["z", "other"] + ["p"] * 1000 + ["z"]})
    effects = fit.predict_draws(new, "link") - fit["Intercept"][:, None]
    np.testing.assert_array_equal(effects[:, 0], effects[:, -1])
    standard = effects[:, :2] / fit["g.sigma"][:, None]
    np.testing.assert_allclose(np.cov(standard.T), np.eye(2), atol=4 * np.sqrt(2 / len(standard)))


@pytest.mark.parametrize("right", ["kind", "C(kind)", "x:kind", "(0 + kind | g)"])
def test_a_new_level_of_a_fixed_factor_is_an_error(right):
    with pytest.raises(ValueError, match=r"kind.* fitted.*row 1 .*'new'"):
        quick(f"y ~ {right}", DATA).predict({"kind": ["u", "new"], "x": [0, 0], "g": ["p", "p"]})


@pytest.mark.parametrize("right", ["Q('kind')", "C(Q('kind'))", "I(C(year))", "period", "x:period"])
def test_a_new_level_is_an_error_however_the_factor_is_written(right):
    fit = quick(f"y ~ {right}", DATA.assign(period=pd.Categorical(DATA["year"])), n_iter=4)
    with pytest.raises(ValueError, match="only its fitted levels"):
        fit.predict(DATA[:2].assign(kind="new", year=1, period=1))


def test_new_rows_are_read_as_the_fitted_columns_were():
    fit = quick(
        "y ~ period + n * kind + hashed(g, levels=3)", DATA.assign(period=pd.Categorical(DATA["year"]))
    )
    new = DATA.assign(period=DATA["year"], n=pd.Categorical(DATA["n"]))
    for rows in (slice(1), slice(9)):
        pd.testing.assert_frame_equal(fit.predict(new[rows]), fit.predict()[rows])
    with pytest.raises(TypeError, match="'n' must be an array of numbers"):
        fit.predict(new[:1].assign(n="12 kg"))


def test_transforms_remember_the_fitted_data(counts):
    pd.testing.assert_frame_equal(counts.predict(DATA[5:8]), counts.predict()[5:8])


def test_expected_counts_are_proportional_to_exposure(counts):
    new = DATA.iloc[[0, 0]].assign(n=[1, 100])
    first, second = counts.predict(new)["mean"]
    assert second == pytest.approx(100 * first)
    assert counts.predict(new.drop(columns="n"), exclude="offset")["mean"].tolist() == pytest.approx(
        [first] * 2
    )


def test_aggregates_are_taken_within_each_draw(fit):
    cells = pd.DataFrame(
        {"x": [-2, 0, 2], "kind": "u", "g": ["p", "z", "q"], "w": [1, 5, 3], "s": ["b", "a", "b"]}
    )
    draws = fit.predict_draws(cells)
    mean = (draws[:, 0] + 3 * draws[:, 2]) / 4
    table = fit.predict(cells, by="s", weights="w")
    assert table.index.tolist() == ["a", "b"]
    np.testing.assert_allclose(
        table.loc["b"], [mean.mean(), mean.std(ddof=1), *np.quantile(mean, [0.025, 0.5, 0.975])]
    )
    np.testing.assert_allclose(
        fit.predict_draws(cells, weights=[1, 5, 3], aggregate="sum")[:, 0], draws @ [1, 5, 3]
    )
    assert fit.predict(cells, by=["s", "g"]).index.tolist() == [("a", "z"), ("b", "p"), ("b", "q")]
    np.testing.assert_allclose(
        fit.predict(by="area")["mean"], fit.predict()["mean"].groupby(DATA["area"]).mean()
    )


def test_totals_over_new_sites_keep_their_dependence():
    fit = quick("hits ~ gp(east, north)", DATA, trials="n", n_iter=600)
    cluster = pd.DataFrame({"east": 2.5 + 1e-5 * np.arange(50), "north": 1.5})
    one = fit.predict(cluster[:1], "link")["sd"].item()
    assert fit.predict(cluster, "link", aggregate="mean")["sd"].item() == pytest.approx(one, rel=0.15)


def test_totals_keep_their_spread_when_the_rows_take_many_batches(monkeypatch):
    sharp = {"gp_east_north": gibbous.prior_uniform(1, 1.1)}
    fit = quick("y ~ gp(east, north, range=(0.2, 0.3))", DATA, priors=sharp, n_iter=2000)
    across, up = np.indices((60, 60)).reshape(2, -1)
    grid = pd.DataFrame({"east": across / 15, "north": up / 20, "block": across // 3 * 20 + up // 3})
    # A town of many more rows than a batch, in the middle of the first cut.
    town = grid[:1200].assign(east=2 + across[:1200] / 2000, north=1.5 + up[:1200] / 2000, block=-1)
    cells = pd.concat([grid, town]).sample(frac=1, random_state=1)
    whole = [fit.predict(cells, "link", by, aggregate="mean") for by in ("block", None)]

    monkeypatch.setattr("gibbous.mixed.batches._BATCH_VALUES", 0)
    for by, expected in zip(("block", None), whole, strict=True):
        found = fit.predict(cells, "link", by, aggregate="mean", n_threads=1)
        assert not found.equals(expected)
        np.testing.assert_allclose(found["sd"], expected["sd"], rtol=0.08)
        assert found.equals(fit.predict(cells, "link", by, aggregate="mean", n_threads=3))

    monkeypatch.setattr("gibbous.terms.shares.Share.knowing", lambda self, rows, most: self)
    assert (fit.predict(cells, "link", "block")["sd"] / whole[0]["sd"]).median() < 0.7


@pytest.mark.parametrize("name", ["fit", "counts"])
def test_counts_have_the_familys_mean_and_variance(name, request):
    fit = request.getfixturevalue(name)
    mean = fit.predict_draws()
    if name == "fit":
        mean, variance = DATA["n"].to_numpy() * mean, DATA["n"].to_numpy() * mean * (1 - mean)
    else:
        variance = mean + mean**2 / fit["r"][:, None]
    standard = (fit.posterior_predictive() - mean) / np.sqrt(variance)
    assert abs(standard.mean()) < 4 / np.sqrt(standard.size)
    assert abs((standard**2).mean() - 1) < 4 * (standard**2).std() / np.sqrt(standard.size)


def test_calls_repeat_at_any_thread_count(fit):
    new = pd.concat([DATA.assign(g="z"), DATA] * 3)
    expected = fit.predict(new, "count", n_threads=1)
    pd.testing.assert_frame_equal(fit.predict(new, "count", n_threads=3), expected, check_exact=True)
    assert not fit.predict(new, "count", seed=5).equals(expected)


def test_many_rows_take_bounded_memory_and_keep_their_order(fit):
    new = pd.DataFrame({"x": np.linspace(3, -3, 200_000), "kind": "u", "g": "p"})
    tracemalloc.start()
    table = fit.predict(new, n_draws=200, n_threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["mean"].is_monotonic_decreasing
    assert peak < 8 * 200 * len(new) / 4


def test_prior_predictive_draws_follow_the_priors():
    eta = quick("y ~ x", {"x": [4.0, 5, 6], "y": [0, 1, 1]}).prior_predictive(4000, "link")
    assert [eta[:, 1].std(), (eta[:, 2] - eta[:, 1]).std()] == pytest.approx([10, 5], rel=0.05)
    counts = quick("count ~ x + (1 | g) + rw1(year)", DATA, "neg_binomial_2").prior_predictive()
    assert counts.shape == (1000, len(DATA))
    assert (counts >= 0).all()


def test_effects_are_by_label(fit):
    table = fit.effects("g")
    assert table.index.tolist() == sorted(set(DATA["g"]))
    assert table.loc["q", ["mean", "prob_positive"]].tolist() == pytest.approx(
        [fit["g[q]"].mean(), (fit["g[q]"] > 0).mean()]
    )
    assert fit.effects("g", exponentiate=True).loc["q", "mean"] == pytest.approx(np.exp(fit["g[q]"]).mean())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scale": "links"}, "Did you mean 'link'"),
        ({"exclude": ["h"]}, "term to exclude"),
        ({"ndraws": 5}, "Did you mean 'n_draws'"),
        ({"weights": -DATA["z"]}, "negative"),
        ({"weights": 0 * DATA["z"]}, "all 0"),
        ({"by": "state"}, "'state'"),
        ({"level": 95}, "between 0 and 1"),
        ({"newdata": DATA[:0]}, "at least one row"),
        ({"newdata": DATA.drop(columns="x")}, "newdata lacks the column 'x'.*exclude="),
        ({"newdata": DATA.assign(x=np.nan)}, "'x' must be finite"),
        ({"newdata": DATA.drop(columns="n"), "scale": "count"}, "newdata lacks the column 'n'"),
    ],
)
def test_bad_requests(fit, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit.predict(**arguments)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("exp", np.exp),
        ("log1p", np.log1p),
    ],
)
def test_vector_functions_are_scipys(name, expected):
    ends = [-0.999, 1e-200, 1e200] if name == "log1p" else [-np.inf, -700, -30, np.inf]
    values = np.r_[ends, np.linspace(-0.9, 700, 1001)]
    np.testing.assert_allclose(
        getattr(_core, f"{name}_in_place")(values.copy()), expected(values), rtol=1e-14
    )
