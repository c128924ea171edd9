"""Columns that are spread evenly over their range, such as a month, a dose or a position on a transect.

No bell curve has such sharp edges, so enough rows would cut one into clusters. Its normal scores have none.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from gibbous.checks import Floats

_FEWEST_ROWS = 150
_WIDEST = 3.75  # standard deviations in the range; a uniform has 3.46
_BINS, _CHI_SQUARED = (
    10,
    21.7,
)  # which a uniform sample exceeds once in a hundred, and two humps nearly always
_MOST_CORRELATION = 0.4  # a stronger straight relation would show as a curve in the scores


def flat_ranges(values: Floats) -> Floats:
    """Two rows, the ends of each flat column that is little related to the others. The rest have NaN."""
    ranges = np.full((2, values.shape[1]), np.nan)
    related = (pd.DataFrame(values).corr().abs() > _MOST_CORRELATION).sum() > 1
    for k in np.flatnonzero(~related):
        column = values[~np.isnan(values[:, k]), k]
        if len(column) < _FEWEST_ROWS or not 0 < np.ptp(column) < _WIDEST * column.std():
            continue
        counts = np.histogram(column, _BINS)[0]
        if _BINS * counts.var() / counts.mean() < _CHI_SQUARED:
            ranges[:, k] = column.min(), column.max()
    return ranges


def rounded_off(values: Floats, ranges: Floats, n_fitted: int) -> Floats:
    """The flat columns as normal scores. A value beyond the range counts as its end."""
    flat = ~np.isnan(ranges[0])
    if not flat.any():
        return values
    from scipy.special import ndtri

    shares = ((values - ranges[0]) / (ranges[1] - ranges[0])).clip(0, 1)
    return np.where(flat, ndtri((1 + (n_fitted - 1) * shares) / (n_fitted + 1)), values)
