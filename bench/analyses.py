"""CPU seconds of each analysis of a large fit, on one thread.   usage: analyses.py [ROWS]

Each model has two covariates, a factor of 4 levels and 1,000 groups, and its fit has 1,000 draws.
"""

import io
import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit

import gibbous

CALLS = {
    'curve("x"), 40 values': lambda fit: fit.curve("x"),
    'contrast("kind", "a", "b", by="g")': lambda fit: fit.contrast("kind", "a", "b", by="g"),
    "residuals()": lambda fit: fit.residuals(),
    'residuals("pearson")': lambda fit: fit.residuals("pearson"),
    "check(coords=..., time=...)": lambda fit: fit.check(coords=["east", "north"], time="year"),
    "plot_predictive_check()": lambda fit: fit.plot_predictive_check().figure.savefig(io.BytesIO()),
    "variance_shares()": lambda fit: fit.variance_shares(),
    "r2()": lambda fit: fit.r2(),
    "sensitivity()": lambda fit: fit.sensitivity(),
    "kfold(2)": lambda fit: fit.kfold(2),
}


def simulate(n_rows, rng):
    g = rng.integers(0, 1000, n_rows)
    data = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["x", "z"])
    data[["effect", "east", "north"]] = rng.normal(size=(1000, 3))[g]
    data = data.assign(g=g, kind=rng.choice(list("abcd"), n_rows), year=rng.integers(2000, 2020, n_rows))
    eta = 0.4 * data["x"] + 0.5 * data["effect"]
    return data.assign(
        binomial=rng.binomial(1, expit(eta)),
        neg_binomial_2=rng.poisson(np.exp(eta) * rng.gamma(3, size=n_rows)),
    )


def timed(call, *arguments, **options):
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    data = simulate(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, np.random.default_rng(1))
    run = {"n_iter": 1200, "warmup": 200, "n_chains": 1, "n_threads": 1, "seed": 1}
    seconds = {}
    for family in ("binomial", "neg_binomial_2"):
        fit, taken = timed(gibbous.glmm, f"{family} ~ x + z + kind + (1 | g)", data, family, **run)
        seconds[family] = {"the fit": taken} | {name: timed(call, fit)[1] for name, call in CALLS.items()}
    print(pd.DataFrame(seconds).round(1))
    print(
        f"expected_counts: {timed(gibbous.expected_counts, data, 'binomial', 'year', 'kind', by='g')[1]:.2f}"
    )
