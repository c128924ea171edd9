"""gibbous, by the call that a user makes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import gibbous

from .cases import Case

VERSION = f"gibbous on {gibbous._core.instruction_set}"


def glmm(case: Case, table: pd.DataFrame, edges: np.ndarray | None = None, **more: Any) -> gibbous.Fit:
    scope = {} if edges is None else {"W": gibbous.Graph.from_edges(edges)}
    formula = case.formula(table) + " + offset(offset)" * ("offset" in table)
    zeros = "~ x0" if case.zero_inflated else None
    return gibbous.glmm(formula, table, case.family, zero_inflation=zeros, scope=scope, n_threads=1, **more)


def stated_priors(case: Case, width: float = 1) -> dict[str, Any]:
    """The arguments for the priors of pymc_model.py, or for ones that are `width` times as wide."""
    coefficient, scale = gibbous.prior_normal(0, 2.5 * width), gibbous.prior_half_normal(width)
    priors = {term.name: {"sigma": scale} for term in case.terms}
    for term in case.terms:
        if term.kind.endswith("gp"):
            priors[term.name]["range"] = gibbous.prior_log_normal(-2, width**0.5)
    if case.family == "gaussian":
        priors["sigma"] = scale
    if case.zero_inflated:
        priors |= {"zero.Intercept": coefficient, "zero.x0": coefficient}
    return {"beta_prior": coefficient, "priors": priors}


def sampler(case: Case, table: pd.DataFrame, _options: list[str]) -> tuple[Callable, Callable]:
    def read(fit: gibbous.Fit) -> tuple[dict[str, np.ndarray], int]:
        draws = {name: fit[name] for name in fit.summary().index}
        draws |= {term.name: fit.effect_draws(term.name).to_numpy() for term in case.terms}
        return {name: own.reshape(fit.n_chains, -1, *own.shape[1:]) for name, own in draws.items()}, 0

    return partial(glmm, case, table, case.edges(), **stated_priors(case)), read
