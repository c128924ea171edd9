"""What the driver of runs needs from either kind of sampler."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from gibbous import _core
from gibbous.sampling.chains import Chains
from gibbous.sampling.control import Control
from gibbous.sampling.convergence import Verdict

#: Takes the iterations done and those planned.
Progress: TypeAlias = Callable[[int, int], None]
#: Checks the draws so far. Below the ESS that it is given, it may leave out the costly checks.
Judge: TypeAlias = Callable[[Chains, float], Verdict]


class Settled(NamedTuple):
    """What a warm-up of no set length leaves."""

    starts: list[Any]  #: each chain's state
    iterations: int  #: that lie behind each of those
    warmup: int  #: iterations of warm-up that each chain has still to make


class Sampler(ABC):
    """It must pickle, for an executor. An exception that stops chains is returned beside their work."""

    bytes_per_draw: int
    #: A run ends early once its cap promises less than this share of the ESS that was asked for.
    hopeless_share = 0.0

    def cap_factor(self, chains: Chains, n_draws: int) -> float:
        """How many times the usual cap of `n_draws` these chains can afford."""
        return 1

    @abstractmethod
    def run(
        self, control: _core.Control, starts: list[Any], progress: Progress | None
    ) -> tuple[Chains, BaseException | None]:
        """Runs the chains that a control names, each from its state if the list has any."""

    @abstractmethod
    def settle(
        self, control: Control, ess: int, progress: Progress | None
    ) -> tuple[Settled, BaseException | None]:
        """Warms up for a run that needs this effective sample size."""
