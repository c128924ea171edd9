"""What a formula means, and how tables of every kind are read."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from formulaic import model_matrix
from glmm_support import PATH, quick, survey

import gibbous
from gibbous.formulas import syntax

DATA = survey()


def test_splitting_respects_brackets_and_quotes():
    parts = syntax.parse("`a ~ b` ~ I(x + (p | q)) - 1 + (1 + x || `g | h`) + rw1(t, name='a + b')", ["rw1"])
    assert parts.response == "`a ~ b`"
    assert parts.fixed == "1 + I(x + (p | q)) - 1"
    assert parts.terms == [
        syntax.Bar("1 + x", "`g | h`", False),
        syntax.Special("rw1", "rw1(t, name='a + b')"),
    ]


@pytest.mark.parametrize(
    "right",
    [
        "x + z",
        "z + x + z",
        "0 + x",
        "x - 1",
        "-1 + x + 1",
        "x * kind",
        "0 + kind",
        "poly(x, 2) + C(year)",
        "1",
    ],
)
def test_fixed_effects_are_formulaics(right):
    expected = model_matrix(right, DATA)
    term = quick(f"y ~ {right}", DATA, n_iter=2).terms["beta"]
    assert term.names == list(expected.columns)
    np.testing.assert_allclose(term.X, expected)


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("(1 | g)", ["g"]),
        ("(1 | g:kind)", ["g:kind"]),
        ("(1 | g, name='clinic')", ["clinic"]),
        ("(1 | area/g/kind)", ["area", "area:g", "area:g:kind"]),
        ("(1 | g) + (0 + x | g)", ["g", "g_x"]),
        ("icar(area, graph=W) + leroux(area, W)", ["icar_area", "leroux_area"]),
        ("bym2(area, graph=W, name='space') + rsr(area, graph=W)", ["space", "rsr_area"]),
        (
            "rw1(year) + rw2(year) + ar1(year) + seasonal(year, 3)",
            ["rw1_year", "rw2_year", "ar1_year", "seasonal_year"],
        ),
        ("gp(east, north, nn=5)", ["gp_east_north"]),
        (
            "multiscale_gp(east, north)",
            ["multiscale_gp_east_north_local", "multiscale_gp_east_north_regional"],
        ),
    ],
)
def test_terms_are_named_and_read_again(right, names):
    fit = quick(f"y ~ x + {right}", DATA, n_iter=20)
    assert list(fit.terms) == ["beta", *names]
    assert all(name in repr(fit) for name in names)
    np.testing.assert_allclose(
        fit.predict_draws(DATA[::-1], "link")[:, ::-1], fit.predict_draws(scale="link")
    )


def test_rows_are_named_by_term_and_label():
    fit = quick("y ~ x + bym2(area, graph=W) + (1 + x | g) + (1 + z || kind)", DATA)
    assert {"Intercept", "x", "bym2_area.sigma", "bym2_area[island]"} <= set(fit.param_names)
    assert "g.cor[Intercept,x]" in fit.summary().index
    assert not any(name.startswith("kind.cor") for name in fit.summary().index)
    assert "'island'" in repr(fit)


def test_interacted_labels_never_collide():
    data = pd.DataFrame({"y": [0, 1], "a": ["p:q", "p"], "b": ["r", "q:r"]})
    assert len(quick("y ~ (1 | a:b)", data).effects("a:b")) == 2


def test_interacted_numbers_match_however_they_are_stored():
    fit = quick("y ~ (1 | g:year)", DATA)
    np.testing.assert_array_equal(fit.predict(DATA.astype({"year": float})), fit.predict())
    np.testing.assert_array_equal(fit.predict(DATA.astype({"year": str})), fit.predict())


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_other_names_come_from_the_caller_and_are_remembered():
    graph, shift, scale = PATH, np.array([2.0]), 3  # noqa: F841

    def twice(values):
        return 2 * values

    fit = gibbous.glmm("y ~ twice(x + shift) + scale(z) + icar(area, graph=graph)", DATA, n_iter=20)
    np.testing.assert_allclose(fit.terms["beta"].X[:, 1], 2 * (DATA["x"] + 2))
    shift[0] = 100
    pd.testing.assert_frame_equal(fit.predict(DATA), fit.predict())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y + x", "response ~ terms"),
        ("y ~ x +", "no term after"),
        ("y ~ (x", "never closed"),
        ("y ~ x)", "closes nothing"),
        ("y ~ kinds", "Did you mean 'kind'"),
        ("y ~ log(kinds)", "Did you mean 'kind'"),
        ("y ~ nothing(x)", "nothing"),
        ("y ~ x:rw1(year)", "summand of its own"),
        ("y ~ x + 1 | g", "summand of its own"),
        ("y ~ x - (1 | g)", "only be added"),
        ("y ~ (1 | g | kind)", r"form \(effects"),
        ("y ~ (1 | g) + (1 | g)", "'g' is taken"),
        ("y ~ icar(area)", "needs graph="),
        ("y ~ icar(area, graph=V)", "V, which is not defined"),
        ("y ~ icar(area, grahp=W)", "Did you mean 'graph'"),
        ("y ~ icar(g, graph=W)", "icar_g"),
        ("y ~ offset(x, z)", "one expression"),
        ("y ~ 0", "at least one"),
        ("y ~ .", "must name its columns"),
        ("y ~ (1 | year + n)", "join groups with"),
        ("y ~ (1 | year * n)", "join groups with"),
        ("y ~ offset(log(n ^ 2))", r"power with \*\*"),
        ("y ~ I(x ^ 2)", r"power with \*\*"),
        ("y ~ I((x > 0) + (z > 2))", "to count"),
        ("y ~ log(z - z)", r"log\(z - z\) must be finite.*row 0"),
        ("y ~ " + "*".join(f"x{k}" for k in range(40)), "too many terms"),
        ("y ~ (x + z) ** 999999", "1 to 9"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, "at most 40 deep"),
        ("y ~ C(x):C(z):C(n)", "limit is 100,000"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_formulas(formula, message):
    with pytest.raises(ValueError, match=message):
        quick(formula, DATA)


@pytest.mark.parametrize("right", ["x", "I(x > 0)", "x:kind", "(1 | x)", "(x | g)", "offset(x)", "gp(x, z)"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_missing_covariate_is_named_with_its_rows(right, bad):
    data = DATA.copy()
    data.loc[[4, 9], "x"] = bad
    with pytest.raises(ValueError, match=r"'x' must be finite.*row 4 .*row 9"):
        quick(f"y ~ {right}", data)


def test_unused_columns_do_not_matter():
    messy = DATA.assign(gap=np.nan, thing=object())
    np.testing.assert_array_equal(quick("y ~ x * kind", messy).draws, quick("y ~ x * kind", DATA).draws)


@pytest.mark.parametrize("response", ["y", "I(y > 0)"])
def test_a_missing_response_is_counted_predicted_and_not_fitted(response):
    data = pd.DataFrame({"y": [1] * 20 + [None] * 200})
    fit = quick(f"{response} ~ 1", data)
    assert "200 with a missing response" in repr(fit)
    assert (fit.predict()["mean"] > 0.9).sum() == 220
    assert len(fit.waic().pointwise) == 20


def variants_of(clean):
    yield clean.convert_dtypes()
    yield clean.astype({"x": np.float32, "y": bool, "flag": bool, "n": np.uint8})
    yield clean.astype({"x": object, "y": "category"})
    yield clean.assign(
        kind=pd.Categorical(clean["kind"], ["t", "u", "v", "w"]),
        g=pd.Categorical(clean["g"], list("apqrstuvw")),
    )
    yield clean.set_axis(np.arange(len(clean))[::-1] // 2)
    yield clean.to_dict("list")
    yield pl.DataFrame(clean.to_dict("list"))
    yield pl.DataFrame(clean.to_dict("list")).cast({"kind": pl.Categorical, "g": pl.Enum(list("pqrstuvwx"))})
    yield {
        name: np.broadcast_to(np.repeat(column.to_numpy(), 2)[::2], len(clean))
        for name, column in clean.items()
    }


def test_every_kind_of_table_gives_the_same_draws():
    clean = DATA.assign(x=(DATA["x"] * 8).round() / 8, flag=(DATA["z"] > 2) * 1.0).astype(
        {"y": float, "n": float}
    )
    formula = "y ~ x * flag + kind + I(n ** 3) + (1 | g) + offset(log(n))"
    expected = quick(formula, clean, n_iter=20)
    for data in variants_of(clean):
        fit = quick(formula, data, n_iter=20)
        assert fit.param_names == expected.param_names
        np.testing.assert_array_equal(fit.draws, expected.draws)
        np.testing.assert_array_equal(expected.predict(data), expected.predict(clean))


@pytest.mark.filterwarnings("ignore:Data has categories outside", "ignore:Constructing a Categorical")
def test_a_level_that_the_formula_leaves_out_is_an_error():
    with pytest.raises(ValueError, match="has 'u'"):
        quick("y ~ C(kind, levels=['w', 'v'])", DATA)


def test_large_integers_do_not_overflow():
    fit = quick("y ~ I(people ** 3)", {"y": [0, 1], "people": [3_000_000, 8_000_000]})
    np.testing.assert_allclose(fit.terms["beta"].X[:, 1], [2.7e19, 5.12e20])


@pytest.mark.parametrize(
    "right",
    [
        "log(`class`)",
        "exp(`x`)",
        "I(`a b c` + `a b` * a_b)",
        "scale(`a b` * `a b`)",
        "scale(`a b`) + a_b",
        "center(`it's \"`)",
    ],
)
def test_any_name_can_be_quoted_inside_a_call(right, tmp_path):
    plain = {"class": "z", "a b c": "n", "a b": "east", "it's \"": "north", "x": "x"}
    data = DATA.assign(a_b=DATA["year"], **{name: DATA[column] for name, column in plain.items()})
    fit = quick(f"y ~ {right}", data, n_iter=4)
    assert fit.param_names[1:] == (right.split(" + ") if right.startswith("scale") else [right])
    for name, column in plain.items():
        right = right.replace(f"`{name}`", column)
    expected = quick(f"y ~ {right}", data, n_iter=4).predict()[:3]
    fit.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(gibbous.load(tmp_path / "fit").predict(data[:3]), expected)


def test_adding_two_bool_columns_is_refused():
    data = DATA.assign(a=DATA["x"] > 0, b=DATA["z"] > 2)
    with pytest.raises(ValueError, match="to count"):
        quick("y ~ I(a + b)", data)
    assert quick("y ~ I(1 * a + b)", data, n_iter=4).terms["beta"].X.max() == 2


def test_polars_dates_keep_their_time_zone():
    months = pd.date_range("2020-01-01", periods=12, freq="MS")
    data = pl.DataFrame(
        {"t": pl.Series(months.to_numpy()).dt.replace_time_zone("Europe/Paris"), "y": [1] * 12}
    )
    labels = quick("y ~ rw1(t)", data, n_iter=4).effects("rw1_t").index
    assert labels.tolist() == months.tz_localize("Europe/Paris").tolist()


@pytest.mark.parametrize("fixed", ["`my x`", "`my x` + log(`z (km)`)"])
def test_names_with_spaces(fixed):
    names = {"x": "my x", "g": "a + b", "hits": "no. of hits", "z": "z (km)", "n": "no. tried"}
    formula = f"`no. of hits` ~ {fixed} + (1 | `a + b`) + offset(log(`z (km)`))"
    fit = quick(formula, DATA.rename(columns=names), trials="no. tried")
    plain = fixed.replace("`my x`", "x").replace("`z (km)`", "z")
    assert {"my x", "a + b.sigma"} <= set(fit.param_names)
    np.testing.assert_array_equal(
        fit.draws, quick(f"hits ~ {plain} + (1 | g) + offset(log(z))", DATA, trials="n").draws
    )


@pytest.mark.parametrize(("no", "yes"), [("N", "Y"), ("no", "Yes"), ("control", "case"), ("unfit", "fit")])
def test_a_yes_no_response(no, yes):
    data = DATA.assign(answer=np.where(DATA["y"], yes, no))
    fit = quick("answer ~ x", data)
    assert f"Success: {yes!r}" in repr(fit)
    np.testing.assert_array_equal(fit.draws, quick("y ~ x", DATA).draws)
    np.testing.assert_array_equal(quick("answer ~ x", data, success=no).draws, quick("1 - y ~ x", DATA).draws)
    with pytest.raises(ValueError, match="success level"):
        quick("answer ~ x", data, success="maybe")


def test_one_label_alone():
    assert quick("y ~ 1", {"y": ["N"] * 30}).coef()["Intercept"] < -2
    with pytest.raises(ValueError, match="code it as 0 and 1"):
        quick("y ~ 1", {"y": ["blue"] * 30})


def test_every_way_of_giving_trials():
    expected = quick("hits ~ x", DATA, trials="n").draws
    np.testing.assert_array_equal(quick("hits ~ x", DATA, trials=DATA["n"].tolist()).draws, expected)
    np.testing.assert_array_equal(quick("cbind(hits, n - hits) ~ x", DATA).draws, expected)
    np.testing.assert_array_equal(quick("y ~ x", DATA, trials=1).draws, quick("y ~ x", DATA).draws)
    with pytest.raises(ValueError, match="hits must not exceed year, but row 0"):
        quick("hits ~ x", DATA.assign(hits=7, year=5), trials="year")


def test_trials_may_be_missing_only_with_the_response():
    data = {"y": [3, None], "n": [9, None]}
    for fit in (quick("y ~ 1", data, trials="n"), quick("cbind(y, n - y) ~ 1", data)):
        assert fit.predict(scale="count", trials=900)["mean"].tolist() == pytest.approx([300, 300], rel=0.3)
        with pytest.raises(ValueError, match=r"trials must be finite.*row 1"):
            fit.predict(scale="count")
    with pytest.raises(ValueError, match=r"n must be finite.*row 1"):
        quick("y ~ 1", {"y": [3, 4], "n": [9, None]}, trials="n")


def test_a_fit_does_not_follow_later_changes_to_the_frame():
    data = DATA.copy()
    fit = quick("y ~ x", data)
    data["kind"] = data["kind"].to_numpy()[::-1]
    pd.testing.assert_frame_equal(fit.predict(by="kind"), fit.predict(DATA, by="kind"))


def test_zero_exposure():
    data = pd.DataFrame({"y": [0, 30, 50], "E": [0, 3, 5]})
    fit = quick("y ~ offset(log(E))", data, "poisson")
    assert fit.predict()["mean"].tolist() == pytest.approx([0, 30, 50], rel=0.1)
    assert (fit.log_likelihood()[:, 0] == 0).all()
    with pytest.raises(ValueError, match=r"exposure is 0.*row 0"):
        quick("y ~ offset(log(E))", data.assign(y=1), "poisson")


def test_priors_are_set_shown_and_checked():
    priors = {
        "g": gibbous.prior_uniform(3, 4),
        "bym2_area.rho": gibbous.prior_uniform(0.2, 0.3),
        "x": gibbous.prior_normal(5, 0.001),
        "r": gibbous.prior_log_normal(2, 0.001),
    }
    fit = quick("count ~ x + (1 | g) + bym2(area, graph=W)", DATA, "neg_binomial_2", priors=priors)
    assert fit.means[["g.sigma", "bym2_area.rho", "x", "r"]].tolist() == pytest.approx(
        [3.5, 0.25, 5, 7.39], rel=0.2
    )
    for line in (
        "g.sigma ~ Uniform(lower=3",
        "bym2_area.sigma ~ HalfNormal",
        "x ~ Normal(mean=5",
        "r ~ LogNormal",
    ):
        assert line in repr(fit)
    with pytest.raises(ValueError, match="Did you mean 'area'"):
        quick("y ~ (1 | area)", DATA, priors={"areas": gibbous.prior_half_normal(1)})
