"""Pólya-Gamma variates against closed forms. tests/cpp checks the envelopes and the gamma table."""

import numpy as np
import pytest

from gibbous import random_polyagamma

N = 200_000
LIMIT = 5  # standard errors


def mean(b, z):
    return b * (0.25 if z == 0 else np.tanh(z / 2) / (2 * z))


def variance(b, z):
    return b * np.sum((2 * np.pi**2 * (np.arange(5000) + 0.5) ** 2 + z * z / 2) ** -2.0)


def log_laplace(b, z, t):
    """log E exp(-t w)."""
    half, root = abs(z) / 2, np.sqrt(z * z / 4 + t / 2)
    return b * (-t / 2 / (half + root) + np.log1p(np.exp(-2 * half)) - np.log1p(np.exp(-2 * root)))


def worst_score(draws, b, z):
    """The largest error, in standard errors, of the mean and of the Laplace transform across scales."""
    sd = np.sqrt(variance(b, z))
    scores = [(draws.mean() - mean(b, z)) / sd]
    for t in np.array([0.1, 0.5, 1, 2, 6, 30]) / sd:
        first, second = log_laplace(b, z, t), log_laplace(b, z, 2 * t)
        if second - 2 * first < 5:  # otherwise a few draws make up the average
            scores.append((np.exp(-t * draws - first).mean() - 1) / np.sqrt(np.expm1(second - 2 * first)))
    return np.abs(scores).max() * np.sqrt(len(draws))


@pytest.mark.parametrize("b", [1e-3, 0.4, 1 - 1e-12, 1, 2, 2.7, 3, 10 - 1e-12, 10, 37.5, 1e4, 1e9])
def test_each_side_of_each_border(b):
    for seed, z in enumerate([0, 1, -2.39, 2.4, np.pi / 2, 7, 47.9, -48.1, 300]):
        assert worst_score(random_polyagamma(b, z, N, seed=seed), b, z) < LIMIT, z


@pytest.mark.parametrize(("b", "z"), [(1, 0), (2.7, 0), (0.3, 3), (10, 1)])
def test_long_runs_show_no_small_bias(b, z):
    assert worst_score(random_polyagamma(b, z, 15 * N, seed=1), b, z) < LIMIT


def test_mixed_shapes_keep_their_places_and_are_independent():
    cells = [(1, 0.5), (0, 1), (2, 4), (5.5, 0), (80, 2), (1, 9), (0.2, 1)]
    order = np.random.default_rng(0).permutation(np.arange(len(cells) * 50_001) % len(cells))
    b, z = np.array(cells)[order].T
    draws = random_polyagamma(b, z, seed=2)
    assert (draws[b == 0] == 0).all()
    for k, cell in enumerate(cells):
        if cell[0] > 0:
            assert worst_score(draws[order == k], *cell) < LIMIT, cell
            draws[order == k] = (draws[order == k] - mean(*cell)) / np.sqrt(variance(*cell))
    for lag in (1, 2, 4, 8, 16, 512):
        assert abs(np.corrcoef(draws[lag:], draws[:-lag])[0, 1]) * np.sqrt(len(draws)) < LIMIT


def test_short_calls_are_right():
    cells = [(1, 0), (2, 1), (3.5, 2), (12, 3), (1, 5)]
    b, z = np.array(cells).T
    draws = np.array([random_polyagamma(b, z, seed=seed) for seed in range(4000)])
    assert max(worst_score(draws[:, k], *cell) for k, cell in enumerate(cells)) < LIMIT


def test_the_check_rejects_common_shortcuts():
    rng = np.random.default_rng(0)
    scales = 1 / (2 * np.pi**2 * (np.arange(20) + 0.5) ** 2)
    assert worst_score(rng.standard_gamma(2.7, (N, 20)) @ scales, 2.7, 0) > LIMIT  # a truncated series
    assert worst_score(rng.normal(mean(30, 1), np.sqrt(variance(30, 1)), N), 30, 1) > LIMIT


@pytest.mark.parametrize(("b", "z"), [(1e4, 1e14), (1, 1e49), (3, 1e60), (1, -1e300), (1e49, 0), (1e300, 1)])
def test_huge_arguments_give_the_mean(b, z):
    np.testing.assert_allclose(random_polyagamma(b, z, 100, seed=0), mean(b, z), rtol=1e-7)


@pytest.mark.parametrize("z", [1e8, 1e49, 1e70])
def test_a_tiny_shape_at_a_huge_tilt_keeps_its_spread(z):
    scaled = random_polyagamma(5 / z, z, N // 4, seed=0) * (z / 100) ** 2
    assert worst_score(scaled, 0.05, 100) < LIMIT


def test_all_finite_arguments_give_finite_draws():
    sizes = np.array([0, 5e-324, 1e-200, 1e-9, 1, 2, 9, 10, 1e15, 1e50, 1e51, 1e160, np.finfo(float).max])
    draws = random_polyagamma(sizes[:, None], np.r_[sizes, -sizes], (200, 13, 26), seed=0)
    assert np.isfinite(draws).all()
    assert (draws >= 0).all()
    assert (draws[:, 0] == 0).all()


def test_shapes_and_seeds():
    assert isinstance(random_polyagamma(1, 0), float)
    assert random_polyagamma([[1], [2]], [0, 1, 2]).shape == (2, 3)
    assert random_polyagamma([1], 0, (4, 0)).shape == (4, 0)
    assert random_polyagamma([], 0).shape == (0,)
    assert random_polyagamma(1, 0, ()).shape == ()
    z = np.linspace(-3, 3, 20)
    first = random_polyagamma(2.5, z[::2], seed=5)
    np.testing.assert_array_equal(first, random_polyagamma(np.full(10, 2.5), list(z[::2]), seed=5))
    assert (first != random_polyagamma(2.5, z[::2], seed=6)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, -1], 0), "b must not be negative, but row 1"),
        ((np.nan, 0), "b must be finite"),
        ((1, [0, np.inf]), "z must be finite"),
        (([1, 2], [0, 1, 2]), "broadcast together"),
        (([1, 2], 0, 3), "do not broadcast to size"),
        ((1, 0, -1), "size must be"),
        ((1, 0, (2**40, 2**40)), "more than"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        random_polyagamma(*arguments)
