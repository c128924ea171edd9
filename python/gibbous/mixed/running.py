"""Runs a mixed model's chains."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from gibbous import _core
from gibbous.mixed.draws import SCALES, Columns, Draws, State
from gibbous.mixed.model import Model
from gibbous.mixed.warmup_report import WarmupBlock
from gibbous.sampling.chains import Chains, Stack, lengths_among
from gibbous.sampling.control import Control
from gibbous.sampling.running import Progress, run_chains

Result = TypeVar("Result")
_Last = tuple[State, list[WarmupBlock]]


def run(
    model: Model,
    control: Control,
    columns: Columns,
    finish: Callable[[Draws], Result],
    earlier: Draws | None = None,
) -> Result:
    """Returns `finish(draws)`. With `earlier`, each of its chains goes on from its last state."""
    n_stored = len(columns.positions) + len(columns.thinned) // columns.every
    _core.check_draws_fit(control.to_core(), 8 * n_stored)
    return run_chains(
        partial(_job, model, columns),
        control,
        lambda chains: finish(_as_draws(model, columns, chains)),
        None if earlier is None else _as_chains(earlier),
    )


def _job(
    model: Model, columns: Columns, control: _core.Control, starts: list[_Last], progress: Progress | None
) -> tuple[Chains, BaseException | None]:
    positions, apart = (np.asarray(c, np.int64).tolist() for c in (columns.positions, columns.thinned))
    states = [state for state, _ in starts]
    result, stop = model.build().run(control, progress, positions, states, apart, columns.every)
    values, lengths, last, thinned, warmups = result
    stored = Stack.filled(values, lengths)
    for column, scale in columns.scales.items():
        stored.values[:, column] = SCALES[scale][0](stored.values[:, column])
    has_thinned = [np.arange(length) % columns.every == 0 for length in lengths]
    stacks = {
        "values": stored,
        "thinned": Stack.filled(thinned, [int(flags.sum()) for flags in has_thinned]),
        "has_thinned": Stack(np.concatenate(has_thinned), lengths),
    }
    return Chains(stacks, list(zip(last, warmups, strict=True))), stop


def _as_draws(model: Model, columns: Columns, chains: Chains) -> Draws:
    values, thinned, has_thinned = (chains.stacks[key].values for key in ("values", "thinned", "has_thinned"))
    return Draws(
        model,
        columns,
        values,
        chains.lengths,
        thinned,
        np.flatnonzero(has_thinned),
        [state for state, _ in chains.last],
        chains.n_streams,
        [blocks for _, blocks in chains.last],
    )


def _as_chains(draws: Draws) -> Chains:
    stacks = {
        "values": Stack(draws.values, draws.lengths),
        "thinned": Stack(draws.thinned, lengths_among(draws.lengths, draws.thinned_rows)),
        "has_thinned": Stack(np.isin(np.arange(len(draws.values)), draws.thinned_rows), draws.lengths),
    }
    return Chains(stacks, list(zip(draws.last, draws.warmups, strict=True)), draws.n_streams)
