"""Tables of every kind are read alike, whatever their columns are called."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from glmm_support import quick, survey

import gibbous

DATA = survey()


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
