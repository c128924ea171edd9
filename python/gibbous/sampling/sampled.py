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
        return len(self._draws.lengths)

    @property
    def seed(self) -> int:
        return self.control.seed

    def _seed(self, seed: object) -> int:
        """The seed of a method that takes one: the fit's own, unless it is given."""
        return self.seed if seed is None else resolve_seed(seed)

    def _further(self, n_iter: int, warmup: int, given: dict[str, Any]) -> tuple[Control, Control]:
        """The settings of an extension's run, and those of the longer fit that it makes."""
        for key in given:
            one_of(key, "setting for extend", ("n_threads", "verbose", "executor"))
        old, more = self.control, as_integer(n_iter, "n_iter", 1, MOST_ITERATIONS)
        kept = {"thin": old.thin, "seed": old.seed, "n_threads": old.n_threads, "verbose": old.verbose}
        run = Control.parse(given, n_iter=warmup + more, warmup=warmup, n_chains=self.n_chains, **kept)
        return run, replace(old, n_iter=old.n_iter + more)

    def _even(self, values: Floats) -> tuple[Floats, int]:
        """Rows of `values` that make chains of one length, and the number of those."""
        return evened(values, self._draws.lengths)
