"""One round of a run: every chain goes on for a set number of iterations, here or on an executor."""

from __future__ import annotations

from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, Future, wait
from dataclasses import replace
from typing import Any

from gibbous.sampling.chains import Chains, join
from gibbous.sampling.control import Control
from gibbous.sampling.sampler import Progress, Sampler


def advance(
    sampler: Sampler, control: Control, earlier: Chains | None, starts: list[Any], progress: Progress | None
) -> tuple[Chains | None, BaseException | None]:
    """A round, which continues `earlier` on new streams: all the draws so far, and what stopped it, if
    anything. The result depends on the seed and on the lengths of the rounds, but not on where they ran."""
    first_stream = earlier.n_streams if earlier else 0
    if control.executor is None:
        part, stop = sampler.run(control.to_core(first_stream), starts, progress)
        parts = {0: part}
    else:
        parts, stop = _run_apart(sampler, control, control.executor, first_stream, starts, progress)
    return join(earlier, parts, first_stream + control.n_chains), stop


class _Brake:
    """A progress callback that stops chains on this process's threads. Other processes get an idle copy."""

    pulled = False

    def __call__(self, done: int, total: int) -> None:
        if self.pulled:
            raise KeyboardInterrupt


def _run_one(sampler: Sampler, control: Control, stream: int, starts: list[Any], brake: _Brake) -> Chains:
    part, stop = sampler.run(control.to_core(stream), starts, brake)
    if stop is not None and not brake.pulled:
        raise stop
    return part


def _run_apart(
    sampler: Sampler,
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
            futures.append(
                executor.submit(_run_one, sampler, single, first_stream + k, starts[k : k + 1], brake)
            )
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
