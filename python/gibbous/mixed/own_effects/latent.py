"""The latent values of several terms side by side, as the compiled terms describe them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from gibbous import _core
from gibbous.checks import Floats, Ints
from gibbous.terms.base import Term

#: A predictor is held fixed by a precision this many times its prior's: the root of 1 / machine epsilon,
#: where what it lets slip and what rounding loses are equally small.
_STIFF = 1e8


class Latent:
    """Values z ~ N(0, Q^-1) given C z = 0, which add `design` z to the predictor of the observed rows."""

    design: Any  #: CSR, with no stored zeros
    pattern: Any  #: a (row, column) for each entry of Q's lower triangle
    typical: Floats  #: those entries in a typical draw
    constraints: Any  #: C, as CSR
    anchors: Ints
    is_border: Any

    @property
    def size(self) -> int:
        return len(self.is_border)

    def matrix(self, entries: Floats) -> Any:
        """The whole of Q, as CSR."""
        lower = sparse.csr_array((entries, tuple(self.pattern.T)), shape=(self.size, self.size))
        return lower + sparse.tril(lower, -1).T

    def solve_pinned(self, entries: Floats, shares: Floats, linear: Any, seed: int | None) -> Floats:
        """For each row of `shares`, the mean of z, or with a `seed` a draw, given that `design` z is that row
        or as near to it as can be. `entries` has a row for each, or one for all; `linear` is added to the
        log density's slope at 0."""
        gaussian, gram, diagonal_of, reach = self._pinned
        stiffness = _STIFF / ((1 / (entries @ diagonal_of)) @ reach)[:, None]
        linear = linear + stiffness * (shares @ self.design)
        return gaussian.solve(np.hstack([entries, stiffness * gram]), linear, seed)

    @cached_property
    def _pinned(self) -> tuple[_core.SparseGaussian, Floats, Any, Floats]:
        """The plan for Q + A'A, and A'A's entries. Then what sets the scale of a row's prior variance: the
        map from entries to Q's diagonal, and each value's mean square in the design."""
        gram = sparse.tril(self.design.T @ self.design).tocoo()
        starts = self.constraints.indptr
        sums = [
            (self.constraints.indices[first:last], self.constraints.data[first:last])
            for first, last in pairwise(starts)
        ]
        pattern = np.vstack([self.pattern, np.column_stack([gram.row, gram.col])])
        gaussian = _core.SparseGaussian(self.is_border.tolist(), pattern, sums, self.anchors)
        on = np.flatnonzero(self.pattern[:, 0] == self.pattern[:, 1])
        diagonal_of = sparse.csc_array(
            (np.ones(len(on)), (on, self.pattern[on, 0])), shape=(len(self.pattern), self.size)
        )
        # A border's prior may be far wider than a field's beside it, or absent, and is no guide.
        counted = ~self.is_border | self.is_border.all()
        reach = gram.diagonal()[counted] / self.design.shape[0]
        return gaussian, gram.data, diagonal_of[:, counted], reach + (not reach.any())


class TermLatent(Latent):
    """One term's, with its draws."""

    def __init__(self, term: Term, draws: Floats, observed: Ints) -> None:
        self._term, self._draws, self._observed, self._built = term, draws, observed, term.build()
        structure = _core.term_structure(self._built)
        n_sparse, border = structure["n_sparse"], structure["border"]
        border = border[observed] if border.size else np.empty((len(observed), 0))
        self.is_readable = _core.gives_precision(self._built)  #: Gaussian, with a precision that a draw gives
        self.is_border = np.arange(n_sparse + border.shape[1]) >= n_sparse
        self.pattern, self.anchors = np.column_stack(structure["pattern"]), structure["anchors"]
        self._offset = structure["offset"][observed] if len(structure["offset"]) else 0

        indexed = sparse.csr_array((len(observed), n_sparse))
        for index, weight in structure["indexed"]:
            values = weight[observed] if len(weight) else np.ones(len(observed))
            indexed += sparse.csr_array(
                (values, index[observed], np.arange(len(observed) + 1)), indexed.shape
            )
        self.design = sparse.hstack([indexed, sparse.csr_array(border)], format="csr")
        self.design.eliminate_zeros()

        sums = [(np.empty(0, int), np.empty(0)), *structure["constraints"]]
        index, weight = map(np.concatenate, zip(*sums, strict=True))
        starts = np.cumsum([len(own) for own, _ in sums])
        self.constraints = sparse.csr_array((weight, index, starts), shape=(len(sums) - 1, self.size))

        # A whole draw, since the summaries' separate medians need not be a valid set of correlations.
        self._summaries = np.ascontiguousarray(draws[:, : len(term.summary_names)])
        ranks = self._summaries.argsort(axis=0).argsort(axis=0)
        middle = np.abs(ranks - len(ranks) / 2).max(axis=1, initial=0).argmin()
        self.typical = self.entries(slice(middle, middle + 1))[0]
        self._reports_values = _core.reports_values(self._built)

    def entries(self, draws: slice) -> Floats:
        return _core.term_precisions(self._built, self._summaries[draws])

    def state(self, draws: slice, seed: int) -> tuple[Floats, Floats]:
        """Q's entries and z, for these draws. If the fit holds only a function of z, such as the sum of two
        parts, z is drawn again given the term's share of the predictor, which is all that the data see."""
        entries = self.entries(draws)
        if self._reports_values:
            return entries, self._draws[draws, self._summaries.shape[1] :]
        shares = self._term.predictor(self._draws[draws])(self._observed) - self._offset
        return entries, self.solve_pinned(entries if self._summaries.size else entries[:1], shares, 0, seed)


class JointLatent(Latent):
    def __init__(self, terms: Sequence[TermLatent]) -> None:
        self.terms = terms
        starts = np.cumsum([0] + [term.size for term in terms]).tolist()
        self.design = sparse.hstack([term.design for term in terms], format="csr")
        self.pattern = np.vstack([term.pattern + start for term, start in zip(terms, starts, strict=False)])
        self.anchors = np.hstack([term.anchors + start for term, start in zip(terms, starts, strict=False)])
        self.typical = np.hstack([term.typical for term in terms])
        self.constraints = sparse.block_diag([term.constraints for term in terms], format="csr")
        self.is_border = np.hstack([term.is_border for term in terms])

    def values_of(self, chosen: Sequence[TermLatent]) -> Ints:
        """The positions in z of these terms' values."""
        return np.flatnonzero(np.hstack([np.full(term.size, term in chosen) for term in self.terms]))

    def state(self, draws: slice, seed: int) -> tuple[Floats, Floats]:
        seeds = np.random.SeedSequence([seed, 3, draws.start]).generate_state(len(self.terms), np.uint64)
        states = [term.state(draws, own) for term, own in zip(self.terms, seeds.tolist(), strict=True)]
        entries, values = map(np.hstack, zip(*states, strict=True))
        return entries, values
