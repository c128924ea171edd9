"""Runs any sampler's chains, new or continued: random streams, progress, Ctrl-C and executors."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from gibbous import _core
from gibbous.sampling.chains import Chains, join
from gibbous.sampling.control import Control

Result = TypeVar("Result")

Progress: TypeAlias = Callable[[int, int], None]
#: Runs the chains that a control names, each from its state if the list has any. It returns what they
#: recorded and the exception that stopped them, if any. For an executor it must pickle.
Job: TypeAlias = Callable[[_core.Control, list[Any], Progress | None], tuple[Chains, BaseException | None]]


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
    job: Job, control: Control, finish: Callable[[Chains], Result], earlier: Chains | None = None
) -> Result:
    """Returns `finish(chains)`. After Ctrl-C that is the `fit` of the `Interrupted` that this raises."""
    with _progress_bar(control.verbose) as progress:
        chains, stop = advance(job, control, earlier, progress)
    if isinstance(stop, KeyboardInterrupt):
        raise Interrupted(None if chains is None else finish(chains)) from None
    if stop is not None:
        raise stop
    assert chains is not None
    return finish(chains)


def advance(
    job: Job, control: Control, earlier: Chains | None, progress: Progress | None
) -> tuple[Chains | None, BaseException | None]:
    """One run, which continues `earlier` on new streams: all the draws so far, and what stopped it, if
    anything. The result depends on the seed and on the lengths of the runs, but not on where they ran."""
    first_stream, starts = (earlier.n_streams, earlier.last) if earlier else (0, [])
    if control.executor is None:
        part, stop = job(control.to_core(first_stream), starts, progress)
        parts = {0: part}
    else:
        parts, stop = _run_apart(job, control, control.executor, first_stream, starts, progress)
    return join(earlier, parts, first_stream + control.n_chains), stop


class _Brake:
    """A progress callback that stops chains on this process's threads. Other processes get an idle copy."""

    pulled = False

    def __call__(self, done: int, total: int) -> None:
        if self.pulled:
            raise KeyboardInterrupt


def _run_one(job: Job, control: Control, stream: int, starts: list[Any], brake: _Brake) -> Chains:
    part, stop = job(control.to_core(stream), starts, brake)
    if stop is not None and not brake.pulled:
        raise stop
    return part


def _run_apart(
    job: Job,
    control: Control,
    executor: Executor,
    first_stream: int,
    starts: list[Any],
    progress: Progress | None,
) -> tuple[dict[int, Chains], BaseException | None]:
    """Each chain is a task. Returns those that ended, by number."""
    threads = max(1, control.n_threads // control.n_chains)
    single = replace(control, n_chains=1, n_threads=threads, executor=None)
    brake = _Brake()
    futures: list[Future[Chains]] = []
    try:
        for k in range(control.n_chains):
            futures.append(executor.submit(_run_one, job, single, first_stream + k, starts[k : k + 1], brake))
        pending = set(futures)
        while pending:
            # A wait without a timeout sleeps through a Ctrl-C that another thread receives.
            finished, pending = wait(pending, timeout=0.05, return_when=FIRST_EXCEPTION)
            if any(future.cancelled() for future in futures):  # `wait` is not told of a shutdown
                raise CancelledError("the executor cancelled a chain, as it does when it is shut down")
            for future in finished:
                future.result()
            if progress:
                progress((len(futures) - len(pending)) * control.n_iter, len(futures) * control.n_iter)
    except BaseException as stop:
        brake.pulled = True
        running = {k: future for k, future in enumerate(futures) if not future.cancel()}
        wait(running.values(), timeout=0.25)
        return {k: f.result() for k, f in running.items() if f.done() and f.exception() is None}, stop
    return {k: future.result() for k, future in enumerate(futures)}, None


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
