"""How any sampler's draws are laid out, chain after chain, and how they are joined and thinned."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gibbous.checks import Ints, as_integer

Scalar = TypeVar("Scalar", bound=np.generic)


class Stack(NamedTuple):
    """An array whose rows run chain after chain, and the number of rows of each chain."""

    values: NDArray[Any]
    lengths: list[int]

    @classmethod
    def filled(cls, room: NDArray[Any], lengths: Sequence[int]) -> Stack:
        """From a run's array, in which each chain has an equal share and has filled the start of it."""
        if sum(lengths) < len(room):
            shares = np.split(room, len(lengths))
            room = np.concatenate([share[:n] for share, n in zip(shares, lengths, strict=True)])
        return cls(room, list(lengths))

    def split(self) -> list[NDArray[Any]]:
        """A view of each chain."""
        return np.split(self.values, np.cumsum(self.lengths)[:-1])


@dataclass(frozen=True)
class Chains:
    """What some chains have recorded, and all that they need in order to go on.

    A sampler has a stack for each thing that it records, and may fill some more often than others.
    """

    stacks: dict[str, Stack]
    last: list[Any]  #: each chain's state, which only its sampler reads
    n_streams: int = 0  #: random streams used so far; the next run takes those that follow

    @property
    def lengths(self) -> list[int]:
        """Each chain's number of draws, which is its longest share of any stack."""
        return [max(own) for own in zip(*(stack.lengths for stack in self.stacks.values()), strict=True)]


def join(earlier: Chains | None, parts: Mapping[int, Chains], n_streams: int) -> Chains | None:
    """Each chain of `earlier`, followed by its share of `parts`, which are keyed by their first chains.

    A chain that has no draw is left out, and if none has any the result is None.
    """
    sources = ([(0, earlier)] if earlier else []) + list(parts.items())
    pieces: dict[int, list[dict[str, NDArray[Any]]]] = {}
    last = {}
    for first, source in sources:
        shares = {name: stack.split() for name, stack in source.stacks.items()}
        for own in np.flatnonzero(source.lengths).tolist():
            pieces.setdefault(first + own, []).append({name: shares[name][own] for name in shares})
            last[first + own] = source.last[own]
    if not (order := sorted(pieces)):
        return None

    def stacked(name: str) -> Stack:
        lengths = [sum(len(piece[name]) for piece in pieces[chain]) for chain in order]
        if len(sources) == 1:  # a lone run's array, which may fill half of the memory, is not copied
            return Stack(sources[0][1].stacks[name].values, lengths)
        return Stack(np.concatenate([piece[name] for chain in order for piece in pieces[chain]]), lengths)

    return Chains({name: stacked(name) for name in shares}, [last[chain] for chain in order], n_streams)


def chain_ids(lengths: Sequence[int]) -> Ints:
    """The 1-based chain of each draw."""
    return np.repeat(np.arange(1, len(lengths) + 1), lengths)


def lengths_among(lengths: Sequence[int], rows: Ints | slice) -> list[int]:
    """How many of these rows each chain has."""
    counts: list[int] = np.bincount(chain_ids(lengths)[rows], minlength=len(lengths) + 1)[1:].tolist()
    return counts


def by_chain(draws: NDArray[Scalar], lengths: Sequence[int]) -> NDArray[Scalar]:
    """The draws as (chain, draw, ...): a view, unless an interruption left chains of unequal length.

    Then it is the largest block of equal lengths that they hold.
    """
    if len(set(lengths)) == 1:
        return draws.reshape(len(lengths), lengths[0], *draws.shape[1:])
    length = max(lengths, key=lambda n: n * sum(other >= n for other in lengths))
    return np.stack([chain[:length] for chain in Stack(draws, list(lengths)).split() if len(chain) >= length])


def evened(draws: NDArray[Scalar], lengths: Sequence[int]) -> tuple[NDArray[Scalar], int]:
    """The rows of `by_chain` as a matrix again, and the number of its chains: what diagnostics take."""
    chains = by_chain(draws, lengths)
    return chains.reshape(chains.shape[0] * chains.shape[1], *draws.shape[1:]), len(chains)


def evenly_spaced(total: int, n_draws: int) -> Ints:
    """The numbers of at most `n_draws` of `total` draws."""
    count = min(as_integer(n_draws, "n_draws", 1), total)
    return np.arange(count) * total // count
