"""Runs a model's chains, and puts their draws together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from gibbous import _core
from gibbous.checks import Floats, Ints
from gibbous.mixed.draws import SCALES, Columns, Draws, State
from gibbous.mixed.model import Model
from gibbous.sampling.chains import Progress, run_chains
from gibbous.sampling.control import Control

Result = TypeVar("Result")


class _Part(NamedTuple):
    first_chain: int  # counted within this run
    values: Floats
    recorded: list[int]
    last: list[State]
    thinned: Floats


class _Chain(NamedTuple):
    values: Floats
    thinned: Floats
    thinned_rows: Ints
    last: State


@dataclass
class _Job:
    model: Model
    positions: list[int]
    thinned: list[int]
    every: int
    starts: list[State]
    first_stream: int

    def __call__(
        self, control: _core.Control, progress: Progress | None
    ) -> tuple[_Part, BaseException | None]:
        first = control.first_chain - self.first_stream
        starts = self.starts[first : first + control.n_chains]
        sampler = self.model.build()
        result, stop = sampler.run(control, progress, self.positions, starts, self.thinned, self.every)
        return _Part(first, *result), stop


def run(
    model: Model,
    control: Control,
    columns: Columns,
    finish: Callable[[Draws], Result],
    earlier: Draws | None = None,
) -> Result:
    """Returns `finish(draws)`. With `earlier`, each of its chains goes on from its last state on a new
    stream."""
    first_stream = earlier.n_streams if earlier else 0
    positions, thinned = (np.asarray(c, np.int64).tolist() for c in (columns.positions, columns.thinned))
    _core.check_draws_fit(control.to_core(), 8 * (len(positions) + len(thinned) // columns.every))
    job = _Job(model, positions, thinned, columns.every, earlier.last if earlier else [], first_stream)

    def assemble(parts: list[_Part]) -> Result | None:
        pieces = {number: [chain] for number, chain in enumerate(_chains_of(earlier))} if earlier else {}
        for part in parts:
            for number, chain in _recorded_chains(part, columns).items():
                pieces.setdefault(number, []).append(chain)
        if not pieces:
            return None
        chains = [pieces[number] for number in sorted(pieces)]
        flat = [piece for chain in chains for piece in chain]
        starts = np.cumsum([0] + [len(piece.values) for piece in flat])
        whole = not earlier and len(parts) == 1 and starts[-1] == len(parts[0].values)
        draws = Draws(
            model,
            columns,
            values=parts[0].values if whole else np.concatenate([piece.values for piece in flat]),
            lengths=[sum(len(piece.values) for piece in chain) for chain in chains],
            thinned=parts[0].thinned if whole else np.concatenate([piece.thinned for piece in flat]),
            thinned_rows=np.concatenate([p.thinned_rows + s for p, s in zip(flat, starts[:-1], strict=True)]),
            last=[chain[-1].last for chain in chains],
            n_streams=first_stream + control.n_chains,
        )
        return finish(draws)

    return run_chains(job, control, assemble, first_stream)


def _recorded_chains(part: _Part, columns: Columns) -> dict[int, _Chain]:
    """Views of the chains that recorded a draw, which this moves to their stored scales."""
    chains = {}
    blocks, thinned = (np.split(array, len(part.recorded)) for array in (part.values, part.thinned))
    for number, count in enumerate(part.recorded):
        if count == 0:
            continue
        values = blocks[number][:count]
        for column, scale in columns.scales.items():
            values[:, column] = SCALES[scale][0](values[:, column])
        rows = np.arange(0, count, columns.every)
        chains[part.first_chain + number] = _Chain(
            values, thinned[number][: len(rows)], rows, part.last[number]
        )
    return chains


def _chains_of(draws: Draws) -> list[_Chain]:
    chains, start = [], 0
    for length, last in zip(draws.lengths, draws.last, strict=True):
        own = slice(*np.searchsorted(draws.thinned_rows, [start, start + length]))
        values = draws.values[start : start + length]
        chains.append(_Chain(values, draws.thinned[own], draws.thinned_rows[own] - start, last))
        start += length
    return chains
