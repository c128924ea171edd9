"""Runs any sampler's chains, new or continued: for a set length, or in rounds until their draws suffice.

Each round's length follows from the draws so far, and never from the clock, so a seed repeats the whole run.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from gibbous import _core
from gibbous.checks import warn_caller
from gibbous.sampling.chains import Chains
from gibbous.sampling.control import DEFAULT_ESS, Control
from gibbous.sampling.convergence import NO_TARGET, ConvergenceWarning, Verdict
from gibbous.sampling.progress import Bar
from gibbous.sampling.rounds import advance
from gibbous.sampling.sampler import Judge, Sampler

Result = TypeVar("Result")

#: The usual cap on a run's draws, for each effective one that is asked for, or that the default asks for.
MOST_DRAWS_PER_ESS = 20
_LEAST_GROWTH, _MOST_GROWTH = 1.15, 2  # of the draws, in one round
_RETRY_RISE = 1.05  # of the growth, each time that the ESS suffices but a check fails
_MARGIN = 1.1  # on the draws that seem to be needed, since an ESS is a noisy estimate


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during sampling. `fit` holds the draws so far, or is None if no chain had left warm-up."""

    def __init__(self, fit: Any = None) -> None:
        super().__init__(
            "stopped before any draw was kept"
            if fit is None
            else "the draws so far are this exception's `fit` (at a prompt: sys.last_value.fit)"
        )
        self.fit = fit


def _warn(problem: str) -> None:
    warn_caller(problem, ConvergenceWarning)


def run_chains(
    sampler: Sampler,
    control: Control,
    judge: Judge,
    finish: Callable[[Chains, Control], Result],
    earlier: Chains | None = None,
    report: Callable[[str], None] = _warn,
) -> Result:
    """Returns `finish(chains, settings)`, with the lengths that the run came to, and reports poor draws.

    After Ctrl-C that result is the `fit` of the `Interrupted` that this raises.
    """
    with closing(Bar(control.verbose)) as bar:
        run = _Run(sampler, control, judge, earlier, bar)
        try:
            problem = run.for_set_length() if control.ess is None else run.until_ready(control.ess)
        except KeyboardInterrupt:
            raise Interrupted(None if run.chains is None else finish(run.chains, run.settings)) from None
    assert run.chains is not None
    result = finish(run.chains, run.settings)
    if problem:
        report(problem)
    return result


class _Run:
    """Its two ways of running return what is wrong with the draws, if anything."""

    def __init__(
        self, sampler: Sampler, control: Control, judge: Judge, chains: Chains | None, bar: Bar
    ) -> None:
        self._sampler, self._control, self._judge, self._bar = sampler, control, judge, bar
        self.chains, self.settings = chains, control
        self._require_room(control.n_saved)

    def for_set_length(self) -> str | None:
        self._advance(self._control)
        return self._verdict(NO_TARGET).problem

    def until_ready(self, ess: int) -> str | None:
        control = self._control
        before = self._length
        if self.chains is None or control.warmup > 0:
            self._first_round(ess)
        else:
            self.settings = replace(control, n_iter=0)
        assert self.chains is not None
        cap = MOST_DRAWS_PER_ESS * max(ess, DEFAULT_ESS)
        cap = int(cap * self._sampler.cap_factor(self.chains, cap))
        room = cap // control.n_chains - (self._length - before)  # for each chain
        retry = _LEAST_GROWTH
        while True:
            verdict = self._verdict(ess)
            self._bar.next_round(f"ESS {verdict.ess:,.0f} of {ess:,}")
            if verdict.ess >= ess and not verdict.problem:
                return None
            shortfall = _MARGIN * ess / verdict.ess if verdict.ess < ess else retry
            if verdict.ess >= ess:
                retry = min(retry * _RETRY_RISE, _MOST_GROWTH)
            growth = min(max(shortfall, _LEAST_GROWTH), _MOST_GROWTH)
            more = min(math.ceil((growth - 1) * self._length), room)
            if more <= 0:
                return self._gave_up(ess, "its cap")
            if verdict.ess * (1 + room / self._length) < self._sampler.hopeless_share * ess:
                return self._gave_up(ess, "a point from which its cap would not suffice")
            try:
                self._require_room(more)
            except ValueError:
                return self._gave_up(ess, "the limit of memory")
            room -= more
            self.settings = replace(self.settings, n_iter=self.settings.n_iter + more * control.thin)
            self._advance(replace(control, n_iter=more * control.thin, warmup=0))

    def _first_round(self, ess: int) -> None:
        control = self._control
        if not control.settles:
            return self._advance(control)
        self._bar.next_round("Warming up")
        settled, stop = self._sampler.settle(control, ess, self._bar.progress)
        if stop is not None:
            raise stop
        self._bar.next_round("Sampling")
        self.settings = control.after(settled.iterations + settled.warmup)
        self._advance(control.after(settled.warmup), settled.starts)

    def _advance(self, control: Control, starts: list[Any] | None = None) -> None:
        starts = starts or (self.chains.last if self.chains else [])
        self.chains, stop = advance(self._sampler, control, self.chains, starts, self._bar.progress)
        if stop is not None:
            raise stop

    @property
    def _length(self) -> int:
        return max(self.chains.lengths) if self.chains else 0

    def _require_room(self, more: int) -> None:
        whole = replace(self._control, warmup=0, n_iter=(self._length + more) * self._control.thin)
        _core.check_draws_fit(whole.to_core(), self._sampler.bytes_per_draw)

    def _verdict(self, enough: float) -> Verdict:
        assert self.chains is not None
        return self._judge(self.chains, enough)

    def _gave_up(self, ess: int, limit: str) -> str:
        verdict = self._verdict(0)
        problem = verdict.problem or (
            f"{verdict.slowest} has an ESS of {verdict.ess:,.0f}, short of {ess:,}. fit.extend() goes on."
        )
        return f"Sampling stopped at {limit}, with {self._length:,} draws in each chain. {problem}"
