"""Elapsed time of a whole fit on one thread and on two. It needs two idle cores."""

import time

import numpy as np
import simulated

import gibbous

from .store import Job, Record

#: The rows, and the control.
RUNS = {
    "Four chains at the defaults, 30,000 rows": (30_000, {}),
    "One chain of 200 iterations, 1,000,000 rows": (10**6, {"n_chains": 1, "n_iter": 200}),
}
JOBS = [Job("threads", name) for name in RUNS]


def measure(name: str, _sampler: str) -> Record:
    n_rows, control = RUNS[name]
    table, seconds, draws = simulated.grouped(n_rows, n_rows // 100), [], []
    for n_threads in (1, 2):
        start = time.perf_counter()
        draws.append(
            gibbous.glmm("event ~ x + z + (1 | g)", table, n_threads=n_threads, seed=1, **control).draws
        )
        seconds.append(time.perf_counter() - start)
    return {"elapsed": seconds, "same_draws": np.array_equal(*draws)}
