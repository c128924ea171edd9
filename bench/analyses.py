"""CPU seconds of each analysis of a large fit, on one thread.   usage: analyses.py [ROWS]

Each model has two covariates, a factor of 4 levels and 1,000 groups, and its fit has 1,000 draws.
"""

import io
import sys
import warnings

import pandas as pd
import simulated
from measuring import timed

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


if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    data = simulated.grouped(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, 1000)
    run = {"n_iter": 1200, "warmup": 200, "n_chains": 1, "n_threads": 1, "seed": 1}
    seconds = {}
    for family, y in {"binomial": "event", "neg_binomial_2": "count"}.items():
        fit, taken = timed(gibbous.glmm, f"{y} ~ x + z + kind + (1 | g)", data, family, **run)
        seconds[family] = {"the fit": taken} | {name: timed(call, fit)[1] for name, call in CALLS.items()}
    print(pd.DataFrame(seconds).round(1))
    print(f"expected_counts: {timed(gibbous.expected_counts, data, 'event', 'year', 'kind', by='g')[1]:.2f}")
