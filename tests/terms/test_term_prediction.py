"""New groups, times and places, against dense Gaussian conditioning."""

import numpy as np
import pandas as pd
import pytest
from normal_draws import ALL, assert_normal, repeated_draw
from numpy.testing import assert_allclose, assert_array_equal
from term_cases import CASES, SITES, ar1_covariance, gp_covariance, walk_covariance

from gibbous import terms


def conditional(covariance, known, values, wanted):
    weights = np.linalg.solve(covariance[np.ix_(known, known)], covariance[np.ix_(known, wanted)]).T
    return weights @ values, covariance[np.ix_(wanted, wanted)] - weights @ covariance[np.ix_(known, wanted)]


LINE = np.vander(np.arange(20.0), 2)
#: On twenty times, with a nearly flat prior on what an intrinsic field leaves free.
LONG_COVARIANCES = {
    "rw1": lambda hyper: hyper[0] ** 2 * walk_covariance(1, 20) + 1e6,
    "rw2": lambda hyper: hyper[0] ** 2 * walk_covariance(2, 20) + 1e6 * LINE @ LINE.T,
    "ar1": lambda hyper: ar1_covariance(hyper, 20),
    "iid": lambda hyper: hyper[0] ** 2 * np.eye(20),
}


@pytest.mark.parametrize("name", LONG_COVARIANCES)
def test_forecasts_and_backcasts(name):
    term, times = CASES[name].term, np.array([12, -1, 7, 8, -5, 14])
    draws = repeated_draw(term)
    expected = conditional(
        LONG_COVARIANCES[name](draws[0]), 5 + np.arange(7), term.effects(draws)[0], 5 + times
    )
    assert_normal(term.predictor(draws, times, seed=1)(ALL), *expected)


def test_forecasts_drawn_one_at_a_time_are_caught():
    term = CASES["rw1"].term
    draws = repeated_draw(term)
    apart = np.hstack([term.predictor(draws, [time], seed=time)(ALL) for time in (8, 9)])
    with pytest.raises(AssertionError):
        assert_normal(apart, *conditional(LONG_COVARIANCES["rw1"](draws[0]), range(7), draws[0, 1:], [8, 9]))


def test_times_without_rows_and_later_seasons_are_looked_up():
    draws = CASES["rw1"].term.draw_prior(3, np.random.default_rng(0))
    assert_array_equal(CASES["rw1"].term.predictor(draws, [3])(ALL), draws[:, [4]])
    assert_array_equal(CASES["seasonal"].term.predictor(draws[:, :5], [9, -1])(ALL), draws[:, [2, 4]])


def test_kriging_jointly():
    term, points = CASES["matern32"].term, np.array([[0.5, 0.5], [0.55, 0.45]])
    term = terms.GP(SITES[:4], cov="matern", nn=15, priors=term.priors)
    draws = repeated_draw(term)
    expected = conditional(
        gp_covariance(draws[0], 1.5, np.vstack([SITES[:4], points])), range(4), draws[0, 2:], [4, 5]
    )
    assert_normal(term.predictor(draws, points).knowing(np.arange(2), 2)(ALL), *expected)
    assert_normal(term.predictor(draws, points)(ALL), expected[0], np.diag(np.diag(expected[1])))


def test_a_new_group_has_one_effect_for_each_draw():
    term = terms.RandomIntercept(["a", "b"])
    draws = repeated_draw(term)
    values = term.predictor(draws, ["z", "b", "z", "y"])(ALL)
    assert_array_equal(values[:, 0], values[:, 2])
    assert_array_equal(values[:, 1], draws[:, 2])
    assert_normal(values[:, 2:], 0, draws[0, 0] ** 2 * np.eye(2))


def test_a_new_groups_slopes_have_the_reported_covariance():
    term = CASES["slopes"].term
    draws = repeated_draw(term)
    sd, (r12, r13, r23) = draws[0, :3], draws[0, 3:6]
    Z = np.array([[1, 0, 0], [1, 2, 0], [1, 1, -1]])
    covariance = Z @ (np.outer(sd, sd) * [[1, r12, r13], [r12, 1, r23], [r13, r23, 1]]) @ Z.T
    assert_normal(term.predictor(draws, [9, 9, 9], Z[:, 1:])(ALL), 0, covariance)


_rng = np.random.default_rng(0)
NEW_ROWS = {
    "intercept": (_rng.integers(0, 40, 60),),
    "slopes": (_rng.integers(0, 40, 60), _rng.normal(size=(60, 2))),
    "rw2": (_rng.integers(-9, 20, 60),),
    "ar1": (_rng.integers(-9, 20, 60),),
    "gp": (_rng.uniform(size=(60, 2)),),
}


@pytest.mark.parametrize("name", NEW_ROWS)
def test_the_seed_and_not_the_chunking_decides(name):
    term = CASES[name].term
    draws = term.draw_prior(5, np.random.default_rng(1))
    whole, again, other = (term.predictor(draws, *NEW_ROWS[name], seed=seed) for seed in (3, 3, 4))
    pieces = [again(slice(start, start + 7)) for start in range(56, -1, -7)]
    assert_allclose(np.hstack(pieces[::-1]), whole(ALL), rtol=1e-13)
    assert not np.allclose(whole(ALL), other(ALL))


def test_data_frames_are_read_by_column_name():
    term = terms.FixedEffects(pd.DataFrame({"a": [1.0, 2], "b": [0.0, 5]}))
    assert term.predictor(np.array([[1.0, 10]]), pd.DataFrame({"b": [2], "a": [3]}))(ALL) == 23


def test_longitudes_and_latitudes_give_chordal_kilometres():
    term = terms.GP([[179.5, 0], [-179.5, 0], [180.5, 0], [10, 90], [-70, 90]], lonlat=True)
    assert term.codes.tolist() == [0, 1, 1, 2, 2]
    assert np.linalg.norm(term.sites[0] - term.sites[1]) == pytest.approx(111.19, abs=0.01)
    with pytest.raises(ValueError, match=r"latitudes.*row 0"):
        terms.GP([[45, 120], [46, 121]], lonlat=True)
    with pytest.raises(ValueError, match="longitude comes first"):
        terms.GP({"lat": [45, 46], "lon": [10, 11]}, lonlat=True)
