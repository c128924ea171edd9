"""How much the results depend on the priors, by power-scaling (Kallioinen, Paananen, Buerkner and Vehtari).

Raising a prior or the likelihood to a power near 1 only reweights the draws. The sensitivity is how fast a
result's distribution then moves, in the cumulative Jensen-Shannon distance for each doubling of the power.
Only the priors of coefficients and hyperparameters are raised: the laws of the effects are the model.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbous.analysis.blocks import Block, informative_rows, map_blocks
from gibbous.checks import Floats, as_floats
from gibbous.mixed.draws import Draws
from gibbous.mixed.predicting_fit import Predictive
from gibbous.mixed.rows import Parameters

_POWER = 1.01
_NOTABLE = 0.05


def sensitivity(fit: Predictive, of: Any, n_threads: int) -> pd.DataFrame:
    draws = fit._draws
    kept = draws.rows_with(draws.model.terms)
    values, names = draws.headline() if of is None else _named_draws(of, len(draws.values[kept, :0]))
    values = values[kept] if of is None else values
    priors = log_priors(draws)
    whole = sum(priors.values(), np.zeros(len(values)))
    rows = informative_rows(draws.model)
    likelihood = np.hstack(list(map_blocks(_log_likelihood, draws, rows, None, n_threads=n_threads)))

    standard = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    pulls = np.array([(own - own.mean()) @ standard for own in priors.values()]) * math.log(2) / len(values)
    table = pd.DataFrame(
        [_distances(own, [whole, likelihood]) for own in values.T],
        pd.Index(names, name="parameter"),
        ["prior", "likelihood"],
    )
    leans, informed = table["prior"] >= _NOTABLE, table["likelihood"] >= _NOTABLE
    return table.assign(
        shift=pulls.sum(axis=0),
        strongest=np.where(leans, np.array(list(priors))[np.abs(pulls).argmax(axis=0)], ""),
        diagnosis=np.select([leans & informed, leans], ["prior and data both pull", "the prior decides"], ""),
    )


def log_priors(draws: Draws) -> dict[str, Floats]:
    """Each prior's log density in each draw that holds all the terms, up to a constant."""
    model = draws.model
    parameters, fixed = Parameters.posterior(draws, model.terms, None), model.predictors[0].fixed
    found = {
        name: own
        for predictor in parameters.terms
        for term, values in predictor
        for name, own in term.log_priors(values).items()
    }
    own = parameters.own
    if fixed is not None and model.likelihood.cuts_at_means:
        own = own - ((dict(parameters.terms[0])[fixed] - fixed.mean) @ fixed.column_means)[:, None]
    priors = model.likelihood.priors.items()
    return found | {
        name: prior.log_density(values) for (name, prior), values in zip(priors, own.T, strict=True)
    }


def _log_likelihood(block: Block) -> Floats:
    return np.asarray(block.log_likelihood().sum(axis=1))


def _named_draws(of: Any, n_draws: int) -> tuple[Floats, list[Any]]:
    if not isinstance(of, Mapping | pd.DataFrame) or not len(of.keys()):
        raise TypeError("of must be a dict or a data frame of draws, such as {'total': draws[:, 0]}")
    columns = [as_floats(own, f"the draws of {name!r}", length=n_draws) for name, own in of.items()]
    return np.column_stack(columns), list(of.keys())


def _distances(values: Floats, log_densities: list[Floats]) -> list[float]:
    """The sensitivity to each. Weights this near to 1 need no Pareto smoothing."""
    order = np.argsort(values, kind="stable")
    gaps, even = np.diff(values[order]), np.arange(1, len(values)) / len(values)
    if not gaps.any():
        return [0.0] * len(log_densities)

    def distance(log_weights: Floats) -> float:
        weights = np.exp(log_weights - log_weights.max())[order]
        weights /= weights.sum()
        return max(_cjs(even, weights[::side].cumsum()[:-1], gaps[::side]) for side in (1, -1))

    return [
        sum(distance((power - 1) * own) for power in (1 / _POWER, _POWER)) / (2 * math.log2(_POWER))
        for own in log_densities
    ]


def _cjs(first: Floats, second: Floats, gaps: Floats) -> float:
    """Between two distribution functions, which hold these values over intervals of these widths."""
    from scipy.special import rel_entr

    middle = (first + second) / 2
    divergence = gaps @ (rel_entr(first, middle) + rel_entr(second, middle)) / math.log(2)
    return math.sqrt(max(divergence, 0) / (2 * gaps @ middle))
