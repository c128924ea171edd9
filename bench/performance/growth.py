"""How the time of a sweep and the working memory grow at ten times the size."""

import ctypes
import json
import resource
import signal
import subprocess
import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gibbous

from . import simulated
from .store import Record, Results, in_subprocess, megabytes

MOST_SECONDS = 120  # of CPU time, for one size


def start_counting_memory() -> float:
    """Gives freed memory back and resets the peak, so that what made the input is not counted."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return megabytes("VmRSS")


def mixed_model(make: Callable[[int], simulated.Simulated], size: int, seconds: float) -> Record:
    """Set-up ends with the first sweep. At least three more are timed, for at least `seconds`."""
    model = make(size)
    before, start = start_counting_memory(), time.process_time()
    sampler = model.sampler()
    sampler.step()
    marks = [time.process_time()]
    while len(marks) < 4 or marks[-1] - marks[0] < seconds:
        sampler.step()
        marks.append(time.process_time())
    return {"set_up": marks[0] - start, "sweep": np.diff(marks).mean(), "megabytes": megabytes() - before}


def clustering(size: int, _seconds: float) -> Record:
    rng, n_sweeps = np.random.default_rng(1), 50
    centres = 2 * rng.normal(size=(4, 5))
    labels = rng.permutation(np.arange(size) % 5)
    columns = centres[:, labels] + rng.normal(size=(4, size))
    before, start = start_counting_memory(), time.process_time()
    data = gibbous.Data(labels)
    modules = [gibbous.ContinuosCovariatesModule(data, column, True, B=4.0) for column in columns]
    ready = time.process_time()
    with warnings.catch_warnings(action="ignore", category=gibbous.ConvergenceWarning):
        gibbous.sample_partitions(
            data, modules, n_iter=n_sweeps, warmup=n_sweeps - 1, n_chains=1, n_threads=1, seed=1
        )
    sweep = (time.process_time() - ready) / n_sweeps
    return {"set_up": ready - start, "sweep": sweep, "megabytes": megabytes() - before}


class Axis(NamedTuple):
    description: str
    run: Callable[[int, float], Record]
    size: int  # and ten times that
    limit: int = 12  # the aim, for the ratio of time and of memory


AXES = {
    "rows": Axis("Rows, 100 to a group", partial(mixed_model, simulated.grouped), 100_000),
    "crossed": Axis(
        "Levels of two crossed factors, 20 rows each", partial(mixed_model, simulated.crossed), 5000
    ),
    "times": Axis("Times: RW1, season and AR1", partial(mixed_model, simulated.series), 10_000),
    "more_times": Axis("Times: RW1, season and AR1", partial(mixed_model, simulated.series), 30_000),
    "sites": Axis("NNGP sites", partial(mixed_model, simulated.sites), 10_000),
    "more_sites": Axis("NNGP sites", partial(mixed_model, simulated.sites), 30_000),
    "items": Axis("Clustered items, four covariates", clustering, 10_000),
    "units": Axis("BYM2 units on a lattice", partial(mixed_model, simulated.lattice), 10_000, 35),
}


def within_limit(name: str, size: int) -> Record | None:
    try:
        return in_subprocess("growth", name, size)
    except subprocess.CalledProcessError as error:
        if error.returncode != -signal.SIGXCPU:
            raise
        return None


def measure(results: Results, options: Namespace) -> None:
    for name in options.chosen(AXES):
        if results.wants("growth", name):
            small, large = (within_limit(name, AXES[name].size * k) for k in (1, 10))
            results.add("growth", name, {"small": small, "large": large})


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS + 5))
    axis = AXES[sys.argv[1]]
    axis.run(200, 0)  # so that no import is counted
    print(json.dumps(axis.run(int(sys.argv[2]), 6.0)))
