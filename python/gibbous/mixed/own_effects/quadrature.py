"""Integrates a likelihood over a normal law of its predictor, for many draws and rows at once.

Gauss-Hermite nodes are laid about each integrand's own peak, so a count of a billion
needs no more of them than a count of ten. Arrays are draws by rows.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from gibbous import _core
from gibbous.checks import Floats, Ints

#: The log likelihood at a matrix of predictors, which it may overwrite, whose rows belong to these draws.
LogDensity: TypeAlias = Callable[[Floats, Ints | slice], Floats]

#: Newton steps towards the peak, and nodes. The first rule that agrees with the last on a few draws is used.
_RULES = [(1, 3), (1, 5), (2, 5), (2, 7), (2, 11), (2, 17), (3, 27), (3, 45), (4, 81)]
_PILOT_DRAWS, _MOST_STEPS = 12, 8
_MEAN_ERROR, _LARGEST_ERROR = 1e-4, 3e-3  # in the log of a row's integral, averaged over those draws
_STENCIL = np.array([-1.0, 0, 1])


class _Integrand(NamedTuple):
    """In terms of u = (predictor - mean) / sd, it has its peak near `centre`, and about this `width`."""

    log_density: LogDensity
    draws: Ints | slice
    mean: Floats
    sd: Floats
    centre: Floats
    width: Floats

    def at(self, nodes: Floats) -> Floats:
        """The log likelihood at centre + width * node, for each node."""
        middle, step = self.mean + self.sd * self.centre, self.sd * self.width
        if isinstance(self.draws, slice):
            return np.array([self.log_density(middle + node * step, self.draws).T for node in nodes]).mT
        stacked = (middle + nodes[:, None, None] * step).reshape(-1, middle.shape[1])
        values = self.log_density(stacked, np.tile(self.draws, len(nodes)))
        return np.ascontiguousarray(values).reshape(-1, *middle.shape)

    def recentred(self) -> _Integrand:
        """After a Newton step, with derivatives from a parabola through three points."""
        below, here, above = self.at(_STENCIL)
        square = self.width**2
        precision = np.fmin(np.fmax(2 * here - below - above, 0), 1e12) + square
        step = np.nan_to_num(((above - below) / 2 - self.centre * self.width) / precision)
        return self._replace(
            centre=self.centre + self.width * step.clip(-5, 5), width=self.width / np.sqrt(precision)
        )

    def is_near(self, other: _Integrand) -> bool:
        return not (np.abs(self.centre - other.centre) > self.width).any()

    def log_integral(self, n_nodes: int) -> Floats:
        nodes, log_weights = _gauss_hermite(n_nodes)
        values = self.at(nodes)
        linear, square = self.centre * self.width, (1 - self.width**2) / 2
        for node, log_weight, value in zip(nodes, log_weights, values, strict=True):
            value += (node * square - linear) * node + log_weight
        top = np.maximum(values.max(axis=0), -np.finfo(float).max)
        values -= top
        _core.exp_in_place(values if values.flags.c_contiguous else values.mT)
        with np.errstate(divide="ignore"):
            return np.asarray(top + np.log(self.width * values.sum(axis=0)) - self.centre**2 / 2)


@cache
def _gauss_hermite(n_nodes: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(n_nodes)
    return nodes, np.log(weights / weights.sum())


def log_integral(log_density: LogDensity, eta: Floats, shift: Floats, sd: Floats) -> Floats:
    """The log of the likelihood's mean over predictors N(eta + shift, sd^2).

    `eta` holds posterior draws. Each is a draw from its own integrand, so it lies near the peak.
    """
    spread = np.maximum(sd, 1e-150)
    whole = _Integrand(
        log_density,
        slice(None),
        eta + shift,
        sd,
        -shift / spread,
        np.minimum(eta.std(axis=0) / spread, 1).clip(1e-12),
    )
    few = np.linspace(0, len(eta) - 1, _PILOT_DRAWS).astype(np.int64)
    pilots = [_Integrand(log_density, few, *(part[few] for part in whole[2:]))]
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(_RULES[-1][0]):
            pilots.append(pilots[-1].recentred())
        best = pilots[-1].log_integral(_RULES[-1][1])
        for n_steps, n_nodes in _RULES:
            errors = np.abs(pilots[n_steps].log_integral(n_nodes) - best).mean(axis=0)
            if errors.mean() < _MEAN_ERROR and errors.max() < _LARGEST_ERROR:
                break
        for step in range(_MOST_STEPS):
            before, whole = whole, whole.recentred()
            # If the few needed more than one step, a draw that starts in a tail may need still more.
            if n_steps == 1 or (step + 1 >= n_steps and whole.is_near(before)):
                break
        return whole.log_integral(n_nodes)
