"""gibbous, by the call that a user makes."""

import warnings

import formulaic  # noqa: F401  (gibbous imports it on first use, and imports count as start-up)
import numpy as np
from scipy.special import expit

import gibbous

from .problems import Problem
from .run import Stopwatch

VERSION = f"gibbous on {gibbous._core.instruction_set}"


def sample(problem: Problem, _options: list[str], chains: int, seed: int, watch: Stopwatch) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=gibbous.ConvergenceWarning), watch:
        fit = problem.fit(n_iter=2000, n_chains=chains, n_threads=1, seed=seed)
    draws = fit.draws
    for column, name in enumerate(fit.param_names):
        if name.startswith("logit_"):
            draws[:, column] = expit(draws[:, column])
        elif name.startswith("log_"):
            draws[:, column] = np.exp(draws[:, column] / (2 if name.startswith("log_sigma2") else 1))
    return draws.reshape(chains, -1, draws.shape[1])
