import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

BRIEF = {"n_iter": 60, "n_chains": 2, "seed": 1}
GROUP = np.repeat([0, 1, 2], [40, 30, 20])
NOISE = np.random.default_rng(3).normal(size=(90, 4))
POINTS = NOISE + 7 * np.eye(4)[GROUP]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_groups_are_found_in_any_units_and_with_duplicates(unit):
    fit = gibbous.ppmx(distances=unit * pdist(POINTS[[1, *range(1, 90)]], "cityblock"), **BRIEF)
    assert fit.point_estimate().tolist() == GROUP.tolist()
    assert "3 first groups" in repr(fit)


@pytest.mark.filterwarnings("error::gibbous.ConvergenceWarning")
def test_chains_that_all_hold_one_partition_have_converged():
    fit = gibbous.ppmx(distances=pdist(NOISE + 12 * np.eye(4)[GROUP]), n_iter=200, seed=1)
    assert (fit.labels == GROUP).all()


def test_a_far_outlier_hides_no_group_and_six_items_are_enough():
    found = gibbous.ppmx(distances=pdist(np.vstack([POINTS, np.full(4, 1e8)])), **BRIEF).point_estimate()
    assert found[:-1].tolist() == GROUP.tolist()
    few = gibbous.ppmx(distances=pdist([[0], [1], [2.5], [3], [50], [51]]), **BRIEF)
    assert few.point_estimate().tolist() == [0, 0, 0, 0, 1, 1]


def test_one_cloud_is_one_cluster_and_overrules_nothing():
    assert gibbous.ppmx(distances=pdist(NOISE), **BRIEF).n_clusters.max() == 1
    frame = {"x": NOISE[:, 0] + 20.0 * (GROUP > 0)}
    fit = gibbous.ppmx(frame, distances=pdist(NOISE), **BRIEF)
    np.testing.assert_array_equal(fit.labels, gibbous.ppmx(frame, **BRIEF).labels)
    assert "left out" in repr(fit)


def test_a_labelled_matrix_is_matched_with_the_rows():
    names = [f"item {i}" for i in range(90)]
    matrix = (
        pd.DataFrame(squareform(pdist(POINTS)), names, names)
        .iloc[::-1]
        .sample(frac=1, axis=1, random_state=1)
    )
    fit = gibbous.ppmx(pd.DataFrame(index=names), distances=matrix, **BRIEF)
    assert fit.point_estimate().tolist() == GROUP.tolist()
    with pytest.raises(ValueError, match="must name every item"):
        gibbous.ppmx(pd.DataFrame(index=range(90)), distances=matrix)


def test_new_rows_are_predicted_by_their_distances_after_saving(tmp_path):
    frame = pd.DataFrame({"y": 10.0 * GROUP + NOISE[::-1, 0]})
    gibbous.ppmx(frame, "y", distances=pdist(POINTS), **BRIEF).save(tmp_path / "fit")
    fit = gibbous.load(tmp_path / "fit")
    predicted = fit.predict(distances=cdist(7 * np.eye(4)[[2, 0]], POINTS))
    assert predicted["cluster"].tolist() == [2, 0]
    np.testing.assert_allclose(predicted["mean"], [20, 0], atol=1)
    assert fit.predict()["cluster"].tolist() == GROUP.tolist()
    with pytest.raises(ValueError, match="predict needs distances="):
        fit.predict(frame)
    with pytest.raises(ValueError, match="each of 90 fitted items"):
        fit.predict(distances=np.ones((2, 5)))


def test_given_laws_apply_to_the_distances_as_they_are():
    laws, matrix = {"delta1": 2, "alpha": 3, "beta": 2}, pdist(POINTS[::9])
    given = gibbous.ppmx(distances=matrix, distance_prior=laws, **BRIEF)
    own = gibbous.ppmx(
        {"x": np.zeros(10)}, modules=[lambda data: gibbous.DistanceModule(data, matrix, **laws)], **BRIEF
    )
    np.testing.assert_array_equal(given.labels, own.labels)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"distances": np.zeros((5, 5))}, ValueError, "all are 0"),
        ({"distances": [1.0, 2, 2]}, ValueError, "need distance_prior"),
        ({"distances": "euclidean"}, TypeError, "must be a matrix"),
        ({"distances": [1.0, 2, 2], "distance_prior": {"delta1": 1}}, TypeError, "with the keys"),
        ({"frame": {"x": [1.0, 2]}, "distance_prior": {}}, ValueError, "needs distances"),
        ({"frame": {"x": [1.0, 2]}, "distances": [1.0, 2, 2]}, ValueError, "each of 2 items"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        gibbous.ppmx(**arguments)
