"""The left-hand side of a formula, with its trials and its exposures."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from glmm_support import quick, survey

DATA = survey()


@pytest.mark.parametrize("response", ["y", "I(y > 0)"])
def test_a_missing_response_is_counted_predicted_and_not_fitted(response):
    data = pd.DataFrame({"y": [1] * 20 + [None] * 200})
    fit = quick(f"{response} ~ 1", data)
    assert "200 with a missing response" in repr(fit)
    assert (fit.predict()["mean"] > 0.9).sum() == 220
    assert len(fit.waic().pointwise) == 20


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


def test_zero_exposure():
    data = pd.DataFrame({"y": [0, 30, 50], "E": [0, 3, 5]})
    fit = quick("y ~ offset(log(E))", data, "poisson")
    assert fit.predict()["mean"].tolist() == pytest.approx([0, 30, 50], rel=0.1)
    assert (fit.log_likelihood()[:, 0] == 0).all()
    with pytest.raises(ValueError, match=r"exposure is 0.*row 0"):
        quick("y ~ offset(log(E))", data.assign(y=1), "poisson")


def event_of(y, **options):
    return repr(quick("y ~ 1", {"y": y}, n_iter=4, **options)).partition("Success: ")[2].split(" (")[0]


@pytest.mark.parametrize(
    "pair",
    [
        ("Detected", "Not detected"),
        ("infected", "Uninfected"),
        ("Case ", "Control "),
        ("smoker", "non-smoker"),
    ],
)
def test_words_that_leave_no_doubt(pair):
    for y in (pair, pair[::-1], pd.Categorical(pair)):
        assert event_of(y) == repr(pair[0])


@pytest.mark.parametrize("pair", [("ill", "well"), ("F", "M"), ("yes", "maybe"), ("died", "survived")])
def test_the_alphabet_never_names_the_event(pair):
    encoded = pa.array(sorted(pair)[::-1]).dictionary_encode()
    for y in (pair, pd.Series(pair).astype("category"), pl.Series(pair, dtype=pl.Categorical), encoded):
        with pytest.raises(ValueError, match="success="):
            event_of(y)
    assert event_of(pair, success=pair[0]) == repr(pair[0])
    for order in (pair, pair[::-1]):
        assert event_of(pd.Categorical(pair, order, ordered=True)) == repr(order[1])
        assert event_of(pl.Series(pair, dtype=pl.Enum(order))) == repr(order[1])
    assert event_of(pd.Categorical(pair, sorted(pair)[::-1])) == repr(min(pair))


def test_a_response_has_one_spelling():
    with pytest.raises(ValueError, match="'yes' and 'Yes'"):
        event_of(["yes", "Yes", "no"])
    with pytest.raises(ValueError, match="'yes' and 'yes '"):
        event_of(["yes", "yes "])
