"""The settings of a run, whether they came as `control={...}` or as keywords."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from gibbous import _core
from gibbous.checks import as_flag, as_integer, one_of
from gibbous.sampling.threads import ALLOWED_THREADS
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

MOST_ITERATIONS = 10**12
MOST_CHAINS = 10_000
MOST_THREADS = 1024
DEFAULT_ESS = 1000
MOST_ESS = 10**9


def resolve_seed(seed: object) -> int:
    """A 64-bit seed from an int, a NumPy Generator, or (for None) NumPy's global generator."""
    if seed is None:
        return int(np.random.randint(2**63, dtype=np.int64))  # noqa: NPY002
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise TypeError(f"seed must be an int, a numpy.random.Generator or None, not {seed!r}")
    if seed < 0:
        raise ValueError(f"seed must not be negative, but is {seed}")
    value = int(seed)
    return value if value < 2**64 else int(np.random.SeedSequence(value).generate_state(1, np.uint64)[0])


def resolve_threads(n_threads: object = None) -> int:
    """The given number of threads, or for None the cores that this process may use and has the quota for."""
    if n_threads is not None:
        return as_integer(n_threads, "n_threads", 1, MOST_THREADS)
    if allowed := ALLOWED_THREADS.get():
        return allowed
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min(cores, _core.cpu_quota(), MOST_THREADS))


def _first_draws(ess: int, n_chains: int) -> int:
    """Each chain's, before the first check: enough to judge by, and for a quick chain to pass."""
    return max(math.ceil(1.5 * ess / n_chains), min(150, 600 // n_chains), 50)


@record("control", "n_iter warmup thin seed n_chains n_threads verbose ess settles", unsaved="executor")
@dataclass(frozen=True)
class Control(Plain):
    """Validated settings. Build one with `Control.parse`."""

    n_iter: int
    warmup: int
    thin: int
    seed: int
    n_chains: int
    n_threads: int
    verbose: bool | None  # None: a bar once an interactive run passes a second
    executor: Executor | None
    ess: int | None = None  # with this, n_iter is the length of the first round until the run has ended
    settles: bool = False  # whether warm-up ends when its tuning has settled

    @classmethod
    def parse(cls, settings: Mapping[str, Any] | None, **defaults: Any) -> Control:
        """Checks the user's settings, where None means unset. `defaults` are an entry point's own."""
        if not isinstance(settings, Mapping | None):
            raise TypeError(f"control must be a dict such as {{'n_iter': 2000}}, not {settings!r}")
        for key in settings or {}:
            one_of(key, "control setting", [field.name for field in fields(cls) if field.name != "settles"])
        given = {key: value for key, value in (settings or {}).items() if value is not None}
        if "ess" in given and "n_iter" in given:
            raise ValueError(
                "give n_iter for a run of a set length, or ess for one that ends when ready, not both"
            )
        given = defaults | given
        thin = as_integer(given.get("thin", 1), "thin", 1, MOST_ITERATIONS)
        n_chains = as_integer(given.get("n_chains", 4), "n_chains", 1, MOST_CHAINS)
        warmup = as_integer(given.get("warmup", 0), "warmup", 0, MOST_ITERATIONS)
        ess = None
        if "n_iter" in given and "ess" not in given:
            n_iter = as_integer(given["n_iter"], "n_iter", 1, MOST_ITERATIONS)
            warmup = warmup if "warmup" in given else min(1000, n_iter // 2)
            if warmup >= n_iter:
                raise ValueError(
                    f"warmup ({warmup}) must be less than n_iter ({n_iter}), which counts it too"
                )
        else:
            ess = as_integer(given.get("ess", DEFAULT_ESS), "ess", 1, MOST_ESS)
            n_iter = warmup + thin * _first_draws(ess, n_chains)
        executor = given.get("executor")
        if not isinstance(executor, Executor | None):
            raise TypeError(
                "executor must be a concurrent.futures.Executor (for Dask, client.get_executor()), "
                f"not {type(executor).__name__}"
            )
        verbose = given.get("verbose")
        return cls(
            n_iter=n_iter,
            warmup=warmup,
            thin=thin,
            n_chains=n_chains,
            ess=ess,
            settles=ess is not None and "warmup" not in given,
            n_threads=resolve_threads(given.get("n_threads")),
            verbose=None if verbose is None else as_flag(verbose, "verbose"),
            executor=executor,
            seed=resolve_seed(given.get("seed")),
        )

    @property
    def n_saved(self) -> int:
        """Draws that each chain keeps."""
        return -((self.warmup - self.n_iter) // self.thin)

    def after(self, warmup: int) -> Control:
        """As many draws, after another length of warm-up."""
        return replace(self, warmup=warmup, n_iter=self.n_iter - self.warmup + warmup)

    def describe_shortfall(self, n_draws: int) -> list[str]:
        """A line for the printout if a fit has fewer draws than these settings give."""
        planned = self.n_chains * self.n_saved
        return [f"Cut short by Ctrl-C: {n_draws:,} of the {planned:,} draws asked for"] * (n_draws < planned)

    def for_keeping(self) -> Control:
        """These settings as a fit keeps them: an executor can be neither pickled nor saved."""
        return replace(self, executor=None)

    def to_core(self, first_chain: int = 0) -> _core.Control:
        core = _core.Control()
        core.n_iter, core.warmup, core.thin, core.seed = self.n_iter, self.warmup, self.thin, self.seed
        core.n_chains, core.n_threads, core.first_chain = self.n_chains, self.n_threads, first_chain
        return core
