"""Times what surrounds the sampler: import, formula, convergence check, summary, save, predict and LOO.

usage: python bench/overheads.py
"""

import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pandas as pd

import gibbous
from gibbous.sampling.convergence import convergence_problem

AFTER_PANDAS = "import time, numpy, pandas; t = time.process_time(); {}; print(time.process_time() - t)"
COLD = {
    "import gibbous": "import gibbous",
    "and a small fit with a factor": "import gibbous; i = numpy.arange(200); "
    "gibbous.glmm('y ~ x * C(k) + (1 | g)', dict(y=i % 5 < 2, x=i % 7, k=i % 3, g=i // 20), seed=1)",
    "import formulaic": "import formulaic",
}


@contextmanager
def timed(label):
    start, cpu = time.perf_counter(), time.process_time()
    yield
    print(
        f"{label:58} {time.perf_counter() - start:7.3f} s  ({time.process_time() - cpu:.3f} CPU s)",
        flush=True,
    )


def simulate(n_rows, n_groups, rng):
    data = pd.DataFrame({"x": rng.normal(size=n_rows), "kind": rng.choice(list("abc"), n_rows)})
    data = data.assign(g=rng.integers(0, n_groups, n_rows), east=rng.random(n_rows), north=rng.random(n_rows))
    eta = 0.5 * data["x"] + rng.normal(0, 0.7, n_groups)[data["g"]] + np.sin(5 * data["east"])
    return data.assign(y=rng.binomial(1, 1 / (1 + np.exp(-eta))))


def main():
    warnings.simplefilter("ignore")
    for label, program in COLD.items():
        command = [sys.executable, "-W", "ignore", "-c", AFTER_PANDAS.format(program)]
        seconds = min(float(subprocess.check_output(command)) for _ in range(2))
        print(f"{f'{label}, after NumPy and pandas':58} {seconds:7.3f} CPU s")

    rng = np.random.default_rng(1)
    formula, data = "y ~ x * kind + (1 | g)", simulate(10_000, 1000, rng)
    gibbous.glmm(formula, data, n_iter=2)
    with timed("default fit, 10,000 rows and 1,000 groups"):
        fit = gibbous.glmm(formula, data, n_iter=2000, seed=1)
    with mock.patch("gibbous.frontends.glmm.sample"), timed("  of which the formula"):
        gibbous.glmm(formula, data)
    with timed("  of which the convergence check"):
        convergence_problem(fit.draws, fit.n_chains, fit.param_names)
    with timed("summary"):
        fit.summary()
    with tempfile.TemporaryDirectory() as folder:
        with timed(f"save, {fit.draws.nbytes / 1e6:.0f} MB"):
            fit.save(f"{folder}/fit")
        with timed("load"):
            gibbous.load(f"{folder}/fit")
    for method in (fit.predict, fit.waic, fit.loo):
        with timed(f"{method.__name__}, 10,000 rows by 4,000 draws"):
            method()

    cells = simulate(1_000_000, 1000, rng)
    with timed("predict, a million rows by 200 draws"):
        fit.predict(cells, n_draws=200)
    with timed("the same, aggregated by group"):
        fit.predict(cells, by="g", n_draws=200)
    spatial = gibbous.glmm("y ~ x + gp(east, north)", data[:300], n_iter=300, seed=1)
    with timed("kriging, 100,000 cells by 200 draws"):
        spatial.predict(cells[:100_000], n_draws=200)
    with timed("the same, drawn jointly and aggregated by group"):
        spatial.predict(cells[:100_000], by="g", n_draws=200)


if __name__ == "__main__":
    main()
