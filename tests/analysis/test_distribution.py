"""Every family's moments and distribution function agree with its own simulation."""

import numpy as np
import pandas as pd
import pytest

from gibbous.families import FAMILIES, Likelihood, Observations
from gibbous.families.distribution import Distribution

N = 40_000
CASES = [(name, {}) for name in FAMILIES] + [
    ("beta_binomial", {"zero_inflation": True, "dispersion": True}),
    ("binomial", {"hurdle": True}),
    ("neg_binomial_2", {"hurdle": True}),
    ("lognormal", {"hurdle": True, "dispersion": True}),
    ("gamma", {"hurdle": True}),
]


@pytest.mark.parametrize(("name", "wrappers"), CASES, ids=str)
def test_moments_and_ends_match_simulation(name, wrappers):
    family = FAMILIES[name]
    categories = pd.Index([1, 2, 5]) if family.support == "categories" else None
    likelihood = Likelihood.of(name, categories=categories, **wrappers)
    rows = Observations(
        np.zeros(N),
        np.full(N, 6.0) if family.has_trials else None,
        units=np.arange(N) if family.has_units else None,
    )
    eta = [np.full((1, N), value) for value in (0.7, -0.8, -0.3)[: len(likelihood.parts)]]
    parameters = np.array([[0.5, 1.5][: len(likelihood.priors)]])
    law = Distribution(likelihood, rows, eta, parameters)
    drawn = law.simulate(np.random.default_rng(1))
    y, (mean, variance) = likelihood.as_reported(drawn[0]), (own[0, 0] for own in law.moments())
    assert abs(y.mean() - mean) < 4.5 * y.std() / N**0.5
    assert abs(y.var() - variance) < 4.5 * ((y - mean) ** 2).std() / N**0.5
    below, at_most = law.ends(drawn)
    ordered = np.sort(drawn[0])
    np.testing.assert_allclose(below[0], np.searchsorted(ordered, drawn[0]) / N, atol=0.012)
    np.testing.assert_allclose(at_most[0], np.searchsorted(ordered, drawn[0], "right") / N, atol=0.012)
