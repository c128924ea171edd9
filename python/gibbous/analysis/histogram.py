"""Mean responses of many rows whose one predictor is moved by many amounts.

The rows' weights are shared between the two nearest points of a fine grid, in each draw, and the grid's
points then stand for the rows. That errs by about step^2 / 12 times the response's second derivative.
"""

from __future__ import annotations

import numpy as np

from gibbous.checks import Floats, Ints
from gibbous.families import Observations
from gibbous.mixed.row_predictions import Prediction
from gibbous.mixed.rows import Chunk, map_chunks

POINTS = 1024


def shifted_means(request: Prediction, ends: tuple[float, float], shifts: Floats) -> Floats | None:
    """`shifts` runs over draws, amounts and the request's groups, and the result over those and categories.
    None if a predictor lies beyond the grid's `ends`."""
    groups, parameters = request.groups, request.parameters
    assert groups is not None
    grid, step = np.linspace(*ends, POINTS, retstep=True)
    shares = np.zeros((len(groups.labels), parameters.count, POINTS))

    def placed(chunk: Chunk) -> tuple[Ints, Floats, Floats] | None:
        places = (chunk.eta[0].T - grid[0]) / step
        if not (places.min() >= 0 and places.max() < POINTS - 1):
            return None
        below, weights = places.astype(np.int64), groups.weights[chunk.rows, None]
        above = (places - below) * weights
        below += POINTS * (groups.codes[chunk.rows, None] * parameters.count + np.arange(parameters.count))
        return below.ravel(), (weights - above).ravel(), above.ravel()

    run = request.seed, request.n_threads
    for _, found in map_chunks(placed, parameters, request.rows, *run, joint=True, groups=groups.codes):
        if found is None:
            return None
        np.add.at(shares.reshape(-1), found[0], found[1])
        np.add.at(shares.reshape(-1)[1:], found[0], found[2])

    def means(shift: Floats, own: Floats) -> list[Floats]:
        eta = (grid[:, None] + shift).T
        values = request.quantity.values([eta], parameters.own, Observations(np.zeros(POINTS)), 0)
        return [np.einsum("dp,dp->d", each, own) for each in values]

    shares = np.ascontiguousarray(shares.mT).mT
    found_means = [list(map(means, by_group, shares)) for by_group in shifts.transpose(1, 2, 0)]
    return np.moveaxis(np.array(found_means), -1, 0)
