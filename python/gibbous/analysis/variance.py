"""How much of the variation each term, and the whole model, accounts for."""

from __future__ import annotations

import numpy as np
import pandas as pd

from gibbous.analysis.blocks import Block, informative_rows, map_blocks
from gibbous.checks import Floats
from gibbous.mixed.draws import Draws
from gibbous.mixed.row_predictions import Describer


def _row_shares(block: Block) -> Floats:
    weights = np.ones(len(block.rows)) if block.seen.weights is None else block.seen.weights
    return np.asarray(weights / weights.sum())


def _variance_over_rows(values: Floats, shares: Floats) -> Floats:
    """For each draw. It overwrites `values`, and is exactly 0 where they are all equal."""
    values -= values[:, :1].copy()
    mean = values @ shares
    return np.asarray((np.square(values, out=values) @ shares - mean**2).clip(min=0))


def variance_shares(draws: Draws, level: float, n_draws: int | None, n_threads: int) -> pd.DataFrame:
    model, describe = draws.model, Describer(level)

    def work(block: Block) -> Floats:
        shares = _row_shares(block)
        return np.array([_variance_over_rows(block.share(term), shares) for term in model.terms]).T

    if not model.terms:
        raise ValueError("the model has no terms to share the variance")
    variances = np.vstack(
        list(map_blocks(work, draws, informative_rows(model), n_draws, n_threads=n_threads))
    )
    owners = np.array([model.predictor_of(term) for term in model.terms])
    totals = variances @ (owners[:, None] == owners)
    varies = np.flatnonzero(variances.any(axis=0))
    if not len(varies):
        raise ValueError("no term of the model varies over the rows, so there is no variance to share")
    names = pd.Index([term.name for term in model.terms], name="term")[varies]
    table = describe.table(variances[:, varies] / totals[:, varies].clip(min=np.finfo(float).tiny), names)
    return table.assign(variance=variances[:, varies].mean(axis=0))


def r2(draws: Draws, level: float, n_draws: int | None, n_threads: int) -> pd.DataFrame:
    """Gelman, Goodrich, Gabry and Vehtari (2019), with the model's own variance for what is unexplained."""
    likelihood, describe = draws.model.likelihood, Describer(level)

    def work(block: Block) -> Floats:
        law, shares = block.law, _row_shares(block)
        if likelihood.is_unordered:
            parts = [(own, own * (1 - own)) for own in law.probabilities()]
        else:
            mean, variance = law.moments()
            parts = [(mean / block.seen.n_trials, variance / block.seen.n_trials**2)]
        left = sum(variance @ shares for _, variance in parts)
        explained = sum(_variance_over_rows(mean, shares) for mean, _ in parts)
        return np.asarray(explained / (explained + left))

    values = np.hstack(
        list(map_blocks(work, draws, informative_rows(draws.model), n_draws, n_threads=n_threads))
    )
    return describe.table(values[:, None], pd.Index(["r2"]))
