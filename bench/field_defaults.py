"""Smooths, by= and products at their default priors, against known truths: python bench/field_defaults.py

For each setting it prints the share of rows whose 95% interval holds the true linear predictor, the error's
root mean square over the posterior sd's, and how many fits warned.
"""

import numpy as np
import pandas as pd
from measuring import heard
from simulated import random_map

import gibbous

N_TABLES = 8
W = gibbous.Graph.from_edges(random_map(60, np.random.default_rng(0)))
SPOTS = np.random.default_rng(0).random((60, 2))  # the points that the map joins
SPACE_TIME = "bym2(area, graph=W) + rw1(year) + icar(area, graph=W):rw1(year)"


def scattered(rng):
    x, area = rng.random(480), np.arange(480) // 8
    columns = {"x": x, "w": rng.random(480), "dose": np.exp(8 * x**2), "income": rng.normal(0, 2e4, 480)}
    columns |= {"east": SPOTS[area, 0], "north": SPOTS[area, 1], "g": rng.choice(list("abcd"), 480)}
    return pd.DataFrame(columns | {"area": area, "year": np.arange(480) % 8})


#: The terms, the family, and the true linear predictor. None is a draw from the model's own prior.
SETTINGS = {
    "a straight line": ("s(x)", "binomial", lambda d: 2 * d.x - 1),
    "three waves": ("s(x)", "poisson", lambda d: 1 + np.sin(19 * d.x)),
    "a narrow peak": ("s(x)", "poisson", lambda d: 2 * np.exp(-(((d.x - 0.4) / 0.06) ** 2))),
    "a logarithm of a skewed dose": ("s(dose)", "gaussian", lambda d: np.log(d.dose) / 4),
    "a cycle": ("s(x, cyclic=(0, 1))", "binomial", lambda d: np.cos(2 * np.pi * d.x)),
    "a curve for each level": ("g + s(x, by=g)", "poisson", lambda d: 1 + np.sin(5 * d.x + (d.g > "b"))),
    "a surface": (
        "s(x, k=8) + s(w, k=8) + s(x, k=8):s(w, k=8)",
        "gaussian",
        lambda d: 2 * np.sin(5 * d.x * d.w),
    ),
    "a coefficient that varies, in large units": (
        "income + icar(area, graph=W, by=income)",
        "poisson",
        lambda d: 2 + d.income / 2e4 * np.sin(4 * d.east) / 2,
    ),
    "a map that does not change": (SPACE_TIME, "poisson", lambda d: 2 + np.sin(4 * d.east) + d.year / 20),
    "a hot spot that moves": (
        SPACE_TIME,
        "poisson",
        lambda d: 2 + 1.5 * np.exp(-10 * ((d.east - d.year / 7) ** 2 + (d.north - 0.5) ** 2)),
    ),
}


def score(terms, family, truth, seed):
    rng = np.random.default_rng(seed)
    data = scattered(rng)
    eta = np.asarray(truth(data))
    data["y"] = {
        "binomial": lambda: rng.binomial(1, 1 / (1 + np.exp(-eta))),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "gaussian": lambda: rng.normal(eta, 0.5),
    }[family]()
    options = {"scope": {"W": W}, "n_iter": 600, "n_chains": 1, "seed": seed}
    fit, warned = heard(gibbous.PriorWarning, gibbous.glmm, f"y ~ {terms}", data, family, **options)
    found = fit.predict(scale="link")
    held = ((found["lower"] < eta) & (eta < found["upper"])).mean()
    return held, ((found["mean"] - eta) ** 2).mean(), (found["sd"] ** 2).mean(), bool(warned)


if __name__ == "__main__":
    for title, setting in SETTINGS.items():
        held, error, variance, warned = np.sum([score(*setting, seed) for seed in range(N_TABLES)], axis=0)
        print(f"{title:42} {held / N_TABLES:4.0%} {np.sqrt(error / variance):5.2f} {warned:2.0f}", flush=True)
