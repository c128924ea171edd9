"""A sparse matrix that can be saved and handed to the compiled core, without the wait for SciPy's import."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbous.checks import Floats
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

Indices = NDArray[np.int32]


@record("sparse_columns", "n_rows values rows starts")
@dataclass(frozen=True, eq=False)
class SparseColumns(Plain):
    """Column j has `values` in `rows`, from starts[j] up to starts[j + 1]."""

    n_rows: int
    values: Floats
    rows: Indices
    starts: Indices

    @classmethod
    def of_scipy(cls, matrix: Any) -> SparseColumns:
        """A copy of a SciPy sparse matrix."""
        own = matrix.tocsc(copy=True)
        own.sum_duplicates()
        return cls._checked(matrix.shape[0], own.data, own.indices, own.indptr)

    @classmethod
    def of_array(cls, matrix: Floats) -> SparseColumns:
        kept = np.ascontiguousarray(matrix.T != 0)
        rows = np.broadcast_to(np.arange(len(matrix), dtype=np.int32), kept.shape)[kept]
        return cls._checked(len(matrix), matrix.T[kept], rows, np.append(0, kept.sum(axis=1).cumsum()))

    @classmethod
    def _checked(cls, n_rows: int, values: Any, rows: Any, starts: Any) -> SparseColumns:
        if len(values) >= 2**31:
            raise ValueError(f"X has {len(values):,} values other than zero; the limit is {2**31 - 1:,}")
        return cls(
            n_rows, np.asarray(values, np.float64), np.asarray(rows, np.int32), np.asarray(starts, np.int32)
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.starts) - 1

    @property
    def parts(self) -> tuple[int, Floats, Indices, Indices]:
        return self.n_rows, self.values, self.rows, self.starts

    @property
    def columns(self) -> NDArray[np.intp]:
        """The column of each value."""
        return np.repeat(np.arange(self.shape[1]), np.diff(self.starts))

    def after_ones(self) -> SparseColumns:
        """With a column of ones in front."""
        n = self.n_rows
        values, rows = np.append(np.ones(n), self.values), np.append(np.arange(n), self.rows)
        return self._checked(n, values, rows, np.append(0, n + self.starts.astype(np.int64)))

    def less_first(self) -> SparseColumns:
        """Without its first row and its first column."""
        kept = (self.rows > 0) & (self.columns > 0)
        starts = np.append(0, kept.cumsum())[self.starts[1:]]
        return self._checked(self.n_rows - 1, self.values[kept], self.rows[kept] - 1, starts)

    def for_products(self) -> Any:
        """A matrix that takes `@` and rows by index: NumPy's if it is small, and else SciPy's."""
        if math.prod(self.shape) <= max(2**16, 2 * len(self.values)):
            matrix = np.zeros(self.shape)
            matrix[self.rows, self.columns] = self.values
            return matrix
        from scipy.sparse import csc_array

        return csc_array((self.values, self.rows, self.starts), self.shape).tocsr()
