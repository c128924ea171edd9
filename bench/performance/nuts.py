"""Effective draws per CPU second of gibbous and of NUTS, on the same posterior.

Each package's module has `sampler(case, table, options)`. That compiles, and returns the call to time, which
takes `seed`, and a function that reads its result as draws by name and a number of divergences. Draws have
the axes chain and draw, and a term's effects have a third.
"""

import os
from importlib import import_module

import numpy as np
from measuring import megabytes, timed

from .cases import CASES
from .store import Job, Record, median_run

JOBS = [
    Job("nuts", name, peer) for name, case in CASES.items() if case.nuts for peer in ("gibbous", *case.nuts)
]
PROBABILITIES = (0.1, 0.5, 0.9)


def evenly_spaced(items: range | list, most: int) -> range | list:
    return items[:: -(len(items) // -most)]


def columns(draws: dict[str, np.ndarray], most_effects: int) -> dict[str, np.ndarray]:
    """Every coefficient and hyperparameter, and some effects of each term."""
    found = {}
    for name, own in sorted(draws.items()):
        if own.ndim == 2:
            found[name] = own
        else:
            found |= {f"{name}[{k}]": own[..., k] for k in evenly_spaced(range(own.shape[2]), most_effects)}
    return found


def judge(draws: dict[str, np.ndarray]) -> Record:
    """The least ESS, and some quantiles with their Monte Carlo standard errors."""
    import arviz  # late, so that it counts in the memory of no package that does not need it

    ess = {
        name: min(arviz.ess(own, method="bulk"), arviz.ess(own, method="tail"))
        for name, own in columns(draws, 100).items()
    }
    worst, compared = min(ess, key=ess.get), evenly_spaced(list(columns(draws, 4).items()), 24)
    quantiles = {
        name: [
            [np.quantile(own, p), float(arviz.mcse(own, method="quantile", prob=p))] for p in PROBABILITIES
        ]
        for name, own in compared
    }
    return {"ess": float(ess[worst]), "worst": worst, "quantiles": quantiles}


def measure(name: str, sampler: str) -> Record:
    package, _, options = sampler.partition(":")
    module, case = import_module(f".with_{package.lower()}", __package__), CASES[name]
    sample, read = module.sampler(case, case.make(), options.split(","))
    once = {"start_up": sum(os.times()[:4]), "version": module.VERSION}

    def run_once(seed: int) -> Record:
        result, seconds = timed(sample, seed=seed)
        once.setdefault("megabytes", megabytes())
        draws, divergences = read(result)
        return {"seconds": seconds, "divergences": divergences} | judge(draws)

    return median_run(run_once, rate, 3 if package == "gibbous" else 1) | once


def rate(record: Record) -> float:
    return record["ess"] / record["seconds"]


def largest_gap(one: Record, other: Record) -> float:
    """Between two runs' quantiles, in Monte Carlo standard errors."""
    a, b = (np.array([run["quantiles"][name] for name in one["quantiles"]]) for run in (one, other))
    return float((np.abs(a - b)[..., 0] / np.hypot(a, b)[..., 1]).max())
