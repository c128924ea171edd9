"""nutpie on a PyMC model written for speed.

Options: "centred", "non-centred" or "last-centred" (only the last factor), and "low-rank" (the mass matrix).
"""

from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import ZeroSumTransform
from scipy.spatial import distance_matrix

from .problems import Problem
from .run import Stopwatch, as_columns

VERSION = f"nutpie {nutpie.__version__} with PyMC {pm.__version__}"
MOST_UNITS_FOR_EIGENBASIS = 200  # beyond which the dense product costs more than the steps that it saves

Term = tuple[Any, list[Any]]  # its part of eta, and what it reports


def random_intercept(name: str, group: np.ndarray, centred: bool) -> Term:
    sigma, size = pm.HalfCauchy(f"{name}_sigma", 2.5), int(group.max()) + 1
    effects = pm.Normal(name, 0, sigma, shape=size) if centred else sigma * pm.Normal(name, shape=size)
    return effects[group], [sigma, effects]


def scaled_icar(edges: np.ndarray, size: int) -> Any:
    """Sums to zero exactly, and the geometric mean of its variances is one."""
    laplacian = np.diag(np.bincount(edges.ravel(), minlength=size).astype(float))
    laplacian[edges[:, 0], edges[:, 1]] = laplacian[edges[:, 1], edges[:, 0]] = -1
    scale = np.exp(np.log(np.diag(np.linalg.inv(laplacian + 1 / size)) - 1 / size).mean())
    if size <= MOST_UNITS_FOR_EIGENBASIS:
        values, vectors = np.linalg.eigh(laplacian)
        return pt.dot(vectors[:, 1:] / np.sqrt(scale * values[1:]), pm.Normal("phi", shape=size - 1))
    phi = pm.Flat("phi", shape=size, default_transform=ZeroSumTransform([-1]))
    pm.Potential("icar", -0.5 * scale * pt.sum((phi[edges[:, 0]] - phi[edges[:, 1]]) ** 2))
    return phi


def bym2(problem: Problem, centred: bool) -> Term:
    size = len(problem.y)
    sigma, rho = pm.HalfNormal("sigma", 2.5), pm.Beta("rho", 0.5, 0.5)
    phi = scaled_icar(problem.edges, size)
    smooth, noise = sigma * pt.sqrt(rho) * phi, sigma * pt.sqrt(1 - rho)
    if centred:
        total = pm.Normal("total", smooth, noise, shape=size)
        theta = (total - smooth) / noise
    else:
        theta = pm.Normal("theta", shape=size)
        total = smooth + noise * theta
    return total, [sigma, rho, *([total] if problem.through_glmm else [phi, theta])]


def gp(coords: np.ndarray, centred: bool) -> Term:
    spread, size = np.sqrt(coords.var(axis=0, ddof=1).mean()), len(coords)
    sigma, reach = pm.Exponential("sigma", -np.log(0.01)), spread * pm.Uniform("range", 0.01, 10)
    factor = sigma * pt.linalg.cholesky(pt.exp(-distance_matrix(coords, coords) / reach))
    w = pm.MvNormal("w", np.zeros(size), chol=factor) if centred else factor @ pm.Normal("w", shape=size)
    return w, [sigma, reach, w]


def build(problem: Problem, options: list[str]) -> pm.Model:
    centred = "centred" in options
    (centre, sd), problem = problem.coefficient_prior(), problem.merged()
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, sd)
        terms = [(pt.dot(problem.X - centre, beta), [beta[0] - pt.dot(centre, beta), beta[1:]])]
        for k, group in enumerate(problem.factors):
            alone = "last-centred" in options and group is problem.factors[-1]
            terms.append(random_intercept(f"factor{k}", group, centred or alone))
        if problem.edges is not None:
            terms.append(bym2(problem, centred))
        if problem.coords is not None:
            terms.append(gp(problem.coords, centred))
        eta = problem.offset + sum(part for part, _ in terms)
        reported = [value for _, values in terms for value in values]
        if problem.family == "binomial":
            pm.Potential("y", pt.sum(problem.y * eta - problem.trials * pt.softplus(eta)))
        elif problem.family == "poisson":
            pm.Potential("y", pt.sum(problem.y * eta - pt.exp(eta)))
        else:
            reported.append(pm.Exponential("r", 0.1))  # the posterior has no mass outside [0.1, 500]
            pm.NegativeBinomial("y", mu=pt.exp(eta), alpha=reported[-1], observed=problem.y)
        pm.Deterministic("reported", pt.concatenate([pt.atleast_1d(value) for value in reported]))
    return model


def sample(problem: Problem, options: list[str], chains: int, seed: int, watch: Stopwatch) -> np.ndarray:
    compiled = nutpie.compile_pymc_model(build(problem, options), var_names=["reported"])
    settings = {"cores": 1, "seed": seed, "progress_bar": False, "save_warmup": False}
    nutpie.sample(compiled, chains=1, tune=10, draws=2, maxdepth=2, **settings)  # finishes compiling
    with watch:
        trace = nutpie.sample(
            compiled, chains=chains, low_rank_modified_mass_matrix="low-rank" in options, **settings
        )
    watch.divergences = int(trace.sample_stats.diverging.sum())
    return as_columns([trace.posterior["reported"]])
