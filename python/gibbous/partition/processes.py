"""Priors on partitions, before any module."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from gibbous import _core
from gibbous.checks import as_number
from gibbous.priors import Prior
from gibbous.saving.plain import Plain
from gibbous.saving.records import record


class Process(Plain, ABC):
    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if not (name == "a" and isinstance(value, Prior)):
                object.__setattr__(self, name, as_number(value, name))
        self.build()

    @abstractmethod
    def build(self) -> _core.Process: ...

    @property
    def latent_names(self) -> list[str]:
        """The variable that is sampled with the partition, if there is one."""
        return [name] if (name := self.build().latent_name) else []


def _concentration(a: float | Prior) -> float | _core.ConcentrationPrior:
    if not isinstance(a, Prior):
        return a
    if a.kind not in ("gamma", "exponential") or a.power != 1 or a.support != (0, math.inf):
        raise ValueError(
            f"a must be a number, prior_gamma(shape, rate) or prior_exponential(rate), not {a.describe('a')}"
        )
    return _core.ConcentrationPrior(a.parameters.get("shape", 1), a.parameters["rate"])


@record("dirichlet_process", "a")
@dataclass(frozen=True)
class DirichletProcess(Process):
    """An item joins a cluster of n others with weight n, and opens one with weight a > 0.

    Here and in `PitmanYor` and `NGGP`, `a` may be `prior_gamma(shape, rate)`, and is then learned.
    """

    a: float | Prior = 1.0

    def build(self) -> _core.Process:
        return _core.Process.dirichlet(_concentration(self.a))


@record("pitman_yor", "a sigma")
@dataclass(frozen=True)
class PitmanYor(Process):
    """The weights are n - sigma, and a + sigma K beside K clusters; 0 <= sigma < 1 and a > -sigma."""

    a: float | Prior
    sigma: float

    def build(self) -> _core.Process:
        return _core.Process.pitman_yor(_concentration(self.a), self.sigma)


@record("nggp", "a sigma tau")
@dataclass(frozen=True)
class NGGP(Process):
    """The normalised generalised gamma process; a > 0, 0 < sigma < 1 and tau >= 0.

    The weights are n - sigma and a (tau + U)^sigma, where U is sampled with the partition.
    """

    a: float | Prior
    sigma: float
    tau: float

    def build(self) -> _core.Process:
        return _core.Process.nggp(_concentration(self.a), self.sigma, self.tau)


@record("mixture_of_finite_mixtures", "components gamma spread")
@dataclass(frozen=True)
class MixtureOfFiniteMixtures(Process):
    """A finite but unknown number of components, with Dirichlet(gamma) shares (Miller and Harrison 2018).

    `components` is the prior mean of that number. Less one, it is a count of mean m and variance
    m + spread m^2, with `spread` from 0 to 1; at 1 it is geometric. An item joins n others with weight
    n + gamma. The process expects no trail of tiny clusters.
    """

    components: float = 10.0
    gamma: float = 1.0
    spread: float = 1.0

    def build(self) -> _core.Process:
        return _core.Process.finite_mixtures(self.components, self.gamma, self.spread)


DEFAULT_PROCESS = DirichletProcess(1.0)


def as_process(process: object) -> Process:
    if not isinstance(process, Process):
        raise TypeError(
            "process must be a MixtureOfFiniteMixtures(), DirichletProcess(a), PitmanYor(a, sigma) or "
            f"NGGP(a, sigma, tau), not {process!r}"
        )
    return process
