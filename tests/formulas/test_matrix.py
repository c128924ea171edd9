"""The fixed effects' columns, against formulaic's."""

import subprocess
import sys

import numpy as np
import pytest
from formulaic import model_matrix
from glmm_support import quick, survey
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from gibbous.formulas.matrix import design_matrix
from gibbous.formulas.source import Source
from gibbous.tables import Table

DATA = survey(60).assign(flag=lambda d: d["x"] > 0, side=lambda d: np.where(d["z"] > 2, "L", "R"))
VARIABLES = (
    *("x", "z", "kind", "side", "flag", "C(flag)", "C(east)", "C(year // 2)", "{x+1}", "I(x**2)", "log( z )"),
    *("scale(x)", "poly(z, 2)", "poly(x, 2, raw=True)", "bs(z, df=4)", "bs(x, df=4, include_intercept=True)"),
    *("cr(z, df=3)", "cc(z, df=3)", "hashed(g, levels=3)", "Q('n')", 'C(kind, Treatment("v"))'),
    *("C(kind, contr.sum)", "C(kind, Helmert)", "C(kind, contr.poly)", "C(kind, contr.SAS)", "C(side, Diff)"),
    *("C(kind, levels=['w', 'u', 'v'])", "center(scale(z) ** 2)"),
)
SIDES = st.recursive(
    st.sampled_from(VARIABLES[:4]) | st.sampled_from(VARIABLES),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} + {}", "{}:{}", "{} * {}", "({}) / ({})", "({} + {}) ** 2"]),
        inner,
        inner,
    ),
    max_leaves=4,
)


def columns_of(right, data=DATA):
    source = Source(Table(data), {})
    return design_matrix(right, source, source.table), source


def assert_as_formulaic(right):
    expected = model_matrix(right, DATA)
    matrix, source = columns_of(right)
    assert matrix.names == list(expected.columns)
    np.testing.assert_allclose(sparse.csc_array(matrix.array()).toarray(), expected, atol=1e-12)
    again = design_matrix(right, source, Table(DATA[7:3:-1]))
    np.testing.assert_allclose(again.dense(), expected[7:3:-1], atol=1e-12)


@pytest.mark.parametrize(
    "right",
    [*VARIABLES, "kind * side - kind", "side %in% kind", "kind/side/x", "x + -1", "x - 0", "0 + kind:side:g"],
)
def test_columns_and_names(right):
    assert_as_formulaic(right)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", "0 + "]), SIDES)
def test_any_sum_of_products(start, right):
    assert_as_formulaic(start + right)


def test_many_levels_are_never_dense():
    rows = np.arange(20_000)
    matrix = columns_of("x * C(g)", {"g": rows % 500, "x": rows + 1.0})[0].array()
    assert matrix.shape == (20_000, 1000)
    assert matrix.nnz == 2 * 20_000 + 2 * (20_000 - 40)


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("(C(h) | kind)", "1 to 16 coefficients, not 1,500"),
        ("bs(x, df=100000)", "df must be at most 2,000"),
        ("cr(x, 100000)", "df must be at most 2,000"),
        ("bs(x, knots=np.linspace(0, 1, 100000))", "knots must be at most"),
        ("offset(bs(x, degree=1500))", "degree must be at most 100"),
        ("poly(x, 10**9)", "degree must be at most"),
        ("poly(east, 5)", "degree must be at most 4"),
        ("hashed(h, levels=10**9)", "levels must be at most"),
        ("C(h, levels=range(10**9))", "levels must be at most"),
        ("C(h):C(x)", "the limit is"),
        ("C(h, contr.sum):kind:bs(x, df=50)", "the limit is"),
        (":".join(f"C(x > {k})" for k in range(30)), "at most 10 factors"),
        ("I(" + " + ".join(["x"] * 500) + ")", "steps deep"),
    ],
    ids=lambda text: text[:25],
)
def test_limits(right, message):
    with pytest.raises(ValueError, match=message):
        quick(f"y ~ {right}", survey(3000).assign(h=np.arange(3000) % 1500))


def test_factors_and_arithmetic_import_nothing_slow():
    program = """if True:
        import sys, warnings, gibbous
        warnings.simplefilter("ignore")
        data = {"y": [0, 1, 1, 0], "x": [1, 2, 3, 5], "g": list("abab")}
        gibbous.glmm("y ~ g * log(x) + C(x > 2) + (1 | g)", data, n_iter=4, n_chains=1)
        assert "formulaic" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)
