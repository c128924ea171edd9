"""Priors on partitions, before any module."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from gibbous import _core
from gibbous.checks import as_number
from gibbous.saving.plain import Plain
from gibbous.saving.records import record


class Process(Plain, ABC):
    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            object.__setattr__(self, name, as_number(value, name))
        self.build()

    @abstractmethod
    def build(self) -> _core.Process: ...


@record("dirichlet_process", "a")
@dataclass(frozen=True)
class DirichletProcess(Process):
    """An item joins a cluster of n others with weight n, and opens one with weight a > 0."""

    a: float = 1.0

    def build(self) -> _core.Process:
        return _core.Process.dirichlet(self.a)


@record("pitman_yor", "a sigma")
@dataclass(frozen=True)
class PitmanYor(Process):
    """The weights are n - sigma, and a + sigma K beside K clusters; 0 <= sigma < 1 and a > -sigma."""

    a: float
    sigma: float

    def build(self) -> _core.Process:
        return _core.Process.pitman_yor(self.a, self.sigma)


@record("nggp", "a sigma tau")
@dataclass(frozen=True)
class NGGP(Process):
    """The normalised generalised gamma process; a > 0, 0 < sigma < 1 and tau >= 0.

    The weights are n - sigma and a (tau + U)^sigma, where U is sampled with the partition.
    """

    a: float
    sigma: float
    tau: float

    def build(self) -> _core.Process:
        return _core.Process.nggp(self.a, self.sigma, self.tau)


DEFAULT_PROCESS = DirichletProcess(1.0)


def as_process(process: object) -> Process:
    if not isinstance(process, Process):
        raise TypeError(
            f"process must be a DirichletProcess(a), PitmanYor(a, sigma) or NGGP(...), not {process!r}"
        )
    return process
