"""Runs the chains of a posterior over partitions."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gibbous import _core
from gibbous.partition.posterior import MOVES, TRACES, PartitionDraws, PartitionPosterior, State
from gibbous.partition.recipes import build_all
from gibbous.partition.user_modules import UserModules
from gibbous.sampling.chains import Chains, Stack
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import Verdict
from gibbous.sampling.rounds import advance
from gibbous.sampling.running import MOST_DRAWS_PER_ESS, run_chains
from gibbous.sampling.sampler import Progress, Sampler, Settled

Result = TypeVar("Result")

#: Warm-up's attempts, the draws that follow each, and the R-hat under which the chains then agree.
_WARMUPS, _N_CHECKED, _AGREEING = (150, 300, 600), 50, 1.1
_SHAPES = TRACES[: TRACES.index("log_similarity")]  # the traces that depend on the partition alone
_MOST_EFFORT = 8.0
_SLOW, _HOPELESS = 0.15, 0.01  # effective draws for each draw


class PartitionSampler(Sampler):
    hopeless_share = 0.05  # chains that sit in different modes gain nothing by sitting longer

    def __init__(self, posterior: PartitionPosterior, user: UserModules | None = None) -> None:
        self._posterior, self._user = posterior, user
        self.bytes_per_draw = len(posterior.allocations) + 8 * len(TRACES)
        self._effort, self._rounds = (
            2.0,
            posterior.rounds,
        )  # raised between the run's rounds, never within one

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

        def judge_chains(chains: Chains, enough: float) -> Verdict:
            verdict = judge(finish(PartitionDraws.of(chains), control), control.n_threads, enough)
            if verdict.slowest in _SHAPES:
                self._work_harder(verdict.ess / sum(chains.lengths))
            return verdict

        return run_chains(
            self,
            control,
            judge_chains,
            lambda chains, settings: finish(PartitionDraws.of(chains), settings),
            None if earlier is None else earlier.as_chains(),
        )

    def _work_harder(self, efficiency: float) -> None:
        """More splits and merges, and then more of every move if that could bring the run within its cap."""
        if self._effort == _MOST_EFFORT and _HOPELESS < efficiency < 1.5 / MOST_DRAWS_PER_ESS:
            self._rounds = self._posterior.rounds**2  # only small tables have more than one
        if efficiency < _SLOW:
            self._effort = min(2 * self._effort, _MOST_EFFORT)

    def settle(
        self, control: Control, ess: int, progress: Progress | None
    ) -> tuple[Settled, BaseException | None]:
        """Chains that disagree warm up again for longer, which eases their modules and lets them regroup."""
        starts: list[State] = []
        iterations = 0
        for warmup in _WARMUPS:
            seed = int(np.random.SeedSequence([control.seed, warmup]).generate_state(1, np.uint64)[0])
            attempt = replace(control, warmup=warmup, n_iter=warmup + _N_CHECKED, thin=1, seed=seed)
            chains, stop = advance(self, attempt, None, starts, progress)
            if chains is None or stop is not None:
                break
            starts, iterations = chains.last, iterations + attempt.n_iter
            shapes = np.ascontiguousarray(chains.stacks["traces"].values[:, : len(_SHAPES)])
            if not (_core.diagnose(shapes, control.n_chains, 1)[:, 1] > _AGREEING).any():
                break
            self._work_harder(0)
        return Settled(starts, iterations, 0), stop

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
                self._rounds,
                self._effort,
                posterior.disperse,
                starts,
                control,
                progress,
            )
        labels, traces = (Stack.filled(room, lengths).values for room in (labels, traces))
        return PartitionDraws(labels, traces, lengths).as_chains(), stop
