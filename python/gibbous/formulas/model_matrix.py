"""A design matrix kept as its factors' codes and its numbers, so that a level costs no column of zeros."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gibbous.checks import Floats, Ints, require_rows

INTERCEPT = "Intercept"
_MOST_DENSE = 32


@dataclass(frozen=True)
class Coded:
    """One variable's columns: `numbers`, or else a 1 in column codes[i] of row i, and none for code -1."""

    names: list[str]
    numbers: Floats | None = None
    #: With `numbers`, the row of it that each row takes.
    codes: Ints | None = None


class ModelMatrix:
    """Blocks of columns. A block has every product of its variables' columns, the first varying fastest."""

    def __init__(self, n_rows: int, blocks: list[Sequence[Coded]]) -> None:
        self._blocks = blocks
        self.shape = (n_rows, sum(map(_width, blocks)))

    @cached_property
    def names(self) -> list[str]:
        return [
            ":".join(names[::-1]) or INTERCEPT
            for block in self._blocks
            for names in itertools.product(*(coded.names for coded in block[::-1]))
        ]

    def array(self) -> Any:
        """A SciPy `csc_array` if the columns are many and some are dummies, and else a NumPy array."""
        has_dummies = any(coded.numbers is None for block in self._blocks for coded in block)
        return self._sparse() if has_dummies and self.shape[1] > _MOST_DENSE else self.dense()

    def dense(self) -> Floats:
        matrix = np.zeros(self.shape, order="F")
        for column, rows, values in self._columns():
            matrix[rows, column] = values
        return matrix

    def _sparse(self) -> Any:
        from scipy.sparse import csc_array

        values, rows = [np.empty(0)] * (self.shape[1] + 1), [np.empty(0, np.int64)] * (self.shape[1] + 1)
        for column, own_rows, own_values in self._columns():
            kept = np.flatnonzero(own_values)
            values[column + 1] = own_values[kept]
            rows[column + 1] = kept if isinstance(own_rows, slice) else own_rows[kept]
        starts = np.cumsum([len(own) for own in rows])
        return csc_array((np.concatenate(values), np.concatenate(rows), starts), self.shape)

    def _columns(self) -> Iterator[tuple[int, Ints | slice, Floats]]:
        """Each column's number, the sorted rows where its dummies are all 1, and its values there."""
        start = 0
        for block in self._blocks:
            strides = [_width(block[:k]) for k in range(len(block))]
            numeric = [(c, stride) for c, stride in zip(block, strides, strict=True) if c.numbers is not None]
            for cell, rows in self._cells(block, strides):
                count = self.shape[0] if isinstance(rows, slice) else len(rows)
                for chosen in itertools.product(*(range(len(coded.names)) for coded, _ in numeric)):
                    column, values = start + cell, np.ones(count)
                    for k, (coded, stride) in zip(chosen, numeric, strict=True):
                        assert coded.numbers is not None
                        column += k * stride
                        with np.errstate(over="ignore", invalid="ignore"):
                            values *= coded.numbers[:, k][rows if coded.codes is None else coded.codes[rows]]
                    if len(numeric) > 1 and not (finite := np.isfinite(values)).all():
                        good = np.ones(self.shape[0], bool)
                        good[rows] = finite
                        require_rows(good, self.names[column], "be finite")
                    yield column, rows, values
            start += _width(block)

    def _cells(self, block: Sequence[Coded], strides: list[int]) -> Iterator[tuple[int, Ints | slice]]:
        """Each combination of the block's dummies that has rows: its first column in the block, and those."""
        if all(coded.numbers is not None for coded in block):
            yield 0, slice(None)
            return
        cells, inside = np.zeros(self.shape[0], np.int64), np.ones(self.shape[0], bool)
        for coded, stride in zip(block, strides, strict=True):
            if coded.numbers is None and coded.codes is not None:
                cells += stride * coded.codes
                inside &= coded.codes >= 0
        rows = np.flatnonzero(inside)
        rows = rows[np.argsort(cells[rows].astype(np.min_scalar_type(_width(block))), kind="stable")]
        for members in np.split(rows, np.flatnonzero(np.diff(cells[rows])) + 1):
            if len(members):
                yield int(cells[members[0]]), members


def _width(block: Sequence[Coded]) -> int:
    return math.prod(len(coded.names) for coded in block)
