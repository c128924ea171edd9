"""The law of each row's predictor along its own directions, given all else but its own response.

Moving z to z + D t changes the log prior by -t'D'Q z - t'D'Q D t / 2, so t is normal, and so is the
predictor, which moves by a't. Where a constraint cannot be mended unseen, as in a map with two components and
one intercept, D also moves many other rows a little. Their log likelihood then joins in, to second order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gibbous import _core
from gibbous.checks import Floats, Ints
from gibbous.mixed.own_effects.directions import mending, sparse_parts
from gibbous.mixed.own_effects.latent import JointLatent, TermLatent
from gibbous.mixed.own_effects.linear_map import LinearMap
from gibbous.terms.base import Term

_MOST_MENDING = 2**25  # numbers in G, past which the smallest constraints are left unmended
_BLOCK_VALUES = 2**18  # draws times entries of Q at a time
_BASIS_DRAWS = 48
#: The second order will not do if, from draw to draw, it errs by this share of a direction's precision.
_ROUGHEST = 0.1


class Derivatives(NamedTuple):
    """Of each observed row's log likelihood in its predictor."""

    slope: Any  #: draws by rows
    curvature: Floats  #: minus the second derivative: its mean over the draws
    curvature_sd: Floats


@dataclass(frozen=True)
class Shifts:
    """In each draw, the predictor of row rows[k] is its present value plus N(mean[:, k], sd[:, k]^2)."""

    rows: Ints
    mean: Any
    sd: Any


