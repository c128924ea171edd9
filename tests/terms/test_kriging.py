"""Kriging against dense Gaussian conditioning."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gibbous import _core

CORRELATIONS = {
    "exponential": lambda t: np.exp(-t),
    "matern32": lambda t: (1 + 3**0.5 * t) * np.exp(-(3**0.5) * t),
    "matern52": lambda t: (1 + 5**0.5 * t + 5 * t * t / 3) * np.exp(-(5**0.5) * t),
}
RNG = np.random.default_rng(0)
SITES, POINTS = RNG.random((25, 2)), RNG.random((12, 2))


def correlation(kind, points, length):
    return CORRELATIONS[kind](cdist(points, points) / length) + 1e-8 * np.eye(len(points))


def condition(kind, sites, points, length):
    """The weights on the sites, and the correlation that is left among the points."""
    c, n = correlation(kind, np.r_[sites, points], length), len(sites)
    weights = np.linalg.solve(c[:n, :n], c[:n, n:])
    return weights, c[n:, n:] - c[n:, :n] @ weights


def kriging(draws, kind="exponential", k=15, seed=1, sites=SITES):
    return _core.Kriging(sites, getattr(_core.Covariance, kind), k, draws, seed)


def prior_draws(kind, ranges):
    rng = np.random.default_rng(1)
    fields = [
        np.linalg.cholesky(correlation(kind, SITES, r)) @ rng.standard_normal(len(SITES)) for r in ranges
    ]
    return np.column_stack([np.ones(len(ranges)), ranges, fields])


@pytest.mark.parametrize("kind", CORRELATIONS)
@pytest.mark.parametrize("n_draws", [5, 200])
def test_each_draw_has_its_own_conditional_mean(kind, n_draws):
    draws = prior_draws(kind, np.exp(np.random.default_rng(2).uniform(-5, 4, n_draws)))
    draws[:, 0] = 0
    found = kriging(draws, kind).draw(POINTS)
    for j, near in enumerate(np.argsort(cdist(POINTS, SITES))[:, :15]):
        expected = [
            row[2 + near] @ condition(kind, SITES[near], POINTS[[j]], row[1])[0][:, 0] for row in draws
        ]
        np.testing.assert_allclose(found[:, j], expected, atol=1e-5)


@pytest.mark.parametrize("kind", CORRELATIONS)
def test_each_draw_has_its_own_conditional_sd(kind):
    rng = np.random.default_rng(3)
    hyper = np.column_stack([rng.uniform(0.5, 3, 150), np.exp(rng.uniform(-4, 1, 150))])
    draws = np.column_stack([hyper, np.zeros((150, len(SITES)))])
    noise = kriging(hyper, kind, sites=SITES[:0]).draw(POINTS)  # the same normals, times sigma
    sd = [np.sqrt(np.diag(condition(kind, SITES, POINTS, length)[1])) for length in hyper[:, 1]]
    np.testing.assert_allclose(kriging(draws, kind, 25).draw(POINTS) / noise, sd, atol=1e-5)
    assert abs(np.std(noise / hyper[:, :1]) - 1) < 5 / np.sqrt(2 * noise.size)


@pytest.mark.parametrize("n_sites", [0, 25])
def test_joint_draws_have_the_conditional_covariance(n_sites):
    n, sites, points = 20_000, SITES[:n_sites], POINTS / 4
    row = prior_draws("matern32", [0.3])[0, : 2 + n_sites]
    weights, covariance = condition("matern32", sites, points, 0.3)
    field = kriging(np.tile(row, (n, 1)), "matern32", 40, sites=sites)

    def worst_score(values):
        white = np.linalg.solve(np.linalg.cholesky(covariance), (values - row[2:] @ weights).T)
        return max(abs(white.mean(axis=1)).max(), abs(np.cov(white) - np.eye(12)).max() / 2**0.5) * n**0.5

    assert worst_score(field.with_joint_draws(points).draw(points)) < 4.5
    assert worst_score(field.draw(points)) > 4.5


def test_a_subset_of_joint_points_gives_a_total_its_spread():
    points = np.indices((40, 40)).reshape(2, -1).T / 39
    draws = np.tile(np.r_[1, 0.3, np.zeros(len(SITES))], (4000, 1))
    totals = kriging(draws).with_joint_draws(points, most=400).draw(points).sum(axis=1)
    exact = np.sqrt(condition("exponential", SITES, points, 0.3)[1].sum())
    assert totals.std() == pytest.approx(exact, rel=0.06)


def test_chunks_order_threads_and_repeats_change_nothing():
    draws = prior_draws("exponential", np.linspace(0.1, 2, 50))
    points = np.r_[np.random.default_rng(4).random((100, 2)), SITES[:3], POINTS[:1], POINTS[:1]]
    for field in (kriging(draws), kriging(draws).with_joint_draws(points, most=60)):
        whole = field.draw(points)
        np.testing.assert_array_equal(field.draw(points[::-1], n_threads=3), whole[:, ::-1])
        np.testing.assert_array_equal(field.draw(points[40:47]), whole[:, 40:47])
        np.testing.assert_array_equal(whole[:, 100:103], draws[:, 2:5])
        np.testing.assert_array_equal(whole[:, -1], whole[:, -2])
    assert (kriging(draws, seed=2).draw(POINTS) != kriging(draws).draw(POINTS)).all()


@pytest.mark.parametrize("kind", CORRELATIONS)
def test_points_that_nearly_repeat_a_site(kind):
    draws = prior_draws(kind, np.geomspace(0.01, 10, 100))
    points = np.r_[SITES[:4] + 1e-12, SITES[:4] - 1e-12]
    found = kriging(draws, kind).with_joint_draws(points).draw(points)
    np.testing.assert_allclose(found, np.tile(draws[:, 2:6], 2), atol=1e-3)


def test_bad_draws():
    with pytest.raises(ValueError, match="each of the 25 sites"):
        kriging(np.ones((3, 5)))
    with pytest.raises(ValueError, match="draw 0 has sigma 0 and range 0"):
        kriging(np.zeros((3, 27)))
