"""One sampler on one case, as the whole life of a process: saves the draws and prints what they cost."""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .problems import CASES
from .store import cpu_seconds, megabytes


class Stopwatch:
    """CPU seconds from the first mark to the last, and those of the process before the first."""

    def __init__(self) -> None:
        self.start_up: float | None = None
        self.first = self.seconds = 0.0
        self.divergences = 0

    def mark(self, *_: Any, **__: Any) -> None:
        if self.start_up is None:
            self.start_up, self.first = cpu_seconds(), time.process_time()
        self.seconds = time.process_time() - self.first

    __enter__ = __exit__ = mark


def as_columns(variables: list[Any]) -> np.ndarray:
    """Arrays whose first axes are chain and draw, as one of shape (chain, draw, column)."""
    arrays = [np.atleast_3d(np.asarray(variable)) for variable in variables]
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=2)


def main(name: str, sampler: str, seed: str, data: str, acceptance: str, destination: str) -> None:
    sys.path.append(acceptance)
    package, _, options = sampler.partition(":")
    module = importlib.import_module(f".with_{package.lower()}", __package__)
    case, watch = CASES[name], Stopwatch()
    problem = case.make(Path(data))
    draws = module.sample(problem, options.split(","), case.chains, int(seed), watch)
    costs = {"seconds": watch.seconds, "start_up": watch.start_up, "megabytes": megabytes()}
    np.savez(destination, draws=draws, is_effect=problem.effect_columns())
    print(json.dumps(costs | {"divergences": watch.divergences, "version": module.VERSION}))


if __name__ == "__main__":
    main(*sys.argv[1:])
