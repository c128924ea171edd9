"""Draws GPs jointly at more new rows than memory can hold at once, so that totals keep their spread.

The rows are halved across their widest axis until they fit. Before each cut, points that cover both halves
are drawn jointly, and tie the halves together. A group is cut only once it is alone and still too large.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gibbous.checks import Floats, Ints
from gibbous.mixed.room import require_room
from gibbous.terms.shares import Share

_BATCH_VALUES = 2**25  # draws times rows that are held at once
_FEWEST_ROWS = 256
_ROWS_TO_A_TIE = 8


def joint_batches(
    shares: list[Share], n_draws: int, groups: Ints | None
) -> Iterator[tuple[Ints, list[Share]]]:
    """The rows of each batch, and shares that are joint over them. At least one must be kriged.

    `groups` numbers the sets of rows that will be summed. Without it, all rows are one batch.
    """
    fields = [share.kriged for share in shares if share.kriged]
    points = np.hstack([field.points / (np.ptp(field.points, axis=0).max() or 1) for field in fields])
    # The fit already holds as many values as it has sites, and each batch costs a search tree over them.
    most = max(
        _BATCH_VALUES // (n_draws * max(field.n_fields for field in fields)),
        _FEWEST_ROWS,
        *(field.n_sites for field in fields),
    )

    if groups is None:
        require_room(n_draws, len(points) * (1 + sum(field.n_fields for field in fields)))

    def visit(rows: Ints, known: list[Share]) -> Iterator[tuple[Ints, list[Share]]]:
        fits = groups is None or len(rows) <= most
        count = len(rows) if fits else most // _ROWS_TO_A_TIE
        known = [own.knowing(rows, count) for own in known]
        if groups is None or fits:
            yield rows, known
            return
        first = _first_half(points[rows], groups[rows])
        yield from visit(rows[first], known)
        yield from visit(rows[~first], known)

    return visit(np.arange(len(points)), shares)


def _first_half(points: Floats, groups: Ints) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    """Marks about half of the rows: whole groups by their centres, or of a single group the rows."""
    pieces = np.unique(groups, return_inverse=True)[1] if np.ptp(groups) else np.arange(len(groups))
    sizes = np.bincount(pieces)
    centres = np.array([np.bincount(pieces, axis) / sizes for axis in points.T])
    order = np.argsort(centres[np.ptp(centres, axis=1).argmax()], kind="stable")
    count = 1 + np.abs(np.cumsum(sizes[order])[:-1] - len(pieces) / 2).argmin()
    return np.isin(pieces, order[:count])
