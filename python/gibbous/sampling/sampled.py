"""What both kinds of fit say about their chains, and how they plan an extension."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gibbous.checks import Floats, Ints, as_integer, one_of
from gibbous.sampling.chains import chain_ids, evened
from gibbous.sampling.control import MOST_ITERATIONS, Control, resolve_seed
from gibbous.saving.plain import Plain


class Sampled(Plain):
    """A fit whose draws come from chains."""

    control: Control
    _draws: Any  # has `lengths`, the number of draws in each chain

    @property
    def chain_id(self) -> Ints:
        """The chain of each draw, from 1."""
        return chain_ids(self._draws.lengths)

    @property
    def n_chains(self) -> int:
        """The number of chains that have draws."""
        return len(self._draws.lengths)

    @property
    def seed(self) -> int:
        """The seed that repeats the run, whether it was given or drawn."""
        return self.control.seed

    def _seed(self, seed: object) -> int:
        """The seed of a method that takes one: the fit's own, unless it is given."""
        return self.seed if seed is None else resolve_seed(seed)

    def _further(self, n_iter: int | None, warmup: int, given: dict[str, Any]) -> Control:
        """The settings of an extension's run."""
        for key in given:
            one_of(key, "setting for extend", ("ess", "n_threads", "verbose", "executor"))
        if (n_iter is None) == (given.get("ess") is None):
            raise TypeError("extend takes either n_iter, the iterations to add, or ess=, the ESS to reach")
        old = self.control
        more = {} if n_iter is None else {"n_iter": warmup + as_integer(n_iter, "n_iter", 1, MOST_ITERATIONS)}
        kept = {"thin": old.thin, "seed": old.seed, "n_threads": old.n_threads, "verbose": old.verbose}
        return Control.parse(given, warmup=warmup, n_chains=self.n_chains, **more, **kept)

    def _lengthened(self, run: Control) -> Control:
        """The settings of the longer fit that an extension's run makes."""
        return replace(self.control, n_iter=self.control.n_iter + run.n_iter - run.warmup)

    def _even(self, values: Floats) -> tuple[Floats, int]:
        """Rows of `values` that make chains of one length, and the number of those."""
        return evened(values, self._draws.lengths)
