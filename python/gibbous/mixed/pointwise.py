"""Each case's log likelihood in each draw, plain or with the case's own effects integrated out.

A case is a row, or all the rows of a unit if the likelihood has units.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gibbous.checks import Floats, Ints
from gibbous.families import Likelihood, Observations
from gibbous.mixed.room import allocate
from gibbous.mixed.rows import Chunk, Parameters, Rows, in_order, map_chunks
from gibbous.sampling.threads import at_most

if TYPE_CHECKING:
    from gibbous.mixed.own_effects.conditionals import Shifts

#: Makes a few rows, with a column for each case, from two matrices of cases by draws: the log likelihood
#: with own effects integrated out, which it may reorder, and the plain one.
Reduction = Callable[[Floats, Floats], Floats]
#: The mean and the sd of the change in one predictor, draws by cases.
_Law = tuple[int, Floats, Floats]

_MOST_INTEGRATED = 2  # predictors at once. Each multiplies the work; any others are left to the reweighting.


class LeftOut(NamedTuple):
    """A run of cases, with what it takes to leave each one out."""

    first: int
    rows: Observations
    eta: list[Floats]
    parameters: Floats
    log_likelihood: Floats  #: draws by cases, with their own effects integrated out
    laws: list[_Law]  #: of those effects, given all else


@dataclass(frozen=True)
class _Cases:
    """Some cases in some draws."""

    likelihood: Likelihood
    rows: Observations
    eta: list[Floats]  #: for each predictor, draws by rows
    parameters: Floats

    def _by_case(self, values: Floats) -> Floats:
        return values if self.rows.units is None else values[:, self.rows.last_rows]

    def log_density(self) -> Floats:
        """Draws by cases."""
        return self._by_case(
            self.likelihood.build().log_likelihood(self.rows.build(), self.eta, self.parameters)
        )

    def predictor(self, k: int) -> Floats:
        """Draws by cases: its value on each one's last row."""
        return self._by_case(self.eta[k])

    def take(self, cases: Ints) -> _Cases:
        rows = np.flatnonzero(np.isin(self.rows.case_of_row, cases))
        eta = [np.asfortranarray(own[:, rows]) for own in self.eta]
        return _Cases(self.likelihood, self.rows.take(rows), eta, self.parameters)

    def moved(self, k: int, to: Floats, draws: Ints | slice = slice(None)) -> _Cases:
        """In these draws, with `predictor(k)` at `to`. All the rows of a unit move together."""
        if self.rows.units is not None:
            to = self.eta[k][draws] + (to - self.predictor(k)[draws])[:, self.rows.units]
        eta = [to if j == k else own[draws] for j, own in enumerate(self.eta)]
        return _Cases(self.likelihood, self.rows, eta, self.parameters[draws])

    def log_integral(self, laws: list[_Law]) -> Floats:
        """The log of the likelihood's mean over independent normal changes of some predictors."""
        from gibbous.mixed.own_effects.quadrature import log_integral

        if not laws:
            return self.log_density()
        (k, shift, sd), *others = laws

        def inner(at: Floats, draws: Ints | slice) -> Floats:
            return self.moved(k, at, draws).log_integral([(j, a[draws], b[draws]) for j, a, b in others])

        return log_integral(inner, self.predictor(k), shift, sd)

    def integrated(self, plain: Floats, laws: list[_Law]) -> Floats:
        """`plain`, which is cases by draws, with `log_integral` for each case that the laws move."""
        chosen = np.unique(
            np.concatenate([np.empty(0, np.int64), *(np.flatnonzero(sd.any(axis=0)) for _, _, sd in laws)])
        )
        if not len(chosen):
            return plain
        values = plain.copy()
        values[chosen] = (
            self.take(chosen).log_integral([(k, a[:, chosen], b[:, chosen]) for k, a, b in laws]).T
        )
        return values

    def derivatives(self, k: int) -> Floats:
        """By central differences: the slope in each draw, then the mean and sd of minus the curvature."""
        eta = np.nan_to_num(self.predictor(k), neginf=0)
        step = np.maximum(eta.std(axis=0) / 4, 1e-12)
        below, here, above = (self.moved(k, eta + side * step).log_density() for side in (-1, 0, 1))
        curvature = (2 * here - below - above) / step**2
        return np.vstack(
            [(above - below) / (2 * step), curvature.mean(axis=0).clip(0), curvature.std(axis=0)]
        )


