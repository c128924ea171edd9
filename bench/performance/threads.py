"""Elapsed time of a whole run on one thread and on two. It needs two idle cores."""

import time
import warnings
from argparse import Namespace
from typing import NamedTuple

import gibbous

from . import simulated
from .store import Results


class Run(NamedTuple):
    description: str
    n_rows: int
    control: dict[str, int]
    aim: float


RUNS = {
    "four_chains": Run("Four default chains, 10,000 rows", 10_000, {"n_chains": 4, "n_iter": 2000}, 1.8),
    "one_chain": Run(
        "One chain of 200 iterations, 1,000,000 rows", 10**6, {"n_chains": 1, "n_iter": 200}, 1.6
    ),
}


def measure(results: Results, options: Namespace) -> None:
    for name in options.chosen(RUNS):
        if not results.wants("threads", name):
            continue
        _, n_rows, control, _ = RUNS[name]
        sampler, record, draws = simulated.grouped(n_rows).sampler(), {}, []
        for label, n_threads in (("one", 1), ("two", 2)):
            start, cpu = time.perf_counter(), time.process_time()
            with warnings.catch_warnings(action="ignore", category=gibbous.ConvergenceWarning):
                draws.append(sampler.run(n_threads=n_threads, **control).draws)
            record[label] = {"elapsed": time.perf_counter() - start, "cpu": time.process_time() - cpu}
        results.add("threads", name, record | {"same_draws": bool((draws[0] == draws[1]).all())})
