"""A credible set of partitions (Wade and Ghahramani 2018)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gibbous import _core
from gibbous.checks import Ints, interval_ends
from gibbous.partition.posterior import LabelDraws


@dataclass(frozen=True, repr=False, eq=False)
class CredibleBall:
    """The smallest ball round `centre` that holds a share `level` of the draws, and three draws at its edge.

    Each partition is a label for each item, which any summary or plot takes as `partition=`.

    Attributes:
        centre: the partition at the centre.
        radius: the distance, in the units of `gibbous.expected_loss`.
        farthest: the draw in the ball that is farthest from the centre.
        coarsest: the farthest of its draws with the fewest clusters.
        finest: the farthest of its draws with the most.
    """

    centre: Ints
    level: float
    loss: str
    radius: float  #: in the units of `expected_loss`
    farthest: Ints
    coarsest: Ints  #: the farthest of the ball's draws with the fewest clusters
    finest: Ints  #: the farthest of those with the most

    @classmethod
    def around(cls, centre: Ints, labels: LabelDraws, level: float, loss: str) -> CredibleBall:
        interval_ends(level)
        distances = _core.losses(labels, centre.astype(np.int32), loss == "binder")
        radius = float(np.quantile(distances, level, method="inverted_cdf"))
        inside, counts = distances <= radius + 1e-12, labels.max(axis=1)

        def farthest(among: NDArray[np.bool_]) -> Ints:
            draw = labels[np.where(among & inside, distances, -1).argmax()]
            return np.asarray(np.argsort(np.argsort(-np.bincount(draw), kind="stable"))[draw])

        fewest, most = counts == counts[inside].min(), counts == counts[inside].max()
        return cls(centre, level, loss, radius, farthest(inside), farthest(fewest), farthest(most))

    def __repr__(self) -> str:
        names = ("centre", "coarsest", "finest", "farthest")
        counts = ", ".join(f"{name} {getattr(self, name).max() + 1}" for name in names)
        return (
            f"{100 * self.level:g}% credible ball of {self.loss} radius {self.radius:.3g}; clusters: {counts}"
        )
