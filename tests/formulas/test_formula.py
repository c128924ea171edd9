"""What a formula means."""

import numpy as np
import pandas as pd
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
        ("y ~ scale(x, ddof=1, ddof=0)", "not a valid expression: keyword argument repeated"),
        ("y ~ rw1(year, step=dict(a=1, a=1))", "not a valid expression"),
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


@pytest.mark.filterwarnings("ignore:Data has categories outside", "ignore:Constructing a Categorical")
def test_a_level_that_the_formula_leaves_out_is_an_error():
    with pytest.raises(ValueError, match="has 'u'"):
        quick("y ~ C(kind, levels=['w', 'v'])", DATA)


def test_adding_two_bool_columns_is_refused():
    data = DATA.assign(a=DATA["x"] > 0, b=DATA["z"] > 2)
    with pytest.raises(ValueError, match="to count"):
        quick("y ~ I(a + b)", data)
    assert quick("y ~ I(1 * a + b)", data, n_iter=4).terms["beta"].X.max() == 2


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
