"""A posterior over partitions as plain data, and its draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gibbous.checks import Floats, as_flag, as_floats, as_integer, one_of
from gibbous.partition.data import Data, Labels, as_codes
from gibbous.partition.processes import Process, as_process
from gibbous.partition.recipes import ModuleRecipe, build_all
from gibbous.sampling.chains import Chains, Stack, evenly_spaced
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

LabelDraws: TypeAlias = NDArray[np.signedinteger[Any]]
State: TypeAlias = tuple[Labels, float, Floats, Floats]

MOVES = ("gibbs", "split_merge")
#: The first columns of the traces. The coefficients of a shared regression follow.
TRACES = ("n_clusters", "entropy", "log_similarity", "log_u")
_HISTORY = 64  # draws of a chain from which its modules tune themselves when it goes on


def as_moves(moves: Any) -> tuple[str, ...]:
    if not isinstance(moves, str | tuple | list | set | frozenset):
        raise TypeError(f"moves must be a tuple of names from {MOVES}, not {moves!r}")
    chosen = tuple(one_of(move, "move", MOVES) for move in ([moves] if isinstance(moves, str) else moves))
    if not chosen:
        raise ValueError(f"moves must name at least one of {MOVES}")
    return chosen


@record("partition_draws", "labels traces lengths n_streams")
@dataclass
class PartitionDraws(Plain):
    """Rows are draws, chain after chain."""

    labels: LabelDraws
    traces: Floats
    lengths: list[int]
    n_streams: int = 0  # random streams used so far; an extension takes the next ones

    @classmethod
    def of(cls, chains: Chains) -> PartitionDraws:
        labels, traces = chains.stacks["labels"], chains.stacks["traces"]
        return cls(labels.values, traces.values, chains.lengths, chains.n_streams)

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
        as_integer(self.n_streams, "its number of streams")

    def as_chains(self) -> Chains:
        """A chain's state is its last draw, if it has one, and some earlier values of the parameters."""

        def state(row: int, n: int) -> State:
            history = self.coefficients[row + 1 - n + evenly_spaced(n, _HISTORY)]
            return self.labels[row].astype(np.int32), float(self.log_u[row]), self.coefficients[row], history

        ends = zip(np.cumsum(self.lengths) - 1, self.lengths, strict=True)
        last = [state(row, n) if n else None for row, n in ends]
        stacks = {"labels": Stack(self.labels, self.lengths), "traces": Stack(self.traces, self.lengths)}
        return Chains(stacks, last, self.n_streams)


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
