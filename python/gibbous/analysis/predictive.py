"""The data beside replicates of them, in the form that suits the response."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gibbous.analysis.blocks import Block, equally_weighted_rows, map_blocks
from gibbous.checks import Floats, Ints
from gibbous.families import Observations
from gibbous.mixed.draws import Draws
from gibbous.plots import checks as plots

_MOST_BARS = 40
_CALIBRATION_BINS, _DENSITY_BINS = 10, 400
_PILOT_DRAWS = 10


def plot_predictive_check(
    draws: Draws, response: str, n_draws: int, seed: int, n_threads: int, ax: Any
) -> Any:
    likelihood, rows = draws.model.likelihood, equally_weighted_rows(draws.model, seed)
    seen = draws.model.observations.take(rows)
    replicates = _Replicates(draws, rows, seen, n_draws, seed, n_threads)
    if likelihood.categories is not None:
        counts = replicates.histograms(np.arange(1.0, len(likelihood.categories)))
        return plots.category_bars(*counts, likelihood.category_names, response, ax)
    if likelihood.is_censored:
        return plots.distribution_bounds(*replicates.distribution_functions(), response, ax)
    if likelihood.family.has_trials and seen.n_trials.max() == 1:
        return plots.calibration(*replicates.calibration(), response, ax)
    if likelihood.is_discrete:
        return plots.rootogram(*replicates.counts(), response, ax)
    is_positive = likelihood.family.support == "positive"
    return plots.densities(*replicates.densities(is_positive), is_positive, response, ax)


@dataclass(frozen=True)
class _Replicates:
    draws: Draws
    rows: Ints
    seen: Observations
    n_draws: int
    seed: int
    n_threads: int

    def _stacked(self, work: Callable[[Block], Floats], n_draws: int | None = None) -> Floats:
        count = self.n_draws if n_draws is None else n_draws
        return np.concatenate(list(map_blocks(work, self.draws, self.rows, count, self.seed, self.n_threads)))

    def _pilot(self) -> Floats:
        """A few replicates, to choose bins by."""
        return self._stacked(lambda block: block.law.simulate(block.rng), _PILOT_DRAWS).ravel()

    def histograms(self, edges: Floats) -> tuple[Floats, Floats]:
        """Of the data, and of each replicate. An edge starts a bin, and the outer two are open."""
        replicated = self._stacked(
            lambda block: np.array([_counts(edges, y) for y in block.law.simulate(block.rng)])
        )
        return _counts(edges, self.seen.y), replicated

    def counts(self) -> tuple[Floats, Floats, Floats]:
        """The edges of bins of one width, and `histograms`. A long tail is left to the open bins."""
        samples = self.seen.y, self._pilot()
        for tail in (0, 0.005, 0.02):
            low = min(np.quantile(own, tail, method="lower") for own in samples)
            high = max(np.quantile(own, 1 - tail, method="higher") for own in samples)
            bulk = np.quantile(self.seen.y, [0.25, 0.75])
            if high - low < max(_MOST_BARS, 8 * (bulk[1] - bulk[0])):
                break
        low *= high >= _MOST_BARS
        width = np.ceil((high - low + 1) / _MOST_BARS)
        edges = np.arange(low - low % width, high + width + 1, width)
        return edges, *self.histograms(edges)

    def densities(self, of_logs: bool) -> tuple[Floats, Floats, Floats, Floats]:
        """Points, Gaussian kernel estimates there for the data and each replicate, and each one's share of
        zeros, which a logarithm leaves out."""
        from scipy.ndimage import gaussian_filter1d

        y, pilot = ((np.log(own[own > 0]) if of_logs else own) for own in (self.seen.y, self._pilot()))
        y = y if len(y) > 1 and np.ptp(y) else pilot
        spread = np.diff(np.quantile(y, [0.25, 0.75]))[0] / 1.34
        bandwidth = 0.9 * min(y.std(), spread or np.inf) * len(y) ** -0.2  # Silverman's rule
        ends = np.concatenate([np.quantile(own, [0.001, 0.999]) for own in (y, pilot)])
        grid, step = np.linspace(
            ends.min() - 3 * bandwidth, ends.max() + 3 * bandwidth, _DENSITY_BINS + 1, retstep=True
        )
        edges = np.append(np.finfo(float).tiny, np.exp(grid)) if of_logs else np.append(-np.inf, grid)
        shares = np.vstack(self.histograms(edges)) / len(self.rows)
        smooth = gaussian_filter1d(shares[:, 2:-1] / step, bandwidth / step, mode="constant")
        points = grid[:-1] + step / 2
        return np.exp(points) if of_logs else points, smooth[0], smooth[1:], shares[:, 0]

    def distribution_functions(self) -> tuple[Floats, Floats, Floats]:
        """Points; the two bounds that ranges put on the share of the data up to each; and the replicates'."""
        ends = np.concatenate([self.seen.y, self.seen.highest, self._pilot()[::_PILOT_DRAWS]])
        grid = np.unique(np.quantile(ends[np.isfinite(ends)], np.linspace(0, 0.995, 300), method="lower"))
        edges = np.nextafter(grid, np.inf)
        counts = np.vstack([_counts(edges, self.seen.highest), *self.histograms(edges)])
        shares = counts.cumsum(axis=1)[:, :-1] / len(self.rows)
        return grid, shares[:2], shares[2:]

    def calibration(self) -> tuple[Floats, Floats, Floats]:
        """By bin of the probability: its mean, the share of ones, and that in each replicate.

        Rows are binned by each draw's own probabilities. Posterior means have seen the outcomes, so in a
        model with many effects they would look miscalibrated when it is right.
        """

        def work(block: Block) -> Floats:
            chances, sums = block.law.moments()[0], []
            for chance, replicate in zip(chances, block.law.simulate(block.rng), strict=True):
                edges = np.quantile(
                    chance, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS, method="lower"
                )
                bins = np.searchsorted(edges, chance)
                sums.append(
                    [
                        np.bincount(bins, own, _CALIBRATION_BINS)
                        for own in (None, chance, self.seen.y, replicate)
                    ]
                )
            return np.array(sums)

        sums = self._stacked(work)
        sizes, chance, ones, replicated = sums[..., (sums[:, 0] > 0).mean(axis=0) >= 0.5].swapaxes(0, 1)
        chance_in_bin, share = (own.sum(axis=0) / sizes.sum(axis=0) for own in (chance, ones))
        return chance_in_bin, share, (chance_in_bin + (replicated - chance) / sizes.clip(min=1)).clip(0, 1)


def _counts(edges: Floats, values: Floats) -> Floats:
    return np.bincount(np.searchsorted(edges, values, "right"), minlength=len(edges) + 1).astype(np.float64)
