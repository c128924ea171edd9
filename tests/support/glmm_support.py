"""Small data and short runs for the tests of the formula interface."""

import warnings

import numpy as np
import pandas as pd

import gibbous

PATH = {"a": ["b"], "b": ["a", "c"], "c": ["b", "d"], "d": ["c"], "island": []}


def survey(n=120, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "z": rng.uniform(1, 3, n),
            "kind": rng.choice(["u", "v", "w"], n),
            "g": rng.choice(list("pqrstuvw"), n),
            "area": rng.choice(list(PATH), n),
            "year": rng.choice([2016, 2017, 2018, 2019, 2022], n),
            "east": rng.integers(0, 5, n) * 1.0,
            "north": rng.integers(0, 4, n) * 1.0,
            "n": rng.integers(5, 30, n),
        }
    )
    eta = 0.6 * data["x"] - 0.3 + rng.normal(0, 0.5, 8)[pd.factorize(data["g"])[0]]
    p = 1 / (1 + np.exp(-eta))
    return data.assign(
        y=rng.binomial(1, p), hits=rng.binomial(data["n"], p), count=rng.poisson(data["z"] * np.exp(eta + 1))
    )


def quick(formula, data, family="binomial", **options):
    """A run too short to converge, often on too few rows to decide anything,
    for tests of what is done with the draws."""
    settings = {"n_iter": 120, "n_chains": 2, "n_threads": 1, "seed": 1, "scope": {"W": PATH}} | options
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
        warnings.simplefilter("ignore", gibbous.PriorWarning)
        return gibbous.glmm(formula, data, family, **settings)
