"""Rounding in a log likelihood grows with the counts, so there is a largest count."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gibbous

GROUP = np.arange(40) % 8


def test_poisson_counts_of_1e12_mix_and_are_exact():
    """Given its total T, a group's log mean has the sd 1 / sqrt(T)."""
    y = np.random.default_rng(0).poisson(1e12 * np.exp(GROUP / 8))
    fit = gibbous.glmm("y ~ (1 | g)", {"y": y, "g": GROUP}, "poisson", n_iter=2000, n_chains=2, seed=1)
    assert fit.summary()["ess_bulk"].min() > 300
    totals = np.bincount(GROUP, y)
    errors = (fit.predict_draws(scale="link")[:, :8] - np.log(totals / 5)) * np.sqrt(totals)
    assert_allclose(errors.mean(axis=0), 0, atol=0.2)
    assert_allclose(errors.std(axis=0), 1, atol=0.15)


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (2e13, {"family": "poisson"}),
        (1e12, {"family": "poisson", "weights": 20}),
        (5, {"trials": [9, 2e13]}),
    ],
)
def test_counts_over_1e13_are_refused(count, options):
    with pytest.raises(ValueError, match="at most 1e13, but row 1 "):
        gibbous.glmm("y ~ 1", {"y": [3, count]}, **options)
