"""Labels, numbers held as text, and indexes, as people's files have them."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from glmm_support import quick, survey

import gibbous
from gibbous.labels import factorize, match

DAY = pd.Timestamp("2023-05-01")
PLACES = ["g", "C(g)", "(1 | g)", "(1 | g:h)", "(x | g)", "partition(g)"]


def table(labels):
    n = 6 * len(labels)
    return {"g": list(labels) * 6, "h": [1] * n, "x": np.linspace(0, 1, n), "y": np.arange(n) % 5}


def fit_of(right, data):
    return quick(f"y ~ {right}", data, "poisson", n_iter=4, n_chains=1)


@pytest.mark.parametrize(
    "pair",
    [
        *[("A", "A "), ("A", "a"), ("New York", "New  York"), ("a b", "a\xa0b"), ("é", "e\u0301")],
        *[("id", "\ufeffid"), (1, "1"), ("2", "02"), ("2", "2.0"), (True, "True"), (0.3, 0.1 + 0.2)],
        *[(DAY, "2023-05-01"), ("2023-05-01", "2023-05-01 00:00:00"), ("a", b"a")],
    ],
    ids=repr,
)
def test_two_spellings_are_an_error_that_shows_both(pair):
    with pytest.raises(ValueError, match="has both") as error:
        factorize(pd.Series(pair, dtype=object), "g", sort=False)
    assert all(repr(label) in str(error.value) for label in pair)
    assert len(factorize(pd.Categorical(pair), "g")[1]) == 2


@pytest.mark.parametrize("place", PLACES)
def test_spellings_are_checked_in_every_term(place):
    with pytest.raises(ValueError, match="'A' and 'A '"):
        fit_of(place, table(["A", "B", "A "]))
    with pytest.raises(ValueError, match=r"blank.*row 2"):
        fit_of(place, table(["A", "B", " "]))
    with pytest.raises(ValueError, match="'b' where 'B' is known"):
        fit_of(place, table(["A", "B"])).predict(table(["A", "b"]))
    genes = pd.DataFrame(table(["AA", "Aa", "aa"])).astype({"g": "category"})
    fit = fit_of(place, genes)
    np.testing.assert_allclose(fit.predict(genes.astype({"g": str})), fit.predict())


@pytest.mark.parametrize("place", ["C(g)", "(1 | g)", "(1 | g:h)"])
@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        ([False, True], [0, 1]),
        ([0, 1], [False, True]),
        ([False, True], ["FALSE", "TRUE"]),
        ([1, 2], ["1", "2.0"]),
        (["01", "02"], [1, 2]),
        ([0.1, 0.7], np.float32([0.1, 0.7])),
        ([DAY, DAY + pd.Timedelta("1D")], ["2023-05-01", "2023-05-02"]),
        (["2023-05-01", "2023-05-02"], [DAY.date(), datetime.date(2023, 5, 2)]),
        (pd.period_range("2023-05", periods=2, freq="M"), ["2023-05", "2023-06"]),
        ([uuid.UUID(int=1), uuid.UUID(int=2)], [str(uuid.UUID(int=k)) for k in (1, 2)]),
        (pd.to_timedelta([1, 2], "D"), ["1 days", "2 days 00:00:00"]),
        ([10**18, 10**18 + 1], [str(10**18), str(10**18 + 1)]),
    ],
    ids=lambda labels: repr(labels[0])[:20],
)
def test_a_label_comes_back_as_another_type(place, fitted, new):
    fit = fit_of(place, table(fitted))
    np.testing.assert_allclose(fit.predict(table(new)), fit.predict())


@pytest.mark.parametrize("new", ["5/1/2023", DAY.tz_localize("UTC"), 20230501])
def test_a_time_in_another_form_is_not_a_new_group(new):
    with pytest.raises(ValueError, match="give times in one form"):
        match([new], pd.Index([DAY]), "day")
    assert match(["new"], pd.Index([DAY]), "day")[1] == ["new"]


def test_a_graph_has_one_spelling_of_an_area():
    with pytest.raises(ValueError, match="'A' and 'A '"):
        gibbous.Graph({"A": ["B"], "A ": [], "B": ["A"]})
    with pytest.raises(ValueError, match="'B' and 'b'"):
        gibbous.Graph.from_edges([("A", "B"), ("b", "C")])
    assert gibbous.Graph.from_edges([("A", "a")], ids=["a", "A"]).n_nodes == 2


def test_a_new_group_has_one_spelling_too():
    with pytest.raises(ValueError, match="'z' and 'Z'"):
        match(["a", "z", "Z"], pd.Index(["a"]), "g")


IDS = [10**17 + k for k in range(3)]


@pytest.mark.parametrize(
    "ids",
    [
        [decimal.Decimal(k) for k in IDS],
        [decimal.Decimal(10**30 + k) for k in range(3)],
        np.array(IDS, np.uint64) + np.uint64(2**63),
        [*IDS[:2], 2.0],
        pd.Series([*IDS, None], dtype="Int64"),
        pd.Series([*IDS, None], dtype="int64[pyarrow]"),
        pl.Series([*IDS, None]),
        pl.Series(IDS).cast(pl.Decimal(38, 0)),
        pa.array([*IDS, None]),
    ],
    ids=lambda ids: type(ids).__name__,
)
def test_no_id_goes_through_a_float(ids):
    assert len(factorize(ids, "id", missing=True)[1]) == 3


def test_ids_that_have_been_through_a_float_are_refused():
    with pytest.raises(ValueError, match="15 digits"):
        factorize(np.array(IDS, float), "id")
    with pytest.raises(ValueError, match="15 digits"):
        match(np.array(IDS, float), pd.Index(IDS), "id")


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        *[(["1.5", "2.25", odd], repr(odd)) for odd in (".", "<0.5", "n/a", "", "2.5 mg", "1.O")],
        (["1", "2", "3", "."], "'.'"),
        ([1.5, 2, "<LOD"], "'<LOD'"),
        *[(texts, repr(texts[0])) for texts in (["10", "20"], ["1,5", "2,5"], ["5%", "7%"], ["1", "2", "3"])],
    ],
)
def test_numbers_as_text_are_never_a_factor_by_accident(labels, shown):
    for right in ("g", "g:x", "(g | h)", "log(g)"):
        with pytest.raises(ValueError, match=f"numbers as text.*{shown}"):
            fit_of(right, table(labels))


@pytest.mark.parametrize(
    "labels", [["0", "1", "2", "3+"], ["01", "02", "10"], ["0", "1"], ["<5", "5-9", "10"]]
)
def test_codes_are_levels(labels):
    assert len(fit_of("g", table(labels)).coef()) == len(labels)


def test_text_is_read_where_only_numbers_will_do():
    data = survey(30)
    formula, text = "hits ~ offset(z) + gp(east, north)", data.astype(str)
    expected = quick(formula, data, trials="n", n_iter=4)
    np.testing.assert_array_equal(quick(formula, text, trials="n", n_iter=4).draws, expected.draws)
    for column in ("hits", "n", "z", "east"):
        with pytest.raises(TypeError, match=rf"{column}.*'\.', in row 4"):
            quick(formula, text.assign(**{column: text[column].mask(text.index == 4, ".")}), trials="n")


def test_arrow_dictionaries_keep_their_order():
    stage = pa.DictionaryArray.from_arrays([2, 0, 1] * 4, ["low", "mid", "high"], ordered=True)
    arrow = pa.table({"stage": stage, "y": range(12)})
    for data in (arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), {"stage": stage, "y": range(12)}):
        fit = fit_of("stage + I(stage >= 'mid') + rw1(stage)", data)
        assert list(fit.coef().index[1:3]) == ["stage[T.mid]", "stage[T.high]"]
        np.testing.assert_allclose(fit.predict(data), fit.predict())


DATA = survey(30)
SHUFFLED = DATA.sort_values("x")


def test_a_series_is_joined_by_its_index():
    scope = {"dose": DATA["z"], "other": DATA, "by_kind": pd.Series({"u": 1.0, "v": 2.0, "w": 5.0})}
    expected = quick("hits ~ z", SHUFFLED, trials="n", n_iter=4)
    for right in ("dose", "I(1 * dose)", "other.z", "other['z']"):
        fit = quick(f"hits ~ {right}", SHUFFLED, trials=DATA["n"], scope=scope, n_iter=4)
        np.testing.assert_array_equal(fit.draws, expected.draws)
    assert quick("y ~ kind.map(by_kind)", {"y": [0, 1, 1], "kind": list("wuv")}, scope=scope, n_iter=4)
    for rows in (None, SHUFFLED, SHUFFLED[:9]):
        pd.testing.assert_frame_equal(
            expected.predict(rows, "count", DATA["g"], DATA["z"], trials=DATA["year"]),
            expected.predict(rows, "count", "g", "z", trials="year"),
        )


@pytest.mark.parametrize(
    ("data", "dose"),
    [
        (DATA[5:], DATA["z"][5:].reset_index(drop=True)),
        (DATA.set_axis(np.arange(30) // 2), DATA["z"]),
        (pl.from_pandas(DATA), SHUFFLED["z"]),
        ({"y": DATA["y"], "dose": SHUFFLED["z"]}, None),
    ],
)
def test_a_series_that_cannot_be_joined(data, dose):
    with pytest.raises(ValueError, match=r"dose.*index.*to_numpy"):
        quick("y ~ dose", data, scope={"dose": dose})


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_edits_in_place_do_not_reach_a_fit(convert):
    data = convert(DATA)
    fit = quick("y ~ x", data, n_iter=4)
    if isinstance(data, pd.DataFrame):
        data.loc[:9, "z"] = 50.0
    else:
        data[0, "z"] = 50.0
    pd.testing.assert_frame_equal(fit.predict(weights="z"), fit.predict(DATA, weights="z"))
