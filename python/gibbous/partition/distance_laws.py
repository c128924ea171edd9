"""The hyperparameters that `ppmx` gives a DistanceModule.

As in Natarajan and others (2024), one gamma distribution is fitted to the distances within the groups of a
first clustering, and another to those between them. Each rate's prior is as sharp as that fit. Left at that,
the model cuts off every item on the edge of a group as a cluster of one. So each distance is first divided by
the local scales of its two items (Zelnik-Manor and Perona 2004).
"""

from __future__ import annotations

import numpy as np

from gibbous.checks import Floats
from gibbous.partition.distances import BETWEEN, WITHIN
from gibbous.partition.pilot_groups import pilot_groups

_MOST_PILOT_ITEMS = 500
_LARGEST_SHAPE = 1000.0  # for distances that are all but equal
#: Where there are no groups, a second cluster would have to lie this many times the usual distance away.
_REMOTE = 10.0
#: An item this many times as remote as nearly all the others would hide their groups, and is passed over.
_OUTLYING = 3.0


def local_scales(distances: Floats) -> Floats:
    """For each row, the root of its mean distance to the nearest sqrt(n) of the n items, past the nearest of
    all, which for a fitted item is itself."""
    count = min(round(distances.shape[1] ** 0.5), distances.shape[1] - 1)
    nearest = np.partition(distances, count, axis=1)[:, : count + 1]
    return np.asarray(np.sqrt((nearest.sum(axis=1) - nearest.min(axis=1)) / count))


def estimate_laws(distances: Floats, scaled: Floats) -> tuple[dict[str, float], int, float]:
    """The six hyperparameters for `scaled`, the number of groups behind them, and a ceiling for `scaled`,
    beyond which one outlier would outweigh the laws. No distance may be 0."""
    rng = np.random.default_rng(0)  # the model must not depend on the seed of its chains
    chosen = np.arange(len(distances))
    if len(chosen) > _MOST_PILOT_ITEMS:
        chosen = rng.choice(chosen, _MOST_PILOT_ITEMS, replace=False)
    remoteness = np.median(distances[np.ix_(chosen, chosen)], axis=1)
    chosen = chosen[remoteness <= _OUTLYING * np.quantile(remoteness, 0.95, method="lower")]
    distances, scaled = (matrix[np.ix_(chosen, chosen)] for matrix in (distances, scaled))
    groups, pairs = pilot_groups(distances / distances.mean(), rng), np.triu_indices(len(distances), 1)
    together = (groups[:, None] == groups)[pairs]
    inside = scaled[pairs][together]
    outside = scaled[pairs][~together] if groups.any() else _REMOTE * inside
    values = (*_law(inside), *_law(outside))
    return (
        dict(zip((*WITHIN, *BETWEEN), values, strict=True)),
        int(groups.max()) + 1,
        _OUTLYING * float(scaled.max()),
    )


def _law(values: Floats) -> tuple[float, float, float]:
    """The likeliest shape, by Minka's (2002) closed form, and the shape and rate of the rate's posterior."""
    gap = max(np.log(values.mean()) - np.log(values).mean(), 0.5 / _LARGEST_SHAPE)
    shape = float((3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap))
    return shape, shape * len(values), float(values.sum())
