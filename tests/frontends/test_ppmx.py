import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from enumeration import (
    clusters,
    distance,
    law,
    log_weights,
    normal_inverse_gamma,
    normal_normal,
    partitions,
    polya_urn,
)
from scipy import special, stats

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

SMALL = pd.DataFrame(
    {
        "y": [102.0, 110, 107, np.nan, 131, 126],
        "age": [24, 31, np.nan, 50, 58, 67],
        "ward": ["a", "c", "a", "b", None, "b"],
        "dose": [1.0, 3, 2, 2, 5, 2.5],
    }
)
SIMILARITY = {
    "age": {"fixed_v": True, "m": 0, "B": 1, "v": 0.3},
    "ward": {"alpha": 0.4},
    "y": {"B": 3, "nu": 2, "S0": 0.3, "beta_sd": 0.8},
}
NUMBERS = SMALL[["y", "age", "dose"]]
Y, AGE, DOSE = ((NUMBERS - NUMBERS.mean()) / NUMBERS.std()).to_numpy().T
WARD = np.array([0, 2, 0, 1, np.nan, 1])
PROCESS = gibbous.PitmanYor(0.8, 0.2)
LONG = {"n_iter": 100_100, "warmup": 100, "n_chains": 1, "seed": 1}
BRIEF = {"n_iter": 200, "seed": 2}


def covariates(s, age=AGE, ward=WARD):
    return 0.6 * (normal_normal(age[s], 0, 1, 0.3) + polya_urn(ward[s], [0.4] * 3))


def response(s, y=Y):
    return normal_inverse_gamma(y[s], 0, 3, 2, 0.3)


def fit_small(**more):
    return gibbous.ppmx(
        SMALL, "y", ["age", "ward"], process=PROCESS, similarity=SIMILARITY, coarsen=0.6, **LONG | more
    )


@pytest.fixture(scope="module")
def small():
    return fit_small()


def test_only_the_covariates_are_coarsened(small):
    assert distance(small.labels, law(6, PROCESS, lambda s: covariates(s) + response(s))) < 0.02
    assert distance(small.labels, law(6, PROCESS, lambda s: covariates(s) + 0.6 * response(s))) > 0.05


@pytest.mark.parametrize("move", ["gibbs", "split_merge"])
def test_a_shared_regression_is_exact(move):
    thin = 1 if move == "gibbs" else 5
    fit, grid = (
        fit_small(adjust=["dose"], moves=move, n_iter=80_000 * thin, thin=thin),
        np.linspace(-2, 3, 26),
    )
    joint = np.array([log_weights(6, PROCESS, lambda s, b=b: response(s, Y - b * DOSE)) for b in grid])
    joint += log_weights(6, PROCESS, covariates) - log_weights(6, PROCESS, lambda s: 0)
    joint = special.softmax(joint + stats.norm.logpdf(grid, 0, 0.8)[:, None])
    assert distance(fit.labels, joint.sum(axis=0)) < 0.025
    assert distance(fit.labels, law(6, PROCESS, lambda s: covariates(s) + response(s))) > 0.05
    slope = joint.sum(axis=1) @ grid * SMALL.y.std() / SMALL.dose.std()
    assert fit.coef()["dose"] == pytest.approx(slope, abs=0.06)
    assert fit.regression().loc["dose", "mean"] == pytest.approx(fit.coef()["dose"])


