"""Each row's log likelihood in each draw, plain or with the row's own effects integrated out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gibbous.checks import Floats, Ints
from gibbous.mixed import families
from gibbous.mixed.row_predictions import allocate
from gibbous.mixed.rows import Chunk, Parameters, Rows, in_order, map_chunks
from gibbous.sampling.threads import at_most
from gibbous.terms.base import Span

#: Makes a few rows, with a column for each observation, from two matrices of observations by draws: the log
#: likelihood with own effects integrated out, which it may reorder, and the plain one.
Reduction = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Pointwise:
    family: str
    y: Floats
    trials: Floats | None
    parameters: Parameters
    rows: Rows
    seed: int
    n_threads: int

    def log_density(self, eta: Floats, rows: Span, draws: Ints | slice = slice(None)) -> Floats:
        """Of these rows, at predictors `eta` (these draws by rows), which it overwrites."""
        trials = None if self.trials is None else self.trials[rows]
        size = None if self.parameters.size is None else self.parameters.size[draws]
        return families.log_likelihood(self.family, eta, self.y[rows], trials, size)

    def plain(self, reduce: Callable[[Floats], Floats] | None = None) -> Floats:
        """Draws by rows, or the columns that `reduce` makes of each chunk (rows by draws)."""

        def work(chunk: Chunk) -> Floats:
            values = self.log_density(chunk.eta, chunk.rows)
            return values if reduce is None else reduce(np.ascontiguousarray(values.T))

        return self._gather(work)

    def integrated(self, reduce: Reduction) -> Floats:
        """For the fitted rows only."""
        from gibbous.mixed.own_effects.conditionals import Derivatives, own_shifts  # SciPy is slow to import
        from gibbous.mixed.own_effects.quadrature import log_integral

        exposed = True if self.rows.offset is None else np.isfinite(self.rows.offset)
        observed = np.flatnonzero(~np.isnan(self.y) & exposed)

        def derivatives() -> Derivatives:
            table = self._gather(self._derivatives, np.float32)
            table = table if len(observed) == self.rows.count else table[:, observed]
            return Derivatives(table[:-2], *table[-2:].astype(np.float64))

        def run(tasks: list[Callable[[], None]]) -> None:
            list(in_order(iter(tasks), self.n_threads))

        with at_most(self.n_threads):
            shifts = own_shifts(self.parameters.terms, observed, derivatives, self.seed, run)
        if shifts is None:
            return self.plain(lambda values: reduce(values, values))

        def work(chunk: Chunk) -> Floats:
            own = slice(*np.searchsorted(shifts.rows, [chunk.first, chunk.first + chunk.eta.shape[1]]))
            rows = shifts.rows[own]
            eta = np.asfortranarray(chunk.eta[:, rows - chunk.first])
            plain = np.ascontiguousarray(self.log_density(chunk.eta, chunk.rows).T)
            values = plain.copy()
            if len(rows):
                shift, sd = (np.asfortranarray(part[:, own], np.float64) for part in (shifts.mean, shifts.sd))
                values[rows - chunk.first] = log_integral(
                    lambda at, draws: self.log_density(at, rows, draws), eta, shift, sd
                ).T
            return reduce(values, plain)

        return self._gather(work)

    def _derivatives(self, chunk: Chunk) -> Floats:
        """By central differences: the slope in each draw, then the mean and sd of minus the curvature."""
        eta = np.nan_to_num(chunk.eta, neginf=0)
        step = np.maximum(eta.std(axis=0) / 4, 1e-12)
        below, here, above = (self.log_density(eta + side * step, chunk.rows) for side in (-1, 0, 1))
        curvature = (2 * here - below - above) / step**2
        return np.vstack(
            [(above - below) / (2 * step), curvature.mean(axis=0).clip(0), curvature.std(axis=0)]
        )

    def _gather(self, work: Callable[[Chunk], Floats], dtype: type | None = None) -> Floats:
        result = None
        for span, values in map_chunks(work, self.parameters, self.rows, self.seed, self.n_threads):
            if result is None:
                shape = len(values), self.rows.count
                result = allocate(*shape) if dtype is None else np.empty(shape, dtype)
            result[:, span] = values
        assert result is not None
        return result
