"""How the time of a sweep and the working memory grow at ten times the size."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simulated
from measuring import megabytes, timed
from scipy.special import expit

import gibbous
from gibbous import terms

from .store import Job, Record

Model = tuple[np.ndarray, int, Callable[[], list]]  # each row's effect, its trials, and a maker of the terms


def groups(n_rows: int, n_groups: int, n_factors: int, rng: np.random.Generator) -> Model:
    factors = [rng.permutation(n_rows) % n_groups for _ in range(n_factors)]
    effects = sum(rng.normal(0, 0.7, n_groups)[g] for g in factors)
    return effects, 1, lambda: [terms.RandomIntercept(g, name=f"g{k}") for k, g in enumerate(factors)]


def series(n_times: int, rng: np.random.Generator) -> Model:
    time = np.arange(n_times)
    effects = np.sin(time / 300) + 0.3 * np.sin(time * np.pi / 6) + rng.normal(0, 0.2, n_times)
    return effects, 20, lambda: [terms.RW1(time), terms.Seasonal(time, 12), terms.AR1(time)]


def sites(n_sites: int, rng: np.random.Generator) -> Model:
    points = np.sqrt(n_sites) * rng.random((n_sites, 2))
    return 2 * simulated.surface(*points.T), 5, lambda: [terms.GP(points)]


def areas(n_areas: int, _rng: np.random.Generator) -> Model:
    side = round(np.sqrt(n_areas))
    area, edges = np.arange(side**2), simulated.lattice(side)
    effects = 2 * simulated.surface(*np.divmod(area, side))
    return effects, 20, lambda: [terms.BYM2(area, gibbous.Graph.from_edges(edges))]


def start_counting_memory() -> float:
    """Gives freed memory back and resets the peak, so that what made the input is not counted."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return megabytes("VmRSS")


def mixed_model(make: Callable[[int, np.random.Generator], Model], size: int) -> Record:
    """Set-up ends with the first sweep. Then sweeps are timed for a second, and at least five of them."""
    rng = np.random.default_rng(1)
    effects, trials, make_terms = make(size, rng)
    X = np.column_stack([np.ones(len(effects)), rng.normal(size=(len(effects), 3))])
    y, trials = rng.binomial(trials, expit(X @ [-0.5, 0.5, -0.3, 0.1] + effects)), np.full(len(X), trials)
    before = start_counting_memory()
    sampler, set_up = timed(
        lambda: gibbous.PolyaGammaGibbs("binomial", X, make_terms(), y=y, trials=trials, seed=1)
    )
    set_up, sweeps = set_up + timed(sampler.step)[1], []
    while len(sweeps) < 5 or sum(sweeps) < 1:
        sweeps.append(timed(sampler.step)[1])
    return {"set_up": set_up, "sweep": np.mean(sweeps), "megabytes": megabytes() - before}


def clustering(size: int) -> Record:
    rng, n_sweeps = np.random.default_rng(1), 50
    labels = rng.permutation(size) % 5
    columns = 2 * rng.normal(size=(4, 5))[:, labels] + rng.normal(size=(4, size))
    before, data = start_counting_memory(), gibbous.Data(labels)
    modules, set_up = timed(
        lambda: [gibbous.ContinuosCovariatesModule(data, x, True, B=4.0) for x in columns]
    )
    control = {"n_iter": n_sweeps, "warmup": n_sweeps - 1, "n_chains": 1, "n_threads": 1, "seed": 1}
    _, seconds = timed(gibbous.sample_partitions, data, modules, **control)
    return {"set_up": set_up, "sweep": seconds / n_sweeps, "megabytes": megabytes() - before}


class Axis(NamedTuple):
    description: str
    run: Callable[[int], Record]
    size: int  # and ten times that


AXES = {
    "rows": Axis(
        "Rows, 100 to a group", partial(mixed_model, lambda n, rng: groups(n, n // 100, 1, rng)), 100_000
    ),
    "crossed": Axis(
        "Levels of two crossed factors, 20 rows each",
        partial(mixed_model, lambda n, rng: groups(20 * n, n, 2, rng)),
        5000,
    ),
    "times": Axis("Times: RW1, season and AR1", partial(mixed_model, series), 10_000),
    "sites": Axis("Sites of a GP", partial(mixed_model, sites), 10_000),
    "areas": Axis("Areas of BYM2, on a lattice", partial(mixed_model, areas), 10_000),
    "items": Axis("Clustered items, four covariates", clustering, 10_000),
}
JOBS = [Job("growth", name) for name in AXES]


def measure(name: str, _sampler: str) -> Record:
    """A tiny run comes first, so that no import is counted."""
    _, run, size = AXES[name]
    _, small, large = map(run, (200, size, 10 * size))
    return {"small": small, "large": large}
