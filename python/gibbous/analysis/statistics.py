"""The statistics of a model check.

Each is worked out in every draw, for the data and for a replicate of them, against that same draw's law of
the responses (Gelman, Meng and Stern 1996). Patterns are looked for in mid-rank residuals,
P(Y < y) + P(Y = y) / 2 - 1 / 2, which have mean 0 under every family and are bounded, so that outliers and
overdispersion do not pass for patterns.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gibbous.analysis.columns import positions_on_axis
from gibbous.analysis.layout import Links
from gibbous.analysis.residuals import normal_scores
from gibbous.checks import Floats, Ints
from gibbous.families import Likelihood
from gibbous.families.distribution import Distribution
from gibbous.terms.base import Term

_BINS = 10
_TINY = 1e-300


@dataclass(frozen=True)
class Sample:
    """The data, or a replicate for each draw, beside the law that they should follow."""

    law: Distribution
    y: Floats
    upper: Floats | None
    rng: np.random.Generator

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        return self.law.ends(self.y, self.upper)

    @cached_property
    def ranks(self) -> Floats:
        """For their sizes. Replicates are not censored, so under censoring all ranks are random."""
        below, at_most = self.ends
        share = self.rng.random(below.shape) if self.law.likelihood.is_censored else 0.5
        return np.asarray(below + share * (at_most - below))

    @cached_property
    def residuals(self) -> Floats:
        """Draws by parts by rows. Unordered categories have a part each: their indicator less its mean."""
        if self.law.likelihood.is_unordered:
            return np.stack([(self.y == k) - own for k, own in enumerate(self.law.probabilities())], axis=1)
        return np.add(*self.ends)[:, None] / 2 - 0.5

    @cached_property
    def tails(self) -> Floats:
        """The chance of a response as far out on its own side."""
        below, at_most = self.ends
        if self.law.likelihood.is_unordered:
            return at_most - below
        return np.minimum(at_most, 1 - below)

    def by_case(self, values: Floats) -> Floats:
        units = self.law.rows.units
        return values if units is None else np.asarray(values @ _summing(units))


def _summing(codes: Ints, weights: Floats | None = None) -> Any:
    """Rows by cells."""
    values = np.ones(len(codes)) if weights is None else weights
    return sparse.csr_array((values, codes, np.arange(len(codes) + 1)), (len(codes), codes.max() + 1))


class Statistic(ABC):
    name: str
    two_sided = False
    #: Terms that would soak up the fault. Their effects count as residuals, and replicates draw them afresh.
    redrawn: tuple[Term, ...] = ()

    @abstractmethod
    def __call__(self, sample: Sample) -> Floats:
        """Its value in each draw."""

    @abstractmethod
    def explain(self, observed: float, replicated: float) -> str:
        """What is wrong, and what to try."""

    def profile(self, sample: Sample) -> Floats | None:
        """What a plot shows, if not the statistic itself: draws by parts by positions."""
        return None


class Dispersion(Statistic):
    """The mean squared Pearson residual of the cases; under censoring, that of the quantile residuals."""

    name, two_sided = "dispersion", True

    def __init__(self, likelihood: Likelihood) -> None:
        self._family = likelihood.family

    def __call__(self, sample: Sample) -> Floats:
        if sample.law.likelihood.is_censored:
            return np.asarray((normal_scores(sample.ranks) ** 2).mean(axis=1))
        mean, variance = sample.law.moments()
        squares = sample.by_case(sample.y - mean) ** 2 / sample.by_case(variance).clip(min=_TINY)
        return np.asarray(squares.mean(axis=1))

    def explain(self, observed: float, replicated: float) -> str:
        found = f"The responses' variance about their means is {observed / replicated:.2g} times the model's"
        if observed < replicated:
            return f"{found}, so its intervals are too wide. Look for a bound on them, or for too many terms."
        wider = f"family={self._family.wider!r}, or " if self._family.wider else ""
        return f"{found}, so its intervals are too narrow. Try {wider}a missing covariate or random effect."


class Zeros(Statistic):
    """The number of cases that are all zero."""

    name, two_sided = "zeros", True

    def __init__(self, likelihood: Likelihood) -> None:
        self._has_units = likelihood.family.has_units

    def __call__(self, sample: Sample) -> Floats:
        highest = np.atleast_2d(sample.y if sample.upper is None else sample.upper)
        return np.resize(1.0 * (sample.by_case(highest) == 0).sum(axis=1), len(sample.law.parameters))

    def explain(self, observed: float, replicated: float) -> str:
        found = f"{observed:,.0f} {'sites have only zeros' if self._has_units else 'responses are zero'}"
        advice = (
            "zero_inflation='~ 1' (after mending any excess dispersion)"
            if observed > replicated
            else "hurdle='~ 1'"
        )
        advice = "a missing covariate" if self._has_units else advice
        return f"{found}, where the model expects {replicated:,.0f}. Try {advice}."


class Outliers(Statistic):
    """The size of the largest residual, as the normal score of its tail."""

    name = "outliers"

    def __call__(self, sample: Sample) -> Floats:
        return -normal_scores(sample.tails.min(axis=1))

    def explain(self, observed: float, replicated: float) -> str:
        return (
            f"The largest quantile residual is {'over 8' if observed > 8 else f'{observed:.1f}'}, where the "
            f"model expects about {replicated:.1f}. Look for errors in the data, or try longer tails."
        )


class Pattern(Statistic):
    """The F ratio of the residuals between the levels of a covariate, or between its tenths."""

    def __init__(self, covariate: str, values: pd.Series[Any]) -> None:
        self.name, self.covariate = f"pattern: {covariate}", covariate
        self.codes, distinct = pd.factorize(values, sort=True)
        self.places, self.has_axis = pd.Index(distinct), positions_on_axis(values) is not None
        if self.has_axis and len(distinct) > _BINS:
            sizes = np.bincount(self.codes)
            bins = np.unique(
                (_BINS * (sizes.cumsum() - sizes / 2) / len(values)).astype(int), return_inverse=True
            )[1]
            middles = pd.Series(self.codes).groupby(bins[self.codes]).median().to_numpy(np.int64)
            self.codes, self.places = bins[self.codes], self.places[middles]
        self._sizes = np.bincount(self.codes)
        self._averaging = _summing(self.codes, 1 / self._sizes[self.codes])

    def values(self, sample: Sample) -> Floats:
        return sample.residuals

    def profile(self, sample: Sample) -> Floats:
        means = _summed(self.values(sample), self._averaging)
        return np.asarray(means - (means @ self._sizes / len(self.codes))[..., None])

    def __call__(self, sample: Sample) -> Floats:
        values, means, n = self.values(sample), self.profile(sample), len(self.codes)
        between = (means**2 @ self._sizes).sum(axis=1)
        total = np.einsum("dpr,dpr->d", values, values) - (values.sum(axis=2) ** 2).sum(axis=1) / n
        within = (total - between).clip(min=_TINY) / max(n - len(self._sizes), 1)
        return np.asarray(between / (len(self._sizes) - 1) / within)

    def explain(self, observed: float, replicated: float) -> str:
        name = self.covariate
        if self.has_axis and len(self.places) > 2:
            return f"The residuals follow {name}. Try a curve in it, such as s({name}), or an interaction."
        return f"The residuals differ between the levels of {name}. Try a term for it, or an interaction."


class Spread(Pattern):
    """The same for the residuals' sizes, less their mean of 1 / 4. It is for continuous responses."""

    def __init__(self, covariate: str, values: pd.Series[Any]) -> None:
        super().__init__(covariate, values)
        self.name = f"spread: {covariate}"

    def values(self, sample: Sample) -> Floats:
        return np.asarray(np.abs(sample.ranks[:, None] - 0.5) - 0.25)

    def explain(self, observed: float, replicated: float) -> str:
        return f"The residuals' spread changes with {self.covariate}. Try it in a dispersion= formula."


