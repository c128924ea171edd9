"""A posterior over partitions as plain data, and the runs that sample it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gibbous import _core
from gibbous.checks import Floats, as_flag, as_floats, as_integer, one_of
from gibbous.partition.data import Data, Labels, as_codes
from gibbous.partition.processes import Process, as_process
from gibbous.partition.recipes import ModuleRecipe, build_all
from gibbous.partition.user_modules import UserModules
from gibbous.sampling.chains import Progress, evenly_spaced, join_draws, run_chains
from gibbous.sampling.control import Control
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

LabelDraws: TypeAlias = NDArray[np.signedinteger[Any]]
State: TypeAlias = tuple[Labels, float, Floats]
Result = TypeVar("Result")

MOVES = ("gibbs", "split_merge")
#: The first columns of the traces. The coefficients of a shared regression follow.
TRACES = ("n_clusters", "entropy", "log_similarity", "log_u")


def as_moves(moves: Any) -> tuple[str, ...]:
    if not isinstance(moves, str | tuple | list | set | frozenset):
        raise TypeError(f"moves must be a tuple of names from {MOVES}, not {moves!r}")
    chosen = tuple(one_of(move, "move", MOVES) for move in ([moves] if isinstance(moves, str) else moves))
    if not chosen:
        raise ValueError(f"moves must name at least one of {MOVES}")
    return chosen


@record("partition_draws", "labels traces lengths")
@dataclass
class PartitionDraws(Plain):
    """Rows are draws, chain after chain."""

    labels: LabelDraws
    traces: Floats
    lengths: list[int]

    @property
    def log_u(self) -> Floats:
        return self.traces[:, TRACES.index("log_u")]

    @property
    def coefficients(self) -> Floats:
        return self.traces[:, len(TRACES) :]

    def thinned(self, n_draws: int) -> PartitionDraws:
        """At most `n_draws` evenly spaced rows, as one chain. All of them are not copied."""
        numbers = evenly_spaced(len(self.labels), n_draws)
        rows = slice(None) if len(numbers) == len(self.labels) else numbers
        return PartitionDraws(self.labels[rows], self.traces[rows], [len(numbers)])

    def check(self, n_items: int) -> None:
        """Raises unless the parts agree, as they may not in a damaged file."""
        agree = (
            self.labels.dtype in (np.int8, np.int16, np.int32)
            and self.labels.shape == (sum(self.lengths), n_items)
            and self.traces.shape[0] == len(self.labels)
            and self.traces.shape[1] >= len(TRACES)
            and min(self.lengths) > 0
            and ((self.labels.max(axis=1) < self.traces[:, 0]) & (self.traces[:, 0] <= n_items)).all()
            and self.labels.min() == 0
        )
        if not agree:
            raise ValueError("its draws do not match its items")

    def last_states(self) -> list[State]:
        rows = np.cumsum(self.lengths) - 1
        return [(self.labels[r].astype(np.int32), float(self.log_u[r]), self.coefficients[r]) for r in rows]

    def followed_by(self, more: PartitionDraws) -> PartitionDraws:
        """Each chain, with its continuation."""

        def interleave(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
            pairs = zip(
                np.split(first, np.cumsum(self.lengths)[:-1]),
                np.split(second, np.cumsum(more.lengths)[:-1]),
                strict=True,
            )
            return np.concatenate([block for pair in pairs for block in pair])

        lengths = [old + new for old, new in zip(self.lengths, more.lengths, strict=True)]
        return PartitionDraws(
            interleave(self.labels, more.labels), interleave(self.traces, more.traces), lengths
        )


@record("partition_posterior", "allocations recipes process moves disperse rounds")
@dataclass
class PartitionPosterior(Plain):
    """`recipes` pairs each module with its power. Chains start from `allocations`, unless `disperse`."""

    allocations: Labels
    recipes: list[tuple[ModuleRecipe, float]]
    process: Process
    moves: tuple[str, ...] = MOVES
    disperse: bool = False
    rounds: int = 1  # of the moves, in each iteration

    def check(self, n_items: int) -> None:
        """Raises unless the model can be built, as it may not from a damaged file."""
        build_all(self.recipes, Data(as_codes(self.allocations, "allocations", length=n_items))._core)
        as_floats([power for _, power in self.recipes], "the modules' powers")
        as_process(self.process).build()
        as_moves(self.moves)
        as_flag(self.disperse, "disperse")
        as_integer(self.rounds, "rounds", 1)

    def sample(
        self,
        control: Control,
        finish: Callable[[PartitionDraws], Result],
        user: UserModules | None = None,
        starts: list[State] | None = None,
        first_chain: int = 0,
    ) -> Result:
        """Runs the chains and returns `finish(draws)`, which after Ctrl-C is the exception's `fit`."""
        _core.check_draws_fit(control.to_core(), len(self.allocations) + 8 * len(TRACES))
        if control.executor is not None and user is not None and user.cloned() is None:
            control = replace(control, executor=None)

        def assemble(parts: list[tuple[int, PartitionDraws]]) -> Result | None:
            recorded = [part.lengths for _, part in parts]
            if not any(map(any, recorded)):
                return None
            lengths = [0] * control.n_chains
            for offset, part in parts:
                lengths[offset : offset + len(part.lengths)] = part.lengths
            labels = join_draws([part.labels for _, part in parts], recorded)
            traces = join_draws([part.traces for _, part in parts], recorded)
            return finish(PartitionDraws(labels, traces, lengths if starts else [n for n in lengths if n]))

        return run_chains(partial(self._run, user, starts or [], first_chain), control, assemble, first_chain)

    def _run(
        self,
        user: UserModules | None,
        starts: list[State],
        first_chain: int,
        control: _core.Control,
        progress: Progress | None,
    ) -> tuple[tuple[int, PartitionDraws], BaseException | None]:
        data, offset = _core.Data(self.allocations), control.first_chain - first_chain
        modules = build_all(self.recipes, data)
        gibbs, split_merge = (move in self.moves for move in MOVES)
        own_starts = starts[offset : offset + control.n_chains]
        with ExitStack() as stack:
            if user is not None:
                modules.append(
                    (_core.CallbackModule(data, stack.enter_context(user.lent(self.allocations))), 1.0)
                )
            draws, stop = _core.sample_partitions(
                data,
                modules,
                self.process.build(),
                gibbs,
                split_merge,
                self.rounds,
                self.disperse,
                own_starts,
                control,
                progress,
            )
        return (offset, PartitionDraws(*draws)), stop
