"""CPU seconds of whole fits under AVX2 and AVX-512, as a Markdown table.   usage: instruction_sets.py

Each fit is one chain of a fixed length on simulated data. A seed gives other draws under each set, and so
warm-up may choose other moves: the table has the median over seeds. The sets take turns, in fresh processes.
"""

import json
import os
import subprocess
import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy import sparse, special

import gibbous

SETS = ("avx2", "avx512")
N_ROWS, SIDE, N_SEEDS = 5000, 20, 5


def seconds_of_each_fit(seed: int) -> dict[str, float]:
    rng = np.random.default_rng(1)
    x, g, area = rng.normal(size=N_ROWS), rng.integers(100, size=N_ROWS), np.arange(N_ROWS) % SIDE**2
    eta = 0.5 * x + rng.normal(0, 0.5, 100)[g]
    data = pd.DataFrame({"x": x, "g": g, "area": area, "mixed": 4 * (x > 0) + rng.normal(size=N_ROWS)})
    data["event"] = rng.binomial(1, special.expit(eta))
    data["count"] = rng.negative_binomial(3, 3 / (3 + np.exp(eta)))
    data["cases"] = rng.poisson(np.exp(0.5 * x + np.sin(area // SIDE / 3)))
    data["grade"] = np.digitize(eta + rng.logistic(size=N_ROWS), [-1, 0, 1])
    data["size"] = rng.gamma(3, np.exp(eta) / 3)
    path = sparse.eye_array(SIDE, k=1) + sparse.eye_array(SIDE, k=-1)
    scope = {"W": gibbous.Graph(sparse.kronsum(path, path))}
    control = {"n_iter": 1500, "warmup": 300, "n_chains": 1, "n_threads": 1, "seed": seed}

    def mixed_model(formula: str, family: str) -> int:
        """Returns the sweeps in an iteration, which warm-up may set differently under each set."""
        return gibbous.glmm(formula, data, family, scope=scope, **control).warmup_report()["sweeps"].max()

    def clusters() -> int:
        gibbous.ppmx(data[:300], "mixed", ["x"], "gaussian", **control)
        return 1

    fits = {
        "binary, 100 groups": lambda: mixed_model("event ~ x + (1 | g)", "binomial"),
        "negative binomial, 100 groups": lambda: mixed_model("count ~ x + (1 | g)", "neg_binomial_2"),
        "ordinal, 100 groups": lambda: mixed_model("grade ~ x + (1 | g)", "ordinal"),
        "gamma, 100 groups": lambda: mixed_model("size ~ x + (1 | g)", "gamma"),
        "Poisson, BYM2 on 400 areas": lambda: mixed_model("cases ~ x + bym2(area, graph=W)", "poisson"),
        "`ppmx`, 300 of the rows": clusters,
    }
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    seconds = {}
    for name, fit in fits.items():
        start = time.process_time()
        sweeps = fit()
        seconds[name] = (time.process_time() - start) / sweeps
    return seconds


def run_under(name: str, seed: int) -> pd.Series:
    environment = os.environ | {"GIBBOUS_SIMD": name}
    printed = subprocess.check_output([sys.executable, __file__, name, str(seed)], env=environment)
    return pd.Series(json.loads(printed))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        if gibbous._core.instruction_set != sys.argv[1]:
            sys.exit(f"this processor has no {sys.argv[1]}")
        print(json.dumps(seconds_of_each_fit(int(sys.argv[2]))))
    else:
        rounds = [pd.DataFrame({name: run_under(name, seed) for name in SETS}) for seed in range(N_SEEDS)]
        print("| Fit | AVX2 | AVX-512 | Ratio |\n|---|---|---|---|")
        for fit, (narrow, wide) in pd.concat(rounds).groupby(level=0, sort=False).median().iterrows():
            print(f"| {fit} | {narrow:.2f} | {wide:.2f} | {narrow / wide:.2f} |")