class Correlation(Statistic):
    """Moran's I of the cells' summed residuals, each over the root of its size. Between successive times that
    is the autocorrelation at lag 1."""

    def __init__(self, name: str, links: Links, redrawn: tuple[Term, ...], message: str) -> None:
        self.name, self.redrawn, self._message = name, redrawn, message
        cells = links.cell_of_row
        self._roots = np.sqrt(np.bincount(cells))
        self._summing, size = _summing(cells, 1 / self._roots[cells]), len(self._roots)
        weights = links.weights * size / links.weights.sum()
        self._neighbours = sparse.csr_array((weights, (links.first, links.second)), (size, size))

    def __call__(self, sample: Sample) -> Floats:
        z = _summed(sample.residuals, self._summing)
        z -= (z @ self._roots / (self._roots @ self._roots))[..., None] * self._roots
        products = np.einsum("dpc,dpc->d", z, _summed(z, self._neighbours))
        return np.asarray(products / np.einsum("dpc,dpc->d", z, z).clip(min=_TINY))

    def explain(self, observed: float, replicated: float) -> str:
        return self._message.format(f"{observed:.2f}, where the model expects {round(replicated, 2) + 0:.2f}")


def _summed(values: Floats, matrix: Any) -> Floats:
    """The last axis times a sparse matrix."""
    return np.asarray(values.reshape(-1, values.shape[-1]) @ matrix).reshape(*values.shape[:-1], -1)