@dataclass(frozen=True)
class Pointwise:
    likelihood: Likelihood
    observations: Observations
    parameters: Parameters
    rows: Rows
    seed: int
    n_threads: int

    def plain(self, reduce: Callable[[Floats], Floats] | None = None) -> Floats:
        """Draws by cases, or the columns that `reduce` makes of each chunk (cases by draws)."""

        def work(cases: _Cases, first: int) -> Floats:
            values = cases.log_density()
            return values if reduce is None else reduce(np.ascontiguousarray(values.T))

        return self._gather(work)

    def each_case(self, reduce: Callable[[Floats, Floats], Floats]) -> Floats:
        """The columns that `reduce` makes of the first predictor and the log likelihood, draws by cases."""
        return self._gather(lambda cases, _: reduce(cases.predictor(0), cases.log_density()))

    def integrated(self, reduce: Reduction) -> Floats:
        """For the fitted rows only."""
        laws_of = self._own_laws()

        def work(cases: _Cases, first: int) -> Floats:
            plain = np.ascontiguousarray(cases.log_density().T)
            return reduce(cases.integrated(plain, laws_of(first, len(plain))), plain)

        return self._gather(work)

    def left_out(self, work: Callable[[LeftOut], Floats]) -> Floats:
        """The columns that `work` makes, one for each fitted row."""
        laws_of = self._own_laws()

        def of_cases(cases: _Cases, first: int) -> Floats:
            plain = cases.log_density().T
            laws = laws_of(first, len(plain))
            return work(
                LeftOut(first, cases.rows, cases.eta, cases.parameters, cases.integrated(plain, laws).T, laws)
            )

        return self._gather(of_cases, by_row=True)

    def _own_laws(self) -> Callable[[int, int], list[_Law]]:
        """Gives those of a run of cases, from the number of the first and their count."""
        shifts: dict[int, Shifts] = {}
        for k in range(len(self.parameters.terms)):
            if len(shifts) < _MOST_INTEGRATED and (found := self._own_shifts(k)) is not None:
                shifts[k] = found
        owners = {k: self.observations.case_of_row[own.rows] for k, own in shifts.items()}

        def laws_of(first: int, count: int) -> list[_Law]:
            laws = []
            for k, own in shifts.items():
                span = slice(*np.searchsorted(owners[k], [first, first + count]))
                shift, sd = np.zeros((2, count, self.parameters.count))
                shift[owners[k][span] - first], sd[owners[k][span] - first] = (
                    own.mean[:, span].T,
                    own.sd[:, span].T,
                )
                laws.append((k, shift.T, sd.T))
            return laws

        return laws_of

    def _own_shifts(self, k: int) -> Shifts | None:
        """Those of predictor k. A case's last row stands for it, so terms that vary within it are held."""
        from gibbous.mixed.own_effects.conditionals import Derivatives, own_shifts  # SciPy is slow to import

        rows, offset, terms = self.observations, self.rows.offsets[0], self.parameters.terms[k]
        exposed = np.ones(len(rows), bool) if offset is None else np.isfinite(offset)
        observed = np.flatnonzero(rows.case_totals(exposed))
        if rows.units is not None:
            shares = [term.predictor(draws[:2])(slice(None)) for term, draws in terms]
            last = rows.last_rows[rows.units]
            terms = [pair for pair, own in zip(terms, shares, strict=True) if np.allclose(own, own[:, last])]

        def derivatives() -> Derivatives:
            table = self._gather(lambda cases, _: cases.derivatives(k), np.float32)
            table = table if len(observed) == table.shape[1] else table[:, observed]
            return Derivatives(table[:-2], *table[-2:].astype(np.float64))

        def run(tasks: list[Callable[[], None]]) -> None:
            list(in_order(iter(tasks), self.n_threads))

        with at_most(self.n_threads):
            return own_shifts(terms, rows.last_rows[observed], derivatives, self.seed + k, run)

    def _of_chunk(self, work: Callable[[_Cases, int], Floats], chunk: Chunk) -> tuple[int, Floats]:
        first = int(self.observations.case_of_row[chunk.first])
        cases = _Cases(self.likelihood, self.observations.take(chunk.rows), chunk.eta, self.parameters.own)
        return first, work(cases, first)

    def _gather(
        self, work: Callable[[_Cases, int], Floats], dtype: type | None = None, *, by_row: bool = False
    ) -> Floats:
        """`work` gets a run of cases and the number of the first, and makes a column for each, or for each
        of their rows."""
        result = None
        chunks = map_chunks(
            partial(self._of_chunk, work), self.parameters, self.rows, self.seed, self.n_threads
        )
        for rows, (first, values) in chunks:
            if result is None:
                shape = len(values), len(self.observations if by_row else self.observations.last_rows)
                result = allocate(*shape) if dtype is None else np.empty(shape, dtype)
            result[:, rows if by_row else slice(first, first + values.shape[1])] = values
        assert result is not None
        return result