def test_prediction_matches_enumeration(small):
    new = pd.DataFrame({"age": [40.0], "ward": ["a"], "y": [115.0]}, index=["new"])
    age, ward = np.append(AGE, (40 - SMALL.age.mean()) / SMALL.age.std()), np.append(WARD, 0)
    weights = {}  # of joining each set of items
    for p, share in zip(partitions(6), law(6, PROCESS, lambda s: covariates(s) + response(s)), strict=True):
        places = [*clusters(p), ()]
        odds = [
            (len(s) - 0.2 if s else 0.8 + 0.2 * (len(places) - 1))
            * np.exp(covariates([*s, 6], age, ward) - covariates(list(s), age, ward))
            for s in places
        ]
        for s, odd in zip(places, odds, strict=True):
            weights[s] = weights.get(s, 0) + share * odd / sum(odds)
    parts = []
    for s in weights:
        y = Y[list(s)][~np.isnan(Y[list(s)])]
        n, shrunk = len(y), y.sum() * 3 / (1 + 3 * len(y))
        scale = (0.3 + (y @ y - shrunk * y.sum()) / 2) / (2 + n / 2) * (1 + 3 / (1 + 3 * n))
        parts.append((4 + n, SMALL.y.mean() + SMALL.y.std() * shrunk, SMALL.y.std() * np.sqrt(scale)))
    mixture, share = stats.t(*np.transpose(parts)), np.array(list(weights.values()))

    row = small.predict(new, level=0.8).loc["new"]
    mean = share @ mixture.mean()
    assert row["mean"] == pytest.approx(mean, abs=0.05)
    assert row["sd"] == pytest.approx(np.sqrt(share @ mixture.moment(2) - mean**2), rel=0.01)
    assert [share @ mixture.cdf(row[end]) for end in ("lower", "median", "upper")] == pytest.approx(
        [0.1, 0.5, 0.9], abs=0.005
    )
    assert row["log_density"] == pytest.approx(np.log(share @ mixture.pdf(115)), abs=0.01)
    assert row["p_new"] == pytest.approx(weights[()], abs=0.003)
    in_first = small.point_estimate() == 0
    assert row["p_0"] == pytest.approx(
        sum(w * in_first[list(s)].mean() for s, w in weights.items() if s), abs=0.003
    )


def test_coclustering_and_membership(small):
    together = small.labels[:, :, None] == small.labels[:, None, :]
    np.testing.assert_allclose(small.coclustering(), together.mean(axis=0))
    np.testing.assert_allclose(small.coclustering([5, 1]), small.coclustering()[np.ix_([5, 1], [5, 1])])
    companions, table = together & ~np.eye(6, dtype=bool), small.membership()
    shares = (companions / companions.sum(axis=2, keepdims=True).clip(min=1)).mean(axis=0)
    np.testing.assert_allclose(table["p_0"], shares @ (table["cluster"] == 0))
    np.testing.assert_allclose(table["p_alone"], 1 - companions.any(axis=2).mean(axis=0))
    np.testing.assert_allclose(small.certainty()[table["cluster"] == 0], table["p_0"][table["cluster"] == 0])


def test_a_graph_is_joined_by_id_and_informs_new_rows():
    path = gibbous.Graph.from_edges(list(zip("abcdef", "bcdefg", strict=True)))
    frame = pd.DataFrame({"area": list("cafbed"), "y": [0.0, 0, 9, 1, 8, 7]})
    fit = gibbous.ppmx(frame, None, [], graph=path, unit="area", spatial_coefficient=0.8, **LONG)
    position = np.array([2, 0, 5, 1, 4, 3])
    exact = law(
        6, gibbous.DirichletProcess(), lambda s: 0.4 * (abs(position[s][:, None] - position[s]) == 1).sum()
    )
    assert distance(fit.labels, exact) < 0.025
    fit = gibbous.ppmx(frame.set_index("area"), "y", graph=path, **BRIEF)
    assert fit.predict(pd.DataFrame(index=["g"]))["mean"].item() > 5.5
    with pytest.raises(ValueError, match="'z'"):
        fit.predict(pd.DataFrame(index=["z"]))


def test_the_default_graph_prior_keeps_a_map_in_several_regions():
    counties, edges = gibbous.datasets.nc_sids(), gibbous.datasets.nc_sids_edges()
    prior = gibbous.prior_n_clusters(
        counties, [], graph=gibbous.Graph.from_edges(edges), unit="county", seed=3
    )
    assert prior.sum() == pytest.approx(1)
    assert prior.loc[5:15].sum() > 0.9
    assert prior.max() < 0.4


@pytest.fixture(scope="module")
def penguins():
    table = gibbous.datasets.penguins()
    return table, gibbous.ppmx(
        table, "body_mass_g", ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "sex"], **BRIEF
    )


def test_penguin_clusters_keep_to_species(penguins):
    table, fit = penguins
    found = fit.point_estimate()
    assert pd.crosstab(found, table.species).max(axis=1).sum() > 0.9 * len(table)
    summary = fit.summary()
    assert summary["size"].tolist() == sorted(np.bincount(found), reverse=True)
    np.testing.assert_allclose(summary["bill_depth_mm"], table.bill_depth_mm.groupby(found).mean())
    assert summary["sex[male]"][0] == pytest.approx((table.sex[found == 0].dropna() == "male").mean())
    assert "marginalised: 17" in repr(fit)


