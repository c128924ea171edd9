import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gibbous import _core

TIE = 1e-5


def lattice(side):
    return np.indices((side, side)).reshape(2, -1).T.astype(float)


def layouts():
    rng = np.random.default_rng(0)
    yield from (rng.random((300, axes)) for axes in (1, 2, 3))
    yield lattice(17)
    yield np.repeat(rng.random((20, 2)), 15, axis=0)
    yield np.r_[rng.random((200, 2)) * 1e-9, rng.random((5, 2)) * 1e3]
    yield np.zeros((40, 2))
    yield np.ones((1, 2))


@pytest.mark.parametrize("sites", list(layouts()))
def test_searches_match_brute_force(sites):
    points = np.r_[sites[:5], np.random.default_rng(1).normal(size=(50, sites.shape[1]))]
    k, distance = min(9, len(sites)), cdist(points, sites)
    found = _core.nearest_neighbours(sites, points, 9)
    assert (found[:, k:] == -1).all()
    np.testing.assert_allclose(np.take_along_axis(distance, found[:, :k], 1), np.sort(distance)[:, :k], TIE)

    distance = cdist(sites, sites)
    for i, row in enumerate(_core.earlier_neighbours(sites, 9)):
        assert len(set(row[:i])) == min(i, 9)
        assert (row[i:] == -1).all()
        np.testing.assert_allclose(distance[i, :i][row[:i]], np.sort(distance[i, :i])[:9], TIE)


@pytest.mark.parametrize("sites", list(layouts()))
def test_each_point_in_max_min_order_is_the_farthest(sites):
    order = _core.max_min_order(sites)
    assert sorted(order) == list(range(len(sites)))
    from_centroid = np.linalg.norm(sites - sites.mean(axis=0), axis=1)
    assert from_centroid[order[0]] <= from_centroid.min() * (1 + TIE)
    gaps = np.minimum.accumulate(cdist(sites[order], sites[order]))
    assert (np.diagonal(gaps, 1) >= gaps[:-1].max(axis=1) * (1 - TIE)).all()


@pytest.mark.parametrize("sites", [lattice(33), lattice(20) / 7, np.random.default_rng(0).random((500, 2))])
def test_units_and_origin_change_nothing(sites):
    order, neighbours = _core.max_min_order(sites), _core.earlier_neighbours(sites, 15)
    for moved in (sites * 1e6, sites * 1.7e-4, sites + 5e6):
        np.testing.assert_array_equal(_core.max_min_order(moved), order)
        np.testing.assert_array_equal(_core.earlier_neighbours(moved, 15), neighbours)


def test_bad_points():
    with pytest.raises(ValueError, match="row 1 has nan"):
        _core.max_min_order(np.array([[0, 0], [1, np.nan]]))
    with pytest.raises(ValueError, match="1, 2 or 3 columns"):
        _core.max_min_order(np.zeros((3, 4)))
    with pytest.raises(ValueError, match="columns, but sites have 2"):
        _core.nearest_neighbours(np.zeros((3, 2)), np.zeros((3, 3)), 1)
