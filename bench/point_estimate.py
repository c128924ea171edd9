"""gibbous.point_estimate against R's salso, on one core and the same draws.

usage: point_estimate.py [RSCRIPT]      conda-forge's r-salso supplies an Rscript that has the package.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import timed

import gibbous

SALSO = """
arguments <- commandArgs(TRUE)
draws <- as.matrix(read.table(arguments[1]))
loss <- if (arguments[2] == "vi") salso::VI() else salso::binder()
set.seed(1)
seconds <- sum(system.time(found <- suppressWarnings(salso::salso(draws, loss, nCores = 1)))[1:2])
cat(seconds, found)
"""


def posterior_draws(n_groups, separation, n_items=2000):
    """1,000 draws of the partition of a Gaussian mixture in four dimensions."""
    rng = np.random.default_rng(n_groups)
    x = separation * rng.normal(size=(n_groups, 4))[rng.integers(n_groups, size=n_items)]
    frame = pd.DataFrame(x + rng.normal(size=x.shape))
    with warnings.catch_warnings(action="ignore", category=gibbous.ConvergenceWarning):
        return gibbous.ppmx(frame, n_iter=1300, warmup=300, n_chains=1, seed=1).labels


def run_salso(rscript, draws, loss):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "draws.txt"
        np.savetxt(path, draws, fmt="%d")
        done = subprocess.run([rscript, "-e", SALSO, path, loss], capture_output=True, text=True, check=True)
    seconds, *labels = done.stdout.split()
    return float(seconds), np.array(labels, int)


def main(rscript="Rscript"):
    print("draws             loss    gibbous s  salso s  ratio  gibbous loss  salso loss")
    for name, shape in {"5 groups": (5, 2), "5 overlapping": (5, 1), "20 groups": (20, 3)}.items():
        draws = posterior_draws(*shape)
        for loss in ("vi", "binder"):
            found, ours = timed(gibbous.point_estimate, draws, loss, n_threads=1)
            theirs, their_labels = run_salso(rscript, draws, loss)
            losses = (
                f"{gibbous.expected_loss(draws, labels, loss):12.7f}" for labels in (found, their_labels)
            )
            print(f"{name:17} {loss:7} {ours:9.2f} {theirs:8.2f} {theirs / ours:6.1f}", *losses, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
