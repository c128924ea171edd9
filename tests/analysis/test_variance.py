"""Variance shares, R-squared and expected counts, against their formulas."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick, survey

import gibbous

DATA = survey()


def test_shares_are_within_each_predictor():
    fit = quick(
        "count ~ x + (1 | g) + rw1(year) + offset(log(z))", DATA, "poisson", zero_inflation="~ (1 | kind)"
    )
    parts = {
        "beta": np.outer(fit["x"], DATA["x"]).var(axis=1),
        "g": fit.effect_draws("g")[DATA["g"]].var(axis=1, ddof=0),
        "rw1_year": fit.effect_draws("rw1_year")[DATA["year"]].var(axis=1, ddof=0),
    }
    table = fit.variance_shares()
    expected = {name: np.mean(own / sum(parts.values())) for name, own in parts.items()}
    assert table["mean"].to_dict() == pytest.approx(expected | {"zero.kind": 1})
    assert table.loc["g", "variance"] == pytest.approx(parts["g"].mean())


def test_r2_of_a_linear_model_is_near_that_of_least_squares():
    fit = quick("hits ~ n", DATA, "gaussian", n_iter=1000)
    explained = fit.predict_draws().var(axis=1)
    assert fit.r2()["median"].item() == pytest.approx(np.median(explained / (explained + fit["sigma"] ** 2)))
    assert fit.r2()["median"].item() == pytest.approx(DATA["hits"].corr(DATA["n"]) ** 2, abs=0.03)


def test_r2_of_a_binomial_is_for_weighted_shares_of_successes():
    fit = quick("hits ~ x", DATA, trials="n", weights="z")
    p, w = fit.predict_draws(), (DATA["z"] / DATA["z"].sum()).to_numpy()
    explained, left = p**2 @ w - (p @ w) ** 2, p * (1 - p) / DATA["n"].to_numpy() @ w
    assert fit.r2()["mean"].item() == pytest.approx(np.mean(explained / (explained + left)))


TOWNS = pd.DataFrame(
    {
        "town": list("aabbcc"),
        "age": ["young", "old"] * 3,
        "people": [100, 50, 300, 150, 10, 0],
        "cases": [1, 8, 3, 12, np.nan, 0],
    },
    index=list("uvwxyz"),
)


def test_expected_counts():
    by_row = gibbous.expected_counts(TOWNS, "cases", "people", "age")
    assert by_row.to_dict() == pytest.approx(dict(zip("uvwxyz", [1, 5, 3, 15, 0.1, 0], strict=True)))
    by_town = gibbous.expected_counts(TOWNS, "cases", "people", ["age"], by="town")
    assert by_town.to_dict() == pytest.approx({"a": 6, "b": 18, "c": 0.1})
    np.testing.assert_allclose(gibbous.expected_counts(TOWNS, "cases", "people"), TOWNS["people"] * 24 / 600)
    nation = {"age": ["old", "young"], "people": [1000, 1000], "cases": [200, 20]}
    outside = gibbous.expected_counts(
        TOWNS.drop(columns="cases"), "cases", "people", "age", by="town", reference=nation
    )
    assert outside.tolist() == pytest.approx([12, 36, 0.2])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"age": ["young", "old"] * 2 + ["infant", "old"]}, "strata 'infant'"),
        ({"cases": 1}, "be 0 where the population is 0"),
        ({"people": -1}, "not negative"),
    ],
)
def test_expected_counts_refuse(changes, message):
    with pytest.raises(ValueError, match=message):
        gibbous.expected_counts(TOWNS.assign(**changes), "cases", "people", "age")
