"""CPU seconds of whole fits under AVX2 and AVX-512, as a Markdown table.   usage: instruction_sets.py

Each fit is one chain of a fixed length on simulated data. A seed gives other draws under each set, and so
warm-up may choose other moves: the table has the median over seeds. The sets take turns, in fresh processes.
"""

import json
import os
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import simulated
from measuring import markdown, timed

import gibbous

SETS = ("avx2", "avx512")
N_ROWS, SIDE, N_SEEDS = 5000, 20, 5


def seconds_of_each_fit(seed: int) -> dict[str, float]:
    rng, data = np.random.default_rng(2), simulated.grouped(N_ROWS, 100)
    data["area"] = np.arange(N_ROWS) % SIDE**2
    data["mixed"] = 4 * (data.x > 0) + rng.normal(size=N_ROWS)
    data["cases"] = rng.poisson(np.exp(0.5 * data.x + np.sin(data.area // SIDE / 3)))
    data["grade"] = np.digitize(data.eta + rng.logistic(size=N_ROWS), [-1, 0, 1])
    data["size"] = rng.gamma(3, np.exp(data.eta) / 3)
    scope = {"W": gibbous.Graph.from_edges(simulated.lattice(SIDE))}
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
    runs = {name: timed(fit) for name, fit in fits.items()}
    return {name: seconds / sweeps for name, (sweeps, seconds) in runs.items()}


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
        table = pd.concat(rounds).groupby(level=0, sort=False).median().eval("ratio = avx2 / avx512")
        print(markdown(["Fit", "AVX2", "AVX-512", "Ratio"], table.map("{:.2f}".format).itertuples()))