def own_shifts(
    terms: Sequence[tuple[Term, Floats]],
    observed: Ints,
    derivatives: Callable[[], Derivatives],
    seed: int,
    run: Callable[[list[Callable[[], None]]], None],
) -> Shifts | None:
    """None if no row has an effect of its own. `terms` come with their draws, and `run` runs tasks."""
    latents = [TermLatent(term, draws, observed) for term, draws in terms]
    latents = [latent for latent in latents if latent.is_readable]
    if not latents or len(observed) == 0:
        return None
    latent = JointLatent(latents)
    owners, parts = sparse_parts(latent)
    if not parts:
        return None
    n_draws = len(terms[0][1])
    law = _Law(latent, owners, parts, n_draws, derivatives)
    width = max(1, _BLOCK_VALUES // len(law.latent.pattern))
    mean, sd = np.empty((2, len(owners), n_draws), np.float32)

    def task(draws: slice) -> Callable[[], None]:
        def fill() -> None:
            mean[:, draws], sd[:, draws] = law.moments(draws, seed)

        return fill

    run([task(slice(first, first + width)) for first in range(0, n_draws, width)])
    return Shifts(observed[owners], mean.T, sd.T)


class _Law:
    """Arrays run over directions (twice, for a matrix), then rows, then draws if they vary."""

    def __init__(
        self,
        latent: JointLatent,
        owners: Ints,
        parts: list[Any],
        n_draws: int,
        derivatives: Callable[[], Derivatives],
    ) -> None:
        sizes = np.diff(latent.constraints.indptr)
        broken = np.flatnonzero(sum(abs(latent.constraints @ part).sum(axis=1) for part in parts))
        most = _MOST_MENDING // max(latent.design.shape)
        mended, left = np.split(broken[np.argsort(-sizes[broken], kind="stable")], [most])
        self.usable = np.array([abs(latent.constraints[left] @ part).sum(axis=0) == 0 for part in parts])
        self.breaks = [(latent.constraints[mended] @ part).T.tocsr() for part in parts]  # C e, a row each
        mends = mending(latent, mended) if len(mended) else np.empty((latent.size, 0))

        moves: Any = mends.any(axis=1) | (sum(abs(part).sum(axis=1) for part in parts) > 0)
        self.latent = JointLatent([term for term in latent.terms if moves[latent.values_of([term])].any()])
        values = latent.values_of(self.latent.terms)
        self.parts, self.mends, self.owners = [part[values] for part in parts], mends[values], owners
        self.pairs = [(k, j) for k in range(len(parts)) for j in range(k + 1)]
        self.local = sparse.vstack([self._form(self.parts[k], self.parts[j]) for k, j in self.pairs], "csr")
        self.mending_forms = self._plan_mending_forms(n_draws) if len(mended) else None

        design = self.latent.design
        self.spill = design @ self.mends  # what mending does to each observed row
        self.own_spill = np.array([_row_dots(breaks, self.spill[owners]) for breaks in self.breaks])
        self.reach = (
            np.array([design[owners].multiply(part.T).sum(axis=1) for part in self.parts]) - self.own_spill
        )
        self.others: Derivatives | None = None
        if np.abs(self.spill).max(initial=0) > 1e-7:
            self.others = derivatives()
            self.bend = self._spilled_form(self.others.curvature)
            precision = self._precision(self.latent.typical[:, None])[0][..., 0]
            rough = self._spilled_form(self.others.curvature_sd) > _ROUGHEST * precision
            self.usable &= ~rough[[self.pairs.index((k, k)) for k in range(len(parts))]]

    def _form(self, left: Any, right: Any) -> Any:
        """The map from Q's entries to u'Q v, for each column u of `left` and the same v of `right`."""
        row, column = self.latent.pattern.T
        mirrored = sparse.diags_array((row != column) * 1.0) @ left[column].multiply(right[row])
        return (left[row].multiply(right[column]) + mirrored).T

    def _spilled_form(self, weights: Floats) -> Floats:
        """The sum over the other rows of their weights times the products of two directions' spills."""
        total, own = self.spill.T @ (weights[:, None] * self.spill), weights[self.owners]
        return np.array(
            [
                _row_dots(self.breaks[k], self.breaks[j] @ total)
                - own * self.own_spill[k] * self.own_spill[j]
                for k, j in self.pairs
            ]
        )

    def _plan_mending_forms(self, n_draws: int) -> LinearMap:
        latent, some = self.latent, np.unique(np.linspace(0, n_draws - 1, _BASIS_DRAWS).astype(int))
        samples = (np.hstack([term.entries(slice(k, k + 1))[0] for term in latent.terms]) for k in some)
        sizes = np.sqrt(latent.matrix(latent.typical).diagonal())[latent.pattern].prod(axis=1)
        used = np.asarray(self.mends.any(axis=1))[latent.pattern].any(axis=1)
        return LinearMap(self._mending_form, samples, used / np.where(sizes > 0, sizes, 1))

    def _mending_form(self, entries: Floats) -> Floats:
        """What mending adds to D'Q D."""
        pulled = self.latent.matrix(entries) @ self.mends
        inner = self.mends.T @ pulled
        halves = [
            breaks @ inner / 2 - part.T @ pulled for breaks, part in zip(self.breaks, self.parts, strict=True)
        ]
        return np.hstack(
            [
                _row_dots(self.breaks[k], halves[j]) + _row_dots(self.breaks[j], halves[k])
                for k, j in self.pairs
            ]
        )

    def _precision(self, entries: Floats) -> tuple[Floats, Floats]:
        """The lower triangle of t's precision, and the same before mending, from a column for each draw."""
        total = local = (self.local @ entries).reshape(len(self.pairs), len(self.owners), -1)
        if self.mending_forms is not None:
            total = local + self.mending_forms(entries).reshape(local.shape)
        return (total if self.others is None else total + self.bend[..., None]), local

    def _slopes(self, pull: Floats, draws: slice) -> list[Floats]:
        """Of the log density of t, at 0. `pull` has Q z in a row for each draw."""
        through_mends = self.mends.T @ pull.T
        if self.others is not None:
            through_mends -= self.spill.T @ self.others.slope[draws].T
        pull = np.ascontiguousarray(pull.T)
        slopes = [
            breaks @ through_mends - part.T @ pull
            for breaks, part in zip(self.breaks, self.parts, strict=True)
        ]
        if self.others is None:
            return slopes
        return list(slopes + self.own_spill[..., None] * self.others.slope[draws, self.owners].T)

    def moments(self, draws: slice, seed: int) -> tuple[Floats, Floats]:
        """The mean and sd of a't."""
        entries, values = self.latent.state(draws, seed)
        slopes = self._slopes(_core.symmetric_products(self.latent.pattern, entries, values), draws)
        precision, local = self._precision(np.ascontiguousarray(entries.T))

        # Gaussian elimination, for all draws and rows at once, gives a'M^-1 slopes and a'M^-1 a.
        matrix, reach = dict(zip(self.pairs, precision, strict=True)), list(self.reach[..., None])
        mean = variance = np.zeros((1, 1))
        for k, usable in enumerate(self.usable[..., None]):
            sound = usable & (matrix[k, k] > 1e-9 * local[self.pairs.index((k, k))]) & np.isfinite(slopes[k])
            inverse = np.divide(1, matrix[k, k], out=np.zeros(sound.shape), where=sound)
            slope, gain = np.where(sound, slopes[k], 0), reach[k] * inverse
            mean, variance = mean + gain * slope, variance + gain * reach[k]
            for i in range(k + 1, len(reach)):
                ratio = matrix[i, k] * inverse
                reach[i], slopes[i] = reach[i] - ratio * reach[k], slopes[i] - ratio * slope
                for j in range(k + 1, i + 1):
                    matrix[i, j] = matrix[i, j] - ratio * matrix[j, k]
        return mean, np.sqrt(variance)


def _row_dots(left: Any, right: Floats) -> Floats:
    """Of a sparse matrix and a dense one."""
    return np.asarray(left.multiply(right).sum(axis=1)).ravel()
