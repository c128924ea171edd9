"""Each check's statistic against its formula, and one fault for each. Their rates are in bench/."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick
from scipy import stats

import gibbous

SIDE, TIMES = 7, 8
CELLS = np.array([(east, north) for east in range(SIDE) for north in range(SIDE)])
ADJACENCY = (np.abs(CELLS[:, None] - CELLS).sum(axis=2) == 1) * 1.0
W = gibbous.Graph(ADJACENCY, ids=range(SIDE**2))


def panel(eta=lambda d: 0, draw=lambda rng, mean: rng.poisson(mean)):
    rng = np.random.default_rng(3)
    area, time = np.divmod(rng.permutation(SIDE**2 * TIMES), TIMES)
    data = pd.DataFrame({"area": area, "time": time, "east": CELLS[area, 0], "north": CELLS[area, 1]})
    data["x"] = rng.normal(size=len(data))
    return data.assign(y=draw(rng, np.exp(1.5 + 0.3 * data["x"] + eta(data))))


def fitted(data, formula="y ~ x", family="poisson", **options):
    return quick(formula, data, family, n_iter=400, warmup=150, scope={"W": W}, **options)


def test_a_right_model_passes_and_the_statistics_follow_their_formulas():
    data = panel()
    fit = fitted(data)
    check = fit.check(graph=W, area="area", time="time")
    assert check.ok
    assert repr(check).startswith("All 8 checks pass")
    mean, y = fit.predict_draws(), data["y"].to_numpy()
    at_most, below = stats.poisson.cdf(y, mean), stats.poisson.cdf(y - 1, mean)
    ranks = (at_most + below) / 2
    ranks -= ranks.mean(axis=1, keepdims=True)
    cube = ranks[:, np.lexsort([data["time"], data["area"]])].reshape(-1, SIDE**2, TIMES)
    tenths = (10 * (stats.rankdata(data["x"]) - 0.5) / len(y)).astype(int)

    def moran(z, weights):
        return (
            len(weights)
            / weights.sum()
            * np.einsum("di,ij,dj->d", z, weights, z, optimize=True)
            / (z**2).sum(axis=1)
        )

    steps, cells = np.eye(TIMES, k=1), cube.reshape(len(cube), -1)
    expected = {
        "dispersion": ((y - mean) ** 2 / mean).mean(axis=1),
        "zeros": (y == 0).sum(),
        "outliers": stats.norm.isf(np.minimum(at_most, 1 - below).min(axis=1)),
        "pattern: x": stats.f_oneway(*(ranks[:, tenths == k] for k in range(10)), axis=1).statistic,
        "space": moran(cube.sum(axis=2), ADJACENCY),
        "space at each time": moran(cells, np.kron(ADJACENCY, np.eye(TIMES))),
        "time": moran(cube.sum(axis=1), steps),
        "time in each series": moran(cells, np.kron(np.eye(SIDE**2), steps)),
    }
    assert check.table["observed"].to_dict() == pytest.approx(
        {key: np.median(own) for key, own in expected.items()}
    )
    assert check.table.equals(fit.check(graph=W, area="area", time="time", n_threads=2).table)


def _outlier(rng, mean):
    return rng.poisson(mean) + 25 * (np.arange(len(mean)) == 17)


def _bump(d):
    return 0.4 * np.sin(d["east"] / 1.5)


@pytest.mark.parametrize(
    ("data", "formula", "options", "name", "words"),
    [
        (
            panel(draw=lambda rng, m: rng.poisson(m * rng.gamma(4, 1 / 4, len(m)))),
            "x",
            {},
            "dispersion",
            "neg_binomial_2",
        ),
        (panel(draw=lambda rng, m: rng.binomial(20, m / 20)), "x", {}, "dispersion", "too wide"),
        (
            panel(draw=lambda rng, m: rng.poisson(m) * (rng.random(len(m)) > 0.1)),
            "x",
            {},
            "zeros",
            "zero_inflation",
        ),
        (panel(draw=_outlier), "x", {}, "outliers", "rows: 17."),
        (panel(lambda d: -0.25 * d["x"] ** 2), "x", {}, "pattern: x", "s(x)"),
        (panel(_bump), "x", {"covariates": ["east"]}, "pattern: east", "follow east"),
        (panel(_bump), "x", {"coords": ["east", "north"]}, "space", "Moran"),
        (panel(_bump), "x + (1 | area)", {"graph": W, "area": "area"}, "space", "bym2"),
        (
            panel(lambda d: _bump(d) * (d["time"] - 3.5)),
            "x + icar(area, graph=W) + rw1(time)",
            {},
            "space at each time",
            "product",
        ),
        (panel(_bump), "x", {"time": "time", "series": "area"}, "time in each series", "one series"),
        (panel(lambda d: 0.4 * np.sin(d["area"] / 4)), "x + iid(area)", {"time": "area"}, "time", "ar1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(data, formula, options, name, words):
    assert words in fitted(data, f"y ~ {formula}").check(**options).problems[name]


def test_a_changing_spread_is_found_and_mended():
    data = panel(draw=lambda rng, mean: rng.normal(0, mean))
    assert "dispersion=" in fitted(data, family="gaussian").check().problems["spread: x"]
    assert fitted(data, family="gaussian", dispersion="~ x").check().ok


def test_weights_count_as_copies():
    data = panel().assign(x=lambda d: d["x"].round())
    data["y"] = np.random.default_rng(0).poisson(np.exp(0.3 * data["x"]))
    check = fitted(data.value_counts(["x", "y"]).reset_index(), weights="count").check()
    assert check.ok
    assert check.table.loc["zeros", "observed"] == (data["y"] == 0).sum()


def test_a_fit_to_arrays_is_checked_against_its_design():
    data = panel(lambda d: -0.25 * d["x"] ** 2).assign(one=1)
    control = {"seed": 1, "n_iter": 1500, "warmup": 300}
    fit = gibbous.tulpa_gibbs(data["y"], None, data[["one", "x"]], None, 0, "poisson", control=control)
    assert "pattern: x" in fit.check().problems


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": W}, "go together"),
        ({"n_draws": 50}, "it takes 200"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"series": "area"}, "needs time="),
        ({"time": ["a"] * SIDE**2 * TIMES}, "numbers, dates or ordered"),
        ({"covariates": ["nowhere"]}, "nowhere"),
        ({"coords": ["lon", "lat"]}, "look like degrees"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted(panel().assign(lon=1, lat=2)).check(**options)
