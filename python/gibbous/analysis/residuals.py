"""Residuals of the fitted rows."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gibbous.analysis.blocks import Block, informative_rows, map_blocks
from gibbous.checks import Floats, Ints, one_of
from gibbous.families import Likelihood
from gibbous.families.distribution import Distribution
from gibbous.mixed.pointwise import LeftOut
from gibbous.mixed.predicting_fit import Seed
from gibbous.mixed.scored_fit import Scored

KINDS = ("quantile", "pearson", "response")
_QUANTILE_DRAWS = 500
_WIDENING = 2.0  # of the law from which a row's own effects are drawn, so that its far tails are reached


def residuals(
    fit: Scored, kind: str, n_draws: int | None, seed: Seed, n_threads: int | None
) -> pd.Series[float]:
    model, values = fit._draws.model, np.full(fit._draws.model.n_rows, np.nan)
    rows, seen = informative_rows(model), model.observations
    if one_of(kind, "kind", KINDS) == "quantile":
        key = fit._seed(seed)
        pointwise = fit._pointwise(None, _QUANTILE_DRAWS if n_draws is None else n_draws, key, n_threads)
        below, at_most = pointwise.left_out(partial(_ends_left_out, model.likelihood, key))
        chance = below + np.random.default_rng([key, 6]).random(len(below)) * (at_most - below)
        values[rows] = normal_scores(chance[rows])
    else:
        if model.likelihood.is_unordered:
            raise ValueError(
                f'unordered categories have no mean, so no {kind} residuals; use kind="quantile"'
            )
        sums = sum(
            map_blocks(_moment_sums, fit._draws, rows, n_draws, n_threads=fit._threads(n_threads)),
            np.zeros(1),
        )
        mean, variance = sums[:2] / sums[2]
        values[rows] = model.likelihood.as_reported(seen.y[rows]) - mean
        if kind == "pearson":
            values[rows] /= np.sqrt(variance).clip(min=np.finfo(float).tiny ** 0.5)
        values[seen.y < seen.highest] = np.nan
    return pd.Series(values, fit._table(None).index, name=kind)


def normal_scores(chances: Floats) -> Floats:
    """They stop at 8.2 on either side, which is as near to 1 as a chance can be told."""
    from scipy.special import ndtri

    least = np.finfo(float).epsneg
    return np.asarray(ndtri(chances.clip(least, 1 - least)))


def _moment_sums(block: Block) -> Floats:
    """Over the draws: of the means, of the variances, and of ones."""
    mean, variance = block.law.moments()
    return np.stack([mean.sum(axis=0), variance.sum(axis=0), np.full(mean.shape[1], len(mean))])


def _ends_left_out(likelihood: Likelihood, seed: int, chunk: LeftOut) -> Floats:
    """P(Y < y) and P(Y <= y) given the other cases, by truncated importance sampling (Ionides 2008).

    A row with a weight above 1 stands for several, of which one is left out.
    """
    seen, log_weights, eta = chunk.rows, -chunk.log_likelihood, list(chunk.eta)
    n_draws, rng = len(log_weights), np.random.default_rng([seed, 7, chunk.first])
    if seen.weights is not None:
        log_weights = log_weights / np.fmax(seen.weights, 1)
    log_weights = np.nan_to_num(log_weights)
    weights = np.exp(log_weights - log_weights.max(axis=0))
    weights = np.minimum(weights, np.sqrt(n_draws) * weights.mean(axis=0))
    case: Ints = seen.case_of_row
    for k, shift, sd in chunk.laws:
        even = rng.permutation(normal_scores((np.arange(n_draws) + 0.5) / n_draws))[:, None]
        eta[k] = eta[k] + (shift + sd * _WIDENING * even)[:, case]
        weights = weights * np.where(sd.any(axis=0), np.exp((1 - _WIDENING**2) * even**2 / 2), 1)
    weights = (weights / weights.sum(axis=0))[:, case]
    known = replace(seen, y=np.where(np.isnan(seen.y), 1, seen.y))
    upper = None if seen.upper is None else np.where(np.isnan(seen.y), 1, seen.upper)
    ends = Distribution(likelihood, known, eta, chunk.parameters).ends(known.y, upper)
    return np.stack([np.einsum("ij,ij->j", weights, own) for own in ends])
