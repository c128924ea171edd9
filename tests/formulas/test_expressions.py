"""An expression means the same wherever it stands, in fitted rows and in new ones."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey

import gibbous
from gibbous.formulas.source import Source
from gibbous.tables import Table

STAGES = ["low", "mid", "high"]
DATA = survey(48).assign(
    C=lambda d: d["z"] ** 2,
    stage=pd.Categorical(STAGES * 16, ["none", *STAGES], ordered=True),
    day=pd.date_range("2021-01-20", periods=48, freq="3D"),
    flag=lambda d: d["x"] > 0,
    people=np.arange(48) * 50_000 + 2_000_000,
    **{"body.mass": lambda d: d["z"] * 3},
)
NUMBERS = [
    *("scale(x)", "center(log(z))", "round(scale(C), 1)", "standardize(z)", "poly(x, 1)", "log(body.mass)"),
    *("I(stage >= 'mid')", "stage.cat.codes", "day.dt.month", "I(people**3 / 1e19)", "Q('body.mass')"),
    *("I(kind == 'u')", "kind.isin(['u', 'v'])", "I(~flag)", "I(y | flag)", "I(n ** -1)"),
]


def value_of(text, data=DATA, **scope):
    source = Source(Table(data), scope)
    return source.evaluate(text, source.table).tolist()


@pytest.mark.parametrize("place", ["{}", "offset({})", "({} | g)", "(1 | {})", "gp({}, scale(east))"])
def test_any_expression_stands_anywhere(place, tmp_path):
    for text in NUMBERS:
        fit = quick("count ~ " + place.format(text), DATA, "poisson", n_iter=4, n_chains=1)
        fit.save(tmp_path / "fit")
        plain = DATA[4:1:-1].astype(
            {"stage": str, "day": str, "flag": int, "people": float, "kind": "category"}
        )
        for each, new in [(fit, DATA[4:1:-1]), (gibbous.load(tmp_path / "fit"), plain)]:
            expected = fit.predict_draws(scale="link")[:, 4:1:-1]
            np.testing.assert_allclose(each.predict_draws(new, "link"), expected, atol=1e-3, err_msg=text)


@pytest.mark.parametrize(
    "right",
    [
        "C + C(year)",
        "(1 | C(year))",
        "(1 | C(year):C(kind))",
        "rw1(C(kind, levels=['w', 'u', 'v']))",
        "C(stage >= 'mid') + scale + scale(x) + log(scale)",
        "C(year.astype(str))",
        "C(kind.str.upper())",
        "np.where(x > 0, 'up', 'down')",
    ],
)
def test_factors_and_names_of_functions(right):
    data = DATA.assign(scale=DATA["z"])
    fit = quick(f"y ~ {right}", data, n_iter=4)
    new = data[:3].astype({"year": float})
    np.testing.assert_allclose(fit.predict_draws(new, "link"), fit.predict_draws(scale="link")[:, :3])


@pytest.mark.parametrize(
    "text",
    [
        *("people**3", "people * people * people", "np.power(people, 3)", "np.square(people) * people"),
        *("people.pow(3)", "cube(people)", "-(-people) ** 3", "people.astype('int32') ** 3"),
    ],
)
def test_integers_never_wrap(text):
    np.testing.assert_allclose(value_of(text, cube=lambda v: v**3), DATA["people"].astype(float) ** 3)


def test_long_ids_stay_exact_in_expressions():
    data = {"id": 10**18 + np.arange(4)}
    assert value_of("id % 10", data) == value_of("id - 10**18", data) == [0, 1, 2, 3]
    assert value_of(f"id == {10**18 + 1}", data) == [False, True, False, False]
    assert value_of("pad(id // 10**16)", data, pad=lambda v: v.map("{:04d}".format)) == ["0100"] * 4


@pytest.mark.parametrize(
    ("given", "same"),
    [("(1 | (g/kind))", "(1 | g/kind)"), ("(1 | kind %in% g)", "(1 | g/kind)"), ("((x | (g)))", "(x | g)")],
)
def test_brackets_in_bars_are_the_formulas(given, same):
    assert (
        quick(f"y ~ {given}", DATA, n_iter=4).param_names == quick(f"y ~ {same}", DATA, n_iter=4).param_names
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ ar1(year + 0 | n)", r"write ar1\(year, by=n\)"),
        ("y ~ ar1(0 + year | g)", r"write ar1\(year, by=g\)"),
        ("y ~ rw1(year | n)", r"write rw1\(year, by=n\)"),
        ("y ~ us(1 + x | g)", r"\(effects \| group\)"),
        ("y ~ exp(east + 0 | n)", "R's spelling"),
        ("y | cens(flag) ~ x", r"interval\(low, high\)"),
        ("y ~ car(W, gr=g)", "icar"),
        ("y ~ ar(time=year, gr=g)", "ar1"),
        ("y ~ f(g, model='iid')", r"\(1 \| g\)"),
        ("y ~ gp(east + north)", "commas"),
        ("y ~ (1 | (year + n))", "join groups with"),
        ("y ~ (1 | year - n)", "join groups with"),
        ("y ~ factor(year)", r"C\(column\)"),
        ("y ~ (1 | as.factor(year))", r"C\(column\)"),
        ("y ~ relevel(kind, 'v')", "Treatment"),
        ("y ~ C(kind, 'v')", r"Treatment\('v'\)"),
        ("y ~ C(kind, Treatment('q'))", "baseline"),
        ("y ~ ifelse(x > 0, 1, 0)", "np.where"),
        ("y ~ poly(x, 2, raw=TRUE)", "write True"),
        ("y ~ I(kind %in% c('u', 'v'))", "isin"),
        ("y ~ I(year %% 2)", "% for %%"),
        ("y ~ I(!flag)", "~ for !"),
        ("y ~ x + x^2", r"I\(x \*\* 2\)"),
        ("y ~ log(z)**2", r"I\(log\(z\) \*\* 2\)"),
        ("y ~ (0 + x)", "outside the brackets"),
        ("y ~ I(area >= 'island')", "ordered=True"),
        ("y ~ x > 0", r"I\(x > 0\)"),
        ("y ~ x / 10", r"inside I\(\)"),
        ("y ~ I(n > 9 & flag)", "before it compares"),
        ("y ~ I(n > 9 & year < 2018)", "before it compares"),
        ("y ~ I(n | year)", "truth values"),
        ("y ~ I(~n)", "truth values"),
        ("y ~ I(kind.isin(['u']) + flag)", "to count"),
        ("y ~ I(kind == 'U')", "has 'u', but is compared with 'U'|'U' where 'u'"),
        ("y ~ I(year == '2016')", "compared with the text '2016'"),
        ("y ~ log(body.mas)", "Did you mean 'body.mass'"),
        ("y ~ offset(bs(x, df=4))", "makes 4 columns"),
        ("y ~ I(x.sort_values())", "another index"),
        ("hits | trials(n) ~ x", "trials="),
        ("hits ~ x", "family='poisson'"),
        ("hits / n ~ x", r"share \* trials"),
    ],
)
def test_other_spellings_are_refused_with_ours(formula, message):
    with pytest.raises(ValueError, match=message):
        quick(formula, DATA)


@pytest.mark.parametrize("name", ["x.1", "depth.in", "X..cover", "Length.", "yield"])
def test_names_that_r_makes_need_no_backticks(name):
    assert value_of(f"I(2 * {name})", {name: [1, 2]}) == [2, 4]


def test_an_offset_as_an_argument():
    with pytest.raises(TypeError, match=r"offset\(log\(exposure\)\)"):
        quick("count ~ x", DATA, "poisson", offset=np.log(DATA["z"]))
    with pytest.raises(TypeError, match="zero_inflation="):
        quick("count ~ x", DATA, "poisson", ziformula="~ 1")


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_a_share_times_its_trials_is_a_count(precision):
    data = DATA.assign(share=(DATA["hits"] / DATA["n"]).astype(precision))
    expected = quick("hits ~ x", data, trials="n", n_iter=4).draws
    np.testing.assert_array_equal(quick("share * n ~ x", data, trials="n", n_iter=4).draws, expected)
    np.testing.assert_array_equal(
        quick("cbind(share * n, (1 - share) * n) ~ x", data, n_iter=4).draws, expected
    )
    with pytest.raises(ValueError, match=r"share \* n"):
        quick("share ~ x", data, trials="n")
    with pytest.raises(ValueError, match="whole numbers"):
        quick("round(share, 2) * n ~ x", data, trials="n")


@pytest.mark.parametrize(
    "right",
    [
        "C(x > x.median())",
        "(1 | z.rank())",
        "gp(x - x.mean(), z)",
        "x.cumsum()",
        "I(z / z.max())",
        "I(x > np.median(x))",
        "offset(z / z.sum())",
    ],
)
def test_what_depends_on_other_rows_cannot_predict(right):
    with pytest.raises(ValueError, match="depends on the other rows"):
        quick(f"y ~ {right}", DATA, n_iter=4).predict(DATA[:5])


@pytest.mark.parametrize(("column", "label"), [("stage", "extreme"), ("kind", "U"), ("day", "3/4/2021")])
def test_a_new_row_is_never_compared_wrongly(column, label):
    fit = quick("y ~ I(stage >= 'mid') + I(kind == 'u') + day.dt.month", DATA, n_iter=4)
    with pytest.raises(ValueError, match=f"{column}.*{label}"):
        fit.predict(DATA[:1].assign(**{column: label}))


def test_coordinates_of_a_geometry(tmp_path):
    geopandas = pytest.importorskip("geopandas")
    data = geopandas.GeoDataFrame(DATA, geometry=geopandas.points_from_xy(DATA["east"], DATA["north"]))
    fit = quick("y ~ geometry.centroid.x + gp(geometry.x, geometry.y)", data, n_iter=4)
    fit.save(tmp_path / "fit")
    for each in (fit, gibbous.load(tmp_path / "fit")):
        np.testing.assert_allclose(each.predict(data[:3]), fit.predict()[:3])