def test_saving_pickling_and_chunking_change_no_prediction(penguins, tmp_path, monkeypatch):
    table, fit = penguins
    rows, expected = table.iloc[9::-1], fit.predict(table.iloc[:20]).iloc[9::-1]
    fit.save(tmp_path / "fit")
    monkeypatch.setattr("gibbous.partition.new_items._CHUNK_VALUES", 30_000)
    for twin in (gibbous.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(twin.predict(rows), expected)
        np.testing.assert_array_equal(twin.extend(3).labels, fit.extend(3).labels)
    assert len(fit.predict(table.iloc[:0])) == 0
    assert fit.predict(n_draws=10)["mean"].corr(table.body_mass_g) > 0.85


def test_plots(penguins):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    table, fit = penguins
    assert len(fit.plot_trace().axes) == 3
    assert sum(bar.get_height() for bar in fit.plot_n_clusters().patches) == pytest.approx(1)
    assert fit.plot_coclustering().images[0].get_array().shape == (344, 344)
    priced = gibbous.ppmx(
        table.rename(columns={"year": r"$\oops$"}), covariates=[r"$\oops$", "island"], **BRIEF
    )
    priced.plot_profiles().figure.canvas.draw()
    pyplot.close("all")


def test_types_and_units_do_not_matter():
    clean = pd.DataFrame(
        {"y": [1.0, 2, 8, 9, 4], "x": [3.0, np.nan, 7, 9, 5], "b": [1.0, 0, 0, 1, 1], "c": list("uvwuv")}
    )
    expected = gibbous.ppmx(clean, "y", **BRIEF).labels
    typed = clean.astype({"x": "Int64", "b": bool, "y": np.float32}).set_axis([4, 4, 0, 2, 1])
    typed["c"] = pd.Categorical(typed.c, categories=list("zwvu"))
    for frame in (
        typed,
        pl.DataFrame(clean.to_dict("list")).fill_nan(None),
        clean.to_dict("list"),
        clean.assign(x=clean.x * 2.0**-600, y=clean.y + 1e9),
    ):
        np.testing.assert_array_equal(gibbous.ppmx(frame, "y", **BRIEF).labels, expected)


@pytest.mark.parametrize("rows", [1, 4])
def test_constant_columns_and_one_row(rows):
    frame = pd.DataFrame({"y": 2.0, "x": 5, "c": "a", "gone": np.nan}, index=range(rows))
    fit = gibbous.ppmx(frame, "y", adjust=["x"], **BRIEF)
    assert fit.predict(frame).notna().all(axis=None)
    assert fit.summary().notna().all(axis=None)
    assert "do not vary: x, c, gone" in repr(fit)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"covariates": ["agee"]}, ValueError, "Did you mean 'age'"),
        ({"covariates": ["y"]}, ValueError, "response 'y'"),
        ({"covariates": ["age", "age"]}, ValueError, "twice"),
        ({"response": "ward", "covariates": []}, TypeError, "'ward'"),
        ({"frame": SMALL.assign(age=np.inf)}, ValueError, "'age'.*row 0"),
        ({"frame": SMALL.assign(age=pd.Timestamp(0))}, TypeError, "dates"),
        ({"frame": SMALL.iloc[:0]}, ValueError, "at least one row"),
        ({"adjust": ["age"]}, ValueError, "'age'.*row 2"),
        ({"similarity": {"age": {"V": 1}}}, ValueError, "setting 'V'"),
        ({"similarity": {"age": {"v": 0}}}, ValueError, "positive"),
        ({"similarity": {"ward": {"B": 1}}}, ValueError, "setting 'B'"),
        ({"coarsen": -1}, ValueError, "coarsen"),
        ({"family": "normal"}, ValueError, "family"),
        ({"trials": "dose"}, ValueError, "trials"),
        ({"graph": np.zeros((3, 3))}, ValueError, "3 nodes"),
        ({"spatial_coefficient": 1}, ValueError, "need a graph"),
    ],
)
def test_bad_arguments(change, error, message):
    with pytest.raises(error, match=message):
        gibbous.ppmx(**{"frame": SMALL, "response": "y"} | change)


def test_an_unseen_level_is_an_error(small):
    with pytest.raises(ValueError, match=r"'ward'.*'z'"):
        small.predict({"age": [30], "ward": ["z"]})


def test_an_id_column_is_no_covariate():
    table = gibbous.datasets.penguins()[["body_mass_g", "bill_length_mm"]]
    with pytest.raises(ValueError, match="'ring' has a different value in every row"):
        gibbous.ppmx(table.assign(ring=[f"R{k}" for k in range(len(table))]), response="body_mass_g")
