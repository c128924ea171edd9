"""A small problem for the array interface, and a short fit of it."""

import numpy as np

from gibbous import tulpa_gibbs

N = 24
_rng = np.random.default_rng(0)
X = np.column_stack([np.ones(N), _rng.normal(size=N)])
Y, TRIALS, GROUP = _rng.binomial(8, 0.4, N), np.full(N, 8), np.arange(N) % 2 + 1
UNIT, TIME = np.arange(N) % 4 + 1, np.resize([2018, 2019, 2022], N)
PATH = np.eye(5, k=1) + np.eye(5, k=-1)
PATH[3, 4] = PATH[4, 3] = 0  # unit 5 is an island without rows
COORDS = np.array([[1.0, 1], [0, 0], [2, 0.5]])[np.arange(N) % 3]


def fit(**changes):
    arguments = {"y": Y, "n_trials": TRIALS, "X": X, "group": GROUP, "n_groups": 2}
    if changes.get("family", "binomial") != "binomial":
        arguments["n_trials"] = None
    return tulpa_gibbs(**arguments | {"control": {"n_iter": 60, "seed": 1}} | changes)


def areal(kind, **changes):
    return {"type": kind, "adjacency": PATH, "spatial_idx": UNIT} | changes
