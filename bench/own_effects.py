"""Times LOO where each row has an effect of its own, beside the fit, in CPU seconds on one thread.

python bench/own_effects.py [NAME ...]
"""

import sys
import warnings

import numpy as np
import pandas as pd
import simulated
from measuring import timed

import gibbous

#: The term, the side of a square lattice with a row for each cell, the typical count, and the draws.
CASES = {
    "icar": ("icar(row, W)", 45, 20, 4000),
    "bym2": ("bym2(row, W)", 45, 20, 4000),
    "bym2-rare": ("bym2(row, W)", 45, 0.5, 4000),
    "bym2-huge": ("bym2(row, W)", 45, 1e6, 4000),
    "gp": ("gp(east, north)", 45, 20, 1000),
    "iid": ("(1 | row)", 317, 20, 1000),
}


def run(name):
    term, side, count, n_draws = CASES[name]
    rng, row = np.random.default_rng(1), np.arange(side**2)
    data = pd.DataFrame({"row": row, "east": row % side, "north": row // side})
    field = 0.5 * simulated.surface(data.east, data.north) + rng.normal(0, 0.3, len(data))
    data["y"] = rng.poisson(count * np.exp(field))
    options = {"n_chains": 1, "n_iter": n_draws + 500, "warmup": 500, "n_threads": 1, "seed": 1}
    scope = {"W": gibbous.Graph.from_edges(simulated.lattice(side))}
    fit, fitting = timed(gibbous.glmm, f"y ~ {term}", data, "poisson", scope=scope, **options)
    loo, seconds = timed(fit.loo)
    print(
        f"{name:10} {len(data):7,} rows, {n_draws:,} draws: fit {fitting:.1f} s, loo {seconds:.1f} s, "
        f"{loo.n_unreliable} unreliable rows",
        flush=True,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or CASES:
        run(name)
