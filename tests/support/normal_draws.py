"""Tests that many draws follow one normal law."""

import numpy as np

N_DRAWS = 20_000
ALL = slice(None)


def repeated_draw(term):
    return np.repeat(term.draw_prior(1, np.random.default_rng(2)), N_DRAWS, axis=0)


def assert_normal(sample, mean, covariance):
    white = np.linalg.solve(np.linalg.cholesky(covariance), (sample - mean).T)
    assert np.abs(white.mean(axis=1)).max() < 4.5 / np.sqrt(N_DRAWS)
    assert np.abs(np.atleast_2d(np.cov(white)) - np.eye(len(white))).max() < 4.5 * np.sqrt(2 / N_DRAWS)
