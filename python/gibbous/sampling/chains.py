"""Runs any sampler's chains from Python: progress, Ctrl-C and executors. Also the layout of their draws."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gibbous import _core
from gibbous.checks import Floats, Ints, as_integer, one_of
from gibbous.sampling.control import MOST_ITERATIONS, Control, resolve_seed
from gibbous.saving.plain import Plain

Part = TypeVar("Part")
Result = TypeVar("Result")
Scalar = TypeVar("Scalar", bound=np.generic)

Progress: TypeAlias = Callable[[int, int], None]
Job: TypeAlias = Callable[[_core.Control, Progress | None], tuple[Part, BaseException | None]]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during sampling. `fit` holds the draws so far, or is None if no chain had left warm-up."""

    def __init__(self, fit: Any = None) -> None:
        super().__init__(
            "stopped before any draw was kept"
            if fit is None
            else "the draws so far are this exception's `fit` (at a prompt: sys.last_value.fit)"
        )
        self.fit = fit


def run_chains(
    job: Job[Part], control: Control, assemble: Callable[[list[Part]], Result | None], first_chain: int = 0
) -> Result:
    """Runs `job` and returns `assemble(parts)`. Ctrl-C raises `Interrupted`, with the parts so far assembled.

    `job(core_control, progress)` runs the chains that `core_control` names, and returns its part and the
    exception that stopped it, if any. There is one part, or with an executor one for each chain in order; the
    job must then pickle. `assemble` returns None if the parts hold no draw.
    """
    with _progress_bar(control.verbose) as progress:
        if control.executor is None:
            part, stop = job(control.to_core(first_chain), progress)
            parts = [part]
        else:
            parts, stop = _run_apart(job, control, control.executor, first_chain, progress)
    if isinstance(stop, KeyboardInterrupt):
        raise Interrupted(assemble(parts) if parts else None) from None
    if stop is not None:
        raise stop
    result = assemble(parts)
    assert result is not None
    return result


class _Brake:
    """A progress callback that stops chains on this process's threads. Other processes get an idle copy."""

    pulled = False

    def __call__(self, done: int, total: int) -> None:
        if self.pulled:
            raise KeyboardInterrupt


def _run_one(job: Job[Part], control: Control, chain: int, brake: _Brake) -> Part:
    part, stop = job(control.to_core(chain), brake)
    if stop is not None and not brake.pulled:
        raise stop
    return part


def _run_apart(
    job: Job[Part], control: Control, executor: Executor, first_chain: int, progress: Progress | None
) -> tuple[list[Part], BaseException | None]:
    threads = max(1, control.n_threads // control.n_chains)
    single = replace(control, n_chains=1, n_threads=threads, executor=None)
    brake = _Brake()
    futures: list[Future[Part]] = []
    try:
        for chain in range(first_chain, first_chain + control.n_chains):
            futures.append(executor.submit(_run_one, job, single, chain, brake))
        pending = set(futures)
        while pending:
            # A wait without a timeout sleeps through a Ctrl-C that another thread receives.
            finished, pending = wait(pending, timeout=0.05, return_when=FIRST_EXCEPTION)
            for future in finished:
                future.result()
            if progress:
                progress((len(futures) - len(pending)) * control.n_iter, len(futures) * control.n_iter)
    except BaseException as stop:
        brake.pulled = True
        running = [future for future in futures if not future.cancel()]
        wait(running, timeout=0.25)
        return [f.result() for f in running if f.done() and f.exception() is None], stop
    return [future.result() for future in futures], None


@contextmanager
def _progress_bar(verbose: bool | None) -> Iterator[Progress | None]:
    interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (interactive if verbose is None else verbose):
        yield None
        return
    show_at = time.monotonic() + (0 if verbose else 1)
    bars: list[Any] = []

    def progress(done: int, total: int) -> None:
        if not bars and time.monotonic() >= show_at:
            from tqdm import tqdm

            # tqdm's monitor thread would outlive the run.
            quiet: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
            bars.append(quiet(total=total, initial=done, desc="Sampling", unit=" iterations"))
        for bar in bars:
            bar.update(done - bar.n)

    try:
        yield progress
    finally:
        for bar in bars:
            bar.close()


def join_draws(blocks: Sequence[NDArray[Scalar]], recorded: Sequence[Sequence[int]]) -> NDArray[Scalar]:
    """The filled rows of each part's block of draws, chain after chain. One complete block is not copied."""
    if len(blocks) == 1 and sum(recorded[0]) == len(blocks[0]):
        return blocks[0]
    return np.concatenate(
        [
            chain[:count]
            for block, counts in zip(blocks, recorded, strict=True)
            for chain, count in zip(np.split(block, len(counts)), counts, strict=True)
        ]
    )


def chain_ids(lengths: Sequence[int]) -> Ints:
    """The 1-based chain of each draw."""
    return np.repeat(np.arange(1, len(lengths) + 1), lengths)


def by_chain(draws: NDArray[Scalar], lengths: Sequence[int]) -> NDArray[Scalar]:
    """The draws as (chain, draw, ...): a view, unless an interruption left chains of unequal length.

    Then it is the largest block of equal lengths that they hold.
    """
    if len(set(lengths)) == 1:
        return draws.reshape(len(lengths), lengths[0], *draws.shape[1:])
    length = max(lengths, key=lambda n: n * sum(other >= n for other in lengths))
    chains = np.split(draws, np.cumsum(lengths)[:-1])
    return np.stack([chain[:length] for chain in chains if len(chain) >= length])


def evenly_spaced(total: int, n_draws: int) -> Ints:
    """The numbers of at most `n_draws` of `total` draws."""
    count = min(as_integer(n_draws, "n_draws", 1), total)
    return np.arange(count) * total // count


class Sampled(Plain):
    """What both kinds of fit say about their chains."""

    control: Control
    _draws: Any  # has `lengths`, the number of draws in each chain

    @property
    def chain_id(self) -> Ints:
        """The chain of each draw, from 1."""
        return chain_ids(self._draws.lengths)

    @property
    def n_chains(self) -> int:
        return len(self._draws.lengths)

    @property
    def seed(self) -> int:
        return self.control.seed

    def _seed(self, seed: object) -> int:
        """The seed of a method that takes one: the fit's own, unless it is given."""
        return self.seed if seed is None else resolve_seed(seed)

    def _further(self, n_iter: int, warmup: int, given: dict[str, Any]) -> tuple[Control, Control]:
        """The settings of an extension's run, and those of the longer fit that it makes."""
        for key in given:
            one_of(key, "setting for extend", ("n_threads", "verbose", "executor"))
        old, more = self.control, as_integer(n_iter, "n_iter", 1, MOST_ITERATIONS)
        kept = {"thin": old.thin, "seed": old.seed, "n_threads": old.n_threads, "verbose": old.verbose}
        run = Control.parse(given, n_iter=warmup + more, warmup=warmup, n_chains=self.n_chains, **kept)
        return run, replace(old, n_iter=old.n_iter + more)

    def _even(self, values: Floats) -> tuple[Floats, int]:
        """Rows of `values` that make chains of one length, and the number of those."""
        chains = by_chain(values, self._draws.lengths)
        return chains.reshape(chains.shape[0] * chains.shape[1], -1), len(chains)
