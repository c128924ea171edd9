"""Finds what the data cannot tell, so that the prior alone decides it.

That is a direction in the coefficients along which the likelihood never falls: either no row's predictor
changes (an empty cell, a factor inside another), or those that change only fit better (separation). Both come
down to the null space of the design: on all rows, or on those that a best fit does not send to infinity.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbous import default_priors
from gibbous.checks import Floats
from gibbous.terms import FixedEffects
from gibbous.terms.base import Pattern

_RIDGE = 1e-10  # on a matrix with a unit diagonal
_NEGLIGIBLE = 1e-4  # of a coefficient's share in a null vector
_SEPARATED = 10  # log odds beyond which a row says nothing more
_MOST_STEPS = 60


class FreedDesign:
    """The fixed effects' columns, freed and scaled as for the default prior, to be well conditioned."""

    def __init__(self, fixed: FixedEffects | None, rows: NDArray[np.bool_]) -> None:
        self.rows = rows
        if fixed is None:
            self.names, self.mixing, self.design = [], np.empty((0, 0)), np.empty((rows.sum(), 0))
            return
        mixing = fixed.mixing
        if fixed.given:
            mixing = default_priors.coefficients(fixed.columns(), [None] * fixed.n_effects)[1]
        X, self.mixing, self.names = fixed.X[rows], mixing.for_products(), fixed.names
        self.design = X @ (self.mixing if isinstance(X, np.ndarray) else type(X)(self.mixing))

    def aliased(self, patterns: list[Pattern]) -> list[str]:
        """The coefficients and patterns that others can stand in for."""
        columns = [_standardised(pattern.values[self.rows]) for pattern in patterns]
        kept = [
            k for k, pattern in enumerate(patterns) if not (pattern.may_repeat and self._repeats(k, columns))
        ]
        design = _beside(self.design, [columns[k] for k in kept])
        return self._in_null_space(design, [patterns[k].title for k in kept])

    def _repeats(self, k: int, columns: list[Floats]) -> bool:
        """Whether columns[k] is another of them, or one that the fixed effects can add by themselves."""
        if any(abs(columns[k] @ other) > 1 - 1e-9 for j, other in enumerate(columns) if j != k):
            return True
        return "" in self._in_null_space(_beside(self.design, [columns[k]]), [""])

    def separated(self, sides: Floats) -> list[str]:
        """The coefficients that a maximum-likelihood fit would leave unbounded. A row's side is 1 if it fits
        ever better as its predictor rises, -1 if as it falls, and else 0."""
        sides = sides[self.rows]
        if not self.names or not sides.any():
            return []
        still_counts = sides * _fit_sides(self.design, sides) < _SEPARATED
        return [] if still_counts.all() else self._in_null_space(self.design[still_counts], [])

    def _in_null_space(self, design: Any, titles: list[str]) -> list[str]:
        if design.shape[1] == 0:
            return []
        gram, scales = _scaled_gram(design, np.ones(design.shape[0]))
        probe = np.random.default_rng(1).standard_normal(len(scales))
        seen = _solve(gram, gram @ probe)
        if seen is None:
            return []
        unseen, width = probe - seen, self.mixing.shape[1]
        moved = self.mixing @ (scales * unseen)[:width]
        shares = np.append(moved / np.sqrt(self.mixing**2 @ scales[:width] ** 2), unseen[width:])
        return [
            name for name, share in zip(self.names + titles, shares, strict=True) if abs(share) > _NEGLIGIBLE
        ]


def _beside(design: Any, columns: list[Floats]) -> Any:
    if isinstance(design, np.ndarray) or not columns:
        return np.column_stack([design, *columns]) if columns else design
    from scipy.sparse import hstack

    return hstack([design, np.column_stack(columns)], format="csr")


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean()
    return np.asarray(centred / np.linalg.norm(centred)) if np.ptp(values) else np.zeros(len(values))


def _fit_sides(design: Any, sides: Floats) -> Floats:
    """The predictor of a logistic regression on outcomes of 0, 1/2 and 1, by damped Newton steps. It has the
    same unbounded directions as the model itself, whatever the family."""
    target, eta = (1 + sides) / 2, np.zeros(len(sides))

    def loss(at: Floats) -> float:
        return float((np.logaddexp(0, at) - target * at).sum())

    for _ in range(_MOST_STEPS):
        slope = np.tanh(eta / 2)
        gram, scales = _scaled_gram(design, (1 - slope**2) / 4)
        direction = _solve(gram, scales * (design.T @ (sides - slope)) / 2)
        if direction is None:
            break
        step, before = design @ (scales * direction), loss(eta)
        while np.abs(step).max() > 1e-3 and loss(eta + step) > before:
            step /= 2
        eta += step
        if np.abs(step[sides * eta < _SEPARATED]).max(initial=0) < 1e-2:
            break
    return eta


def _scaled_gram(design: Any, weights: Floats) -> tuple[Any, Floats]:
    """S A' W A S, and the diagonal of S, which gives it a unit diagonal but for empty columns."""
    gram = design.T @ (design * weights[:, None])
    diagonal = gram.diagonal()
    scales = 1 / np.sqrt(np.where(diagonal > 1e-20 * diagonal.max(), diagonal, max(diagonal.max(), 1)))
    return gram * scales * scales[:, None], scales


def _solve(gram: Any, right: Floats) -> Floats | None:
    """The shortest solution, or None if an iterative search gives up."""
    if isinstance(gram, np.ndarray):
        return np.asarray(np.linalg.solve(gram + _RIDGE * np.eye(len(gram)), right), np.float64)
    from scipy.sparse.linalg import cg

    solution, failed = cg(gram.tocsr(), right, rtol=1e-10, atol=1e-9, maxiter=2000)
    return None if failed else np.asarray(solution)
