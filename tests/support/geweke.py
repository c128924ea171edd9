"""Geweke's (2004) test: alternating a sampler's step with a fresh response must leave the prior invariant.

GIBBOUS_TEST_EFFORT=20 makes the chains twenty times as long.
"""

import os

import numpy as np
import pytest

EFFORT = int(os.environ.get("GIBBOUS_TEST_EFFORT", "1"))
N_STEPS, N_PRIOR_DRAWS, FEWEST_EFFECTIVE = 4000 * EFFORT, 6000 * EFFORT, 100 * EFFORT
N_BATCHES, LARGEST_Z = 50, 5.5
# Huge counts and their effects hold each other in place for longer than any batch, which would make the
# standard errors too small. A step with no response also leaves the prior invariant, and frees them.
UNSTICK_EVERY = 40


def bounded_statistics(values, of_prior, misfit):
    """Bounded functions of each column of `values`, and of pairs of them, scaled by its prior draws; and the
    mean of `misfit`, which ties them to the response."""
    values = np.tanh((values - np.median(of_prior, axis=0)) / (of_prior.std(axis=0) + 1e-4))
    energy = np.mean(values**2, axis=1, keepdims=True)
    misfit = np.tanh(misfit).mean(axis=1, keepdims=True)
    return np.hstack([values, values**2, values * (energy - 0.4), energy, misfit])


def largest_departure(run, expected):
    """In standard errors. `run(n)` gives the statistics of n more steps, and `expected` the prior's."""
    run(100)
    seen = run(N_STEPS)
    for _ in range(5):  # a test needs power, so the chain doubles until every statistic is precise enough
        variance = seen.reshape(N_BATCHES, -1, seen.shape[1]).mean(axis=1).var(axis=0, ddof=1) / N_BATCHES
        if (variance <= expected.var(axis=0) / FEWEST_EFFECTIVE + 1e-12).all():
            error = np.sqrt(variance + expected.var(axis=0) / len(expected) + 1e-12)
            return np.max(np.abs(seen.mean(axis=0) - expected.mean(axis=0)) / error)
        seen = np.vstack([seen, run(len(seen))])
    pytest.fail("the chain mixes too slowly to be tested")
