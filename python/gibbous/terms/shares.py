"""A term's share of the linear predictor, for any rows that are asked for.

Most shares at new rows are joint draws already. A Gaussian process's are not: each new point is kriged alone,
so that a raster of any size can be done in chunks. Sums over rows need the points tied together, which
`Share.knowing` does for as many as memory allows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gibbous.checks import Floats, Ints

#: Some rows: a slice, or their numbers.
Span: TypeAlias = slice | Ints
#: Maps rows to the term's share of their linear predictor: a new array, draws by rows.
Predictor: TypeAlias = Callable[[Span], Floats]


@dataclass(frozen=True)
class Kriged:
    """What a share needs in order to be drawn jointly over its rows."""

    points: Floats  #: of each row
    n_sites: int  #: whose values the fit holds
    n_fields: int  #: how many values it keeps for each draw and tied row
    tie: Callable[[Ints, int], Share]


@dataclass(frozen=True)
class Share:
    """A `Predictor`. Where it is `kriged`, its rows are independent given the sites that it knows."""

    at: Predictor
    kriged: Kriged | None = None

    def __call__(self, rows: Span) -> Floats:
        return self.at(rows)

    def knowing(self, rows: Ints, most: int) -> Share:
        """The same share, with up to `most` points that cover these rows evenly drawn jointly and kept."""
        return self.kriged.tie(rows, most) if self.kriged and len(rows) else self


def combined(
    parts: Sequence[Share],
    used_at: Callable[[int, Ints], NDArray[np.bool_]],
    mix: Callable[[Sequence[Share], Ints], Floats],
    n_rows: int,
    per_row: int,
) -> Share:
    """The share mix(parts, rows). used_at(k, rows) marks those rows that need part k, and a row needs at most
    `per_row` parts. The parts that are kriged must all give a row the same point."""

    def at(rows: Span) -> Floats:
        return mix(parts, np.arange(*rows.indices(n_rows)) if isinstance(rows, slice) else rows)

    def tie(rows: Ints, most: int) -> Share:
        tied = [part.knowing(rows[used_at(k, rows)], most) for k, part in enumerate(parts)]
        return combined(tied, used_at, mix, n_rows, per_row)

    kriged = [part.kriged for part in parts if part.kriged]
    if not kriged:
        return Share(at)
    n_sites, n_fields = max(own.n_sites for own in kriged), per_row * max(own.n_fields for own in kriged)
    return Share(at, Kriged(kriged[0].points, n_sites, n_fields, tie))
