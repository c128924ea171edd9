"""A few principal components in place of the many columns of a wide table."""

from __future__ import annotations

import numpy as np

from gibbous.checks import Floats
from gibbous.saving.plain import Plain
from gibbous.saving.records import record

_WILDEST = 4.0  # standard deviations; a value beyond them has no more say in the directions


def _emphasis(values: Floats) -> Floats:
    """By column, 1 unless it has two humps: such a column matters even if it is like no other.

    Kurtosis less squared skewness less 1 is 2 for a normal, 0.8 for a uniform, and 0 for two points.
    """
    z = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    looseness = np.nanmean(z**4, axis=0) - np.nanmean(z**3, axis=0) ** 2 - 1
    return np.asarray(0.8 / looseness.clip(0.3, 0.8))


@record("principal_components", "emphasis loadings noise")
class Components(Plain):
    """Probabilistic principal components (Tipping and Bishop 1999) of standardised columns.

    There are as many as explain more than independent columns would by chance (the edge of the
    Marchenko-Pastur law), kept between `fewest` and `most`.
    """

    def __init__(self, values: Floats, fewest: int, most: int) -> None:
        seen, self.emphasis = ~np.isnan(values), _emphasis(values)
        tamed = np.where(seen, values.clip(-_WILDEST, _WILDEST), 0) / np.sqrt(seen.sum(axis=0))
        tamed *= self.emphasis
        n, p = tamed.shape
        variances, vectors = np.linalg.eigh(tamed.T @ tamed if p <= n else tamed @ tamed.T)
        above_chance = (variances > (1 + np.sqrt(p / n)) ** 2).sum()
        count = min(int(np.clip(above_chance, fewest, most)), int((variances > 1e-9).sum()))
        kept, vectors = variances[::-1][:count], vectors[:, ::-1][:, :count]
        self.loadings: Floats = vectors * np.sqrt(kept) if p <= n else tamed.T @ vectors
        self.noise = max(float(variances.sum() - kept.sum()) / (p - count), 1e-6)

    def scores(self, values: Floats) -> Floats:
        """Each row's expected components given the values that it has; NaN if it lacks over half of them."""
        seen = ~np.isnan(values)
        values = values * self.emphasis
        ridge, projected = (
            self.noise * np.eye(self.loadings.shape[1]),
            np.where(seen, values, 0) @ self.loadings,
        )
        scores = np.linalg.solve(self.loadings.T @ self.loadings + ridge, projected.T).T
        gaps = ~seen.all(axis=1)
        grams = np.tensordot(seen[gaps], self.loadings[:, :, None] * self.loadings[:, None], axes=1)
        scores[gaps] = np.linalg.solve(grams + ridge, projected[gaps, :, None])[..., 0]
        return np.where(seen.mean(axis=1, keepdims=True) >= 0.5, scores, np.nan)
