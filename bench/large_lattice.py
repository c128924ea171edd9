"""Time and peak memory of areal fields on a square lattice.   usage: large_lattice.py [SIDE [TYPE ...]]

Each type runs in a process of its own, for a few iterations, with one binomial row in each cell.
"""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import sparse, special

import gibbous

N_ITER = 20


def measure(side: int, kind: str) -> str:
    path = sparse.eye_array(side, k=1) + sparse.eye_array(side, k=-1)
    rng, n = np.random.default_rng(1), side * side
    X = np.column_stack([np.ones(n), rng.normal(size=(n, 2))])
    wave = np.sin(np.linspace(0, 9, side))
    y = rng.binomial(20, special.expit(X @ [-1, 0.3, 0] + np.outer(wave, wave).ravel()))
    spatial = {"type": kind, "adjacency": sparse.kronsum(path, path), "spatial_idx": np.arange(n) + 1}
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    start = time.process_time()
    fit = gibbous.tulpa_gibbs(y, 20, X, None, 0, spatial=spatial, control={"n_iter": N_ITER, "seed": 1})
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"{kind:5} {side} x {side}: {seconds:.1f} CPU s for set-up and {N_ITER} iterations; "
        f"peak of the whole process {peak / 1e6:.0f} MB, of which draws {fit.draws.nbytes / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    for kind in sys.argv[2:] or ["icar", "bym2", "rsr"]:
        with ProcessPoolExecutor(1) as fresh_process:
            print(fresh_process.submit(measure, side, kind).result(), flush=True)
