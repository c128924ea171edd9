"""Runs the chains of a posterior over partitions."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from gibbous import _core
from gibbous.partition.posterior import MOVES, TRACES, PartitionDraws, PartitionPosterior, State
from gibbous.partition.recipes import build_all
from gibbous.partition.user_modules import UserModules
from gibbous.sampling.chains import Chains, Stack
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import Verdict
from gibbous.sampling.running import run_chains
from gibbous.sampling.sampler import Progress, Sampler, Settled

Result = TypeVar("Result")

_WARMUP = 1000


class PartitionSampler(Sampler):
    def __init__(self, posterior: PartitionPosterior, user: UserModules | None = None) -> None:
        self._posterior, self._user = posterior, user
        self.bytes_per_draw = len(posterior.allocations) + 8 * len(TRACES)

    def sample(
        self,
        control: Control,
        finish: Callable[[PartitionDraws, Control], Result],
        judge: Callable[[Result, int, float], Verdict],
        earlier: PartitionDraws | None = None,
    ) -> Result:
        """Runs the chains and returns `finish(draws, settings)`, which after Ctrl-C is the exception's `fit`.

        `judge` takes that result, the threads and the ESS sought. With `earlier`, each of its chains goes
        on from its last draw.
        """
        if control.executor is not None and self._user is not None and self._user.cloned() is None:
            control = replace(control, executor=None)
        return run_chains(
            self,
            control,
            lambda chains, enough: judge(
                finish(PartitionDraws.of(chains), control), control.n_threads, enough
            ),
            lambda chains, settings: finish(PartitionDraws.of(chains), settings),
            None if earlier is None else earlier.as_chains(),
        )

    def settle(
        self, control: _core.Control, ess: int, progress: Progress | None
    ) -> tuple[Settled, BaseException | None]:
        return Settled([], 0, _WARMUP), None

    def run(
        self, control: _core.Control, starts: list[State], progress: Progress | None
    ) -> tuple[Chains, BaseException | None]:
        posterior, user = self._posterior, self._user
        data = _core.Data(posterior.allocations)
        modules = build_all(posterior.recipes, data)
        gibbs, split_merge = (move in posterior.moves for move in MOVES)
        with ExitStack() as stack:
            if user is not None:
                modules.append(
                    (_core.CallbackModule(data, stack.enter_context(user.lent(posterior.allocations))), 1.0)
                )
            (labels, traces, lengths), stop = _core.sample_partitions(
                data,
                modules,
                posterior.process.build(),
                gibbs,
                split_merge,
                posterior.rounds,
                posterior.disperse,
                starts,
                control,
                progress,
            )
        labels, traces = (Stack.filled(room, lengths).values for room in (labels, traces))
        return PartitionDraws(labels, traces, lengths).as_chains(), stop
