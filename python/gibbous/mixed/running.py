"""Runs a mixed model's chains."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from gibbous import _core
from gibbous.checks import Floats
from gibbous.mixed.cautions import judge_draws, warn_about
from gibbous.mixed.draws import SCALES, Columns, Draws, State
from gibbous.mixed.model import Model
from gibbous.mixed.warmup_report import WarmupBlock
from gibbous.sampling.chains import Chains, Stack, lengths_among
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import Verdict
from gibbous.sampling.running import run_chains
from gibbous.sampling.sampler import Progress, Sampler, Settled
from gibbous.saving.plain import Plain

Result = TypeVar("Result")

_MOST_SWEEPS = 10  # that warm-up gives an iteration
_MOST_FACTOR, _CHEAP_BYTES = 5, 2**28  # limits on the draws that a raised cap may store


class _Place(NamedTuple):
    """Where a chain is."""

    state: State
    tuning: Floats | None  # None: it must tune itself
    report: list[WarmupBlock]


@dataclass
class MixedSampler(Plain, Sampler):
    """Samples a model, and stores some of its columns."""

    model: Model
    columns: Columns

    def __post_init__(self) -> None:
        self.bytes_per_draw = 8 * (
            len(self.columns.positions) + len(self.columns.thinned) // self.columns.every
        )

    def sample(
        self, control: Control, finish: Callable[[Draws, Control], Result], earlier: Chains | None = None
    ) -> Result:
        """Returns `finish(draws, settings)`, and warns of whatever is wrong with the draws."""

        def finished(chains: Chains, settings: Control) -> Result:
            made.append(self._as_draws(chains))
            return finish(made[0], settings)

        made: list[Draws] = []
        result = run_chains(self, control, partial(self._judge, control), finished, earlier)
        warn_about(made[0])
        return result

    def sample_quietly(self, control: Control) -> tuple[Draws, list[str]]:
        """The draws and what is wrong with them, for a caller that may be in another process."""
        problems: list[str] = []
        judge = partial(self._judge, control)
        return run_chains(
            self, control, judge, lambda chains, _: self._as_draws(chains), None, problems.append
        ), problems

    def _judge(self, control: Control, chains: Chains, enough: float) -> Verdict:
        return judge_draws(self._as_draws(chains), control.n_threads, enough)

    def resumed(self, draws: Draws, first_run: Control | None) -> Chains:
        """The chains of these draws, which keep their tuning unless `first_run` is None. A file holds no
        tuning, so that of a loaded fit is made again by the warm-up of its first run."""
        tunings: list[Floats | None] = [None] * len(draws.lengths)
        if first_run is not None:
            tunings[:] = draws.tunings or self._tune_again(replace(first_run, n_chains=len(tunings)))
        stacks = {
            "values": Stack(draws.values, draws.lengths),
            "thinned": Stack(draws.thinned, lengths_among(draws.lengths, draws.thinned_rows)),
            "has_thinned": Stack(np.isin(np.arange(len(draws.values)), draws.thinned_rows), draws.lengths),
        }
        return Chains(stacks, list(map(_Place, draws.last, tunings, draws.warmups)), draws.n_streams)

    def cap_factor(self, chains: Chains, n_draws: int) -> float:
        """The cap is one of work: a short warm-up can miss a slow tail, and set too few sweeps."""
        sweeps = max(place.report[0][-1] if place.report else _MOST_SWEEPS for place in chains.last)
        return max(
            1, min(_MOST_SWEEPS / sweeps, _MOST_FACTOR, _CHEAP_BYTES / (n_draws * (self.bytes_per_draw + 1)))
        )

    def _tune_again(self, control: Control) -> list[Floats]:
        if control.ess is not None and control.settles:
            settled, stop = self.settle(control, control.ess, None)
            places = settled.starts
        else:
            chains, stop = self.run(replace(control, n_iter=control.warmup + 1).to_core(), [], None)
            places = chains.last
        if stop is not None:
            raise stop
        return [place.tuning for place in places]

    @cached_property
    def _kernel(self) -> _core.PolyaGammaGibbs:
        """It keeps its plan from round to round."""
        return self.model.build()

    def settle(
        self, control: Control, ess: int, progress: Progress | None
    ) -> tuple[Settled, BaseException | None]:
        (states, tunings, iterations, burn_in), stop = self._kernel.tune(control.to_core(), progress, ess)
        starts = [_Place(state, tunings[k % len(tunings)], []) for k, state in enumerate(states)]
        return Settled(starts, iterations, burn_in), stop

    def run(
        self, control: _core.Control, starts: list[_Place], progress: Progress | None
    ) -> tuple[Chains, BaseException | None]:
        columns = self.columns
        positions, apart = (np.asarray(c, np.int64).tolist() for c in (columns.positions, columns.thinned))
        states = [start.state for start in starts]
        given = [start.tuning for start in starts if start.tuning is not None]
        distinct = given[:1] if all(tuning is given[0] for tuning in given) else given
        result, stop = self._kernel.run(control, progress, positions, states, apart, columns.every, distinct)
        values, lengths, last, thinned, warmups, tunings = result
        stored = Stack.filled(values, lengths)
        for column, scale in columns.scales.items():
            stored.values[:, column] = SCALES[scale][0](stored.values[:, column])
        has_thinned = [np.arange(length) % columns.every == 0 for length in lengths]
        stacks = {
            "values": stored,
            "thinned": Stack.filled(thinned, [int(flags.sum()) for flags in has_thinned]),
            "has_thinned": Stack(np.concatenate(has_thinned), lengths),
        }
        return Chains(stacks, list(map(_Place, last, given or tunings, warmups))), stop

    def _as_draws(self, chains: Chains) -> Draws:
        values, thinned, has_thinned = (
            chains.stacks[key].values for key in ("values", "thinned", "has_thinned")
        )
        states, tunings, reports = map(list, zip(*chains.last, strict=True))
        rows = np.flatnonzero(has_thinned)
        return Draws(
            self.model,
            self.columns,
            values,
            chains.lengths,
            thinned,
            rows,
            states,
            chains.n_streams,
            reports,
            tunings,
        )
