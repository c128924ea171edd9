"""A case as a PyMC model that is written for speed, with the posterior that gibbous samples.

The likelihood drops its constants, random intercepts are split into their mean and the rest, and a small
intrinsic field is non-centred in its eigenbasis. The options are "centred", "non-centred" and "last-centred",
which centres only the last term. Each deterministic has the name that gibbous gives it.
"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import ZeroSumTransform, ordered
from scipy.spatial.distance import cdist

from .cases import Case, Term, covariates, design

MOST_LEVELS_FOR_EIGENBASIS = 200  # beyond which the dense product costs more than the steps that it saves
PREFIX = "reported "


def report(name: str, value: Any) -> Any:
    return pm.Deterministic(PREFIX + name, value)


def scale_of(term: Term) -> Any:
    return report(f"{term.name}.sigma", pm.HalfNormal(f"{term.name}_sigma", 1))


def normal(name: str, sigma: Any, centred: bool, kind: Any = pm.Normal, **shape: Any) -> Any:
    return kind(name, sigma=sigma, **shape) if centred else sigma * kind(name, **shape)


def laplacian(edges: np.ndarray) -> np.ndarray:
    matrix = np.diag(np.bincount(edges.ravel()).astype(float))
    matrix[edges[:, 0], edges[:, 1]] = matrix[edges[:, 1], edges[:, 0]] = -1
    return matrix


def path(size: int) -> np.ndarray:
    return np.column_stack([np.arange(size - 1), np.arange(1, size)])


def root(edges: np.ndarray) -> np.ndarray:
    """Of the covariance of an intrinsic field on a connected graph."""
    values, vectors = np.linalg.eigh(laplacian(edges))
    return vectors[:, 1:] / np.sqrt(values[1:])


def intrinsic(name: str, edges: np.ndarray, sigma: Any, centred: bool) -> Any:
    size = int(edges.max()) + 1
    if not centred and size <= MOST_LEVELS_FOR_EIGENBASIS:
        return sigma * pt.dot(root(edges), pm.Normal(name, shape=size - 1))
    inner, outer = (sigma, 1.0) if centred else (1.0, sigma)
    field = pm.Flat(name, shape=size, default_transform=ZeroSumTransform([-1]))
    squares = pt.sum((field[edges[:, 0]] - field[edges[:, 1]]) ** 2)
    pm.Potential(f"{name}_prior", -0.5 * squares / inner**2 - (size - 1) * pt.log(inner))
    return outer * field


class Terms:
    """A method for each kind of term. It reports the term, and gives each row's share of the predictor."""

    def __init__(self, table: pd.DataFrame, edges: np.ndarray | None) -> None:
        self.table, self.edges = table, edges
        self.left_out = 0.0  # the random intercepts' means, which the predictor's level takes in

    def add(self, term: Term, centred: bool) -> Any:
        level = self.table[term.column].to_numpy()
        return getattr(self, term.kind)(term, level, int(level.max()) + 1, centred)

    def intercepts(self, term: Term, level: np.ndarray, size: int, centred: bool) -> Any:
        sigma = scale_of(term)
        rest = normal(term.name, sigma, centred, pm.ZeroSumNormal, shape=size)
        mean = normal(f"{term.name}_mean", sigma / np.sqrt(size), False)
        self.left_out += mean
        report(term.name, rest + mean)
        return rest[level]

    def slopes(self, term: Term, level: np.ndarray, size: int, centred: bool) -> Any:
        shape = (size, len(term.slopes))
        scales = pm.HalfNormal.dist(1, shape=shape[1])
        factor, cor, sigma = pm.LKJCholeskyCov(
            "factor", n=shape[1], eta=2, sd_dist=scales, store_in_trace=False
        )
        for k, name in enumerate(term.slopes):
            report(f"{term.name}.sigma[{name}]", sigma[k])
        for j, k in combinations(range(shape[1]), 2):
            report(f"{term.name}.cor[{term.slopes[j]},{term.slopes[k]}]", cor[j, k])
        if centred:
            effects = pm.MvNormal(term.name, np.zeros(shape[1]), chol=factor, shape=shape)
        else:
            effects = pm.Normal(term.name, shape=shape) @ factor.T
        report(term.name, effects.ravel())
        Z = design(self.table, term.slopes)
        if ((Z != 0).sum(axis=1) == 1).all():
            return Z.sum(axis=1) * effects.ravel()[level * shape[1] + Z.nonzero()[1]]
        return pt.sum(Z * effects[level], axis=1)

    def bym2(self, term: Term, level: np.ndarray, size: int, centred: bool) -> Any:
        sigma, rho = scale_of(term), report("bym2.rho", pm.Beta("rho", 0.5, 0.5))
        variances = np.diag(np.linalg.inv(laplacian(self.edges) + 1 / size)) - 1 / size
        smooth = intrinsic("phi", self.edges, sigma * pt.sqrt(rho / np.exp(np.log(variances).mean())), False)
        noise = sigma * pt.sqrt(1 - rho)
        if centred:
            return report(term.name, pm.Normal("total", smooth, noise, shape=size))[level]
        return report(term.name, smooth + noise * pm.Normal("theta", shape=size))[level]

    def rw1(self, term: Term, level: np.ndarray, size: int, centred: bool) -> Any:
        if centred or size <= MOST_LEVELS_FOR_EIGENBASIS:
            return report(term.name, intrinsic(term.name, path(size), scale_of(term), centred))[level]
        walk = pt.concatenate([[0.0], pt.cumsum(normal(term.name, scale_of(term), False, shape=size - 1))])
        return report(term.name, walk - walk.mean())[level]

    def seasonal(self, term: Term, level: np.ndarray, _size: int, centred: bool) -> Any:
        ring = np.vstack([path(12), [11, 0]])
        return report(term.name, intrinsic(term.name, ring, scale_of(term), centred))[level % 12]

    def ar1(self, term: Term, level: np.ndarray, size: int, centred: bool) -> Any:
        sigma, rho = scale_of(term), report("ar1.rho", pm.Uniform("rho", -1, 1))
        first = sigma / pt.sqrt(1 - rho**2)
        if centred:
            series = pm.AR(term.name, rho, sigma, init_dist=pm.Normal.dist(0, first), ar_order=1, shape=size)
            return report(term.name, series)[level]
        shocks = pm.Normal(term.name, shape=size)
        series, power = pt.concatenate([first * shocks[:1], sigma * shocks[1:]]), rho
        for lag in (2**k for k in range((size - 1).bit_length())):  # the recursion, by doubling
            series, power = pt.inc_subtensor(series[lag:], power * series[:-lag]), power**2
        return report(term.name, series)[level]

    def full_gp(self, term: Term, level: np.ndarray, size: int, centred: bool) -> Any:
        points, reach = design(self.table, ["east", "north"]), pm.LogNormal("range", -2, 1)
        correlation = pt.exp(-cdist(points, points) / report("full_gp.range", reach))
        factor = scale_of(term) * pt.linalg.cholesky(correlation)
        if centred:
            return report(term.name, pm.MvNormal(term.name, np.zeros(size), chol=factor))[level]
        return report(term.name, factor @ pm.Normal(term.name, shape=size))[level]

    def product(self, term: Term, level: np.ndarray, size: int, _centred: bool) -> Any:
        """Non-centred under any option, since one cell says little."""
        time = self.table.t.to_numpy()
        n_times = int(time.max()) + 1
        shocks = normal(term.name, scale_of(term), False, shape=(size - 1, n_times - 1))
        field = pt.dot(pt.dot(root(self.edges), shocks), root(path(n_times)).T)
        return report(term.name, field.ravel())[level * n_times + time]


def log_likelihood(case: Case, table: pd.DataFrame, eta: Any, left_out: Any) -> Any:
    """Adds the level or the cuts, and the family's parameters. `eta` lacks the level and `left_out`."""
    y = table.y.to_numpy()
    if case.family == "ordinal":
        start = np.linspace(-2, 2, y.max())
        cuts = pm.Flat("cuts", shape=len(start), default_transform=ordered, initval=start)
        pm.Potential("cuts_prior", pm.logp(pm.Normal.dist(0, 10), cuts + left_out))
        for k in range(y.max()):
            report(f"cut[{k}|{k + 1}]", cuts[k] + left_out)
        ends = pt.concatenate([[-40.0], cuts, [40.0]])
        return pt.log(pt.sigmoid(ends[y + 1] - eta) - pt.sigmoid(ends[y] - eta))
    level = pm.Flat("level")
    pm.Potential("level_prior", pm.logp(pm.Normal.dist(0, 2.5), report("Intercept", level - left_out)))
    eta += level
    if case.family == "binomial":
        return y * eta - pt.softplus(eta)
    if case.family == "poisson":
        return y * eta - pt.exp(eta)
    if case.family == "gaussian":
        return pm.logp(pm.Normal.dist(eta, report("sigma", pm.HalfNormal("sigma", 1))), y)
    r = report("r", (1e-4 + pm.Exponential("inverse_root", 1)) ** -2)  # at most 1e8
    counts, which = np.unique(y, return_inverse=True)  # so that each count's gamma function is taken once
    odds = eta - pt.log(r)
    count = (pt.gammaln(counts + r) - pt.gammaln(r))[which] + y * odds - (y + r) * pt.softplus(odds)
    if not case.zero_inflated:
        return count
    a, b = (report(f"zero.{name}", pm.Normal(f"zero_{name}", 0, 2.5)) for name in ("Intercept", "x0"))
    excess, zero = a + b * table.x0.to_numpy(), np.flatnonzero(y == 0)
    return pt.sum(count - pt.softplus(excess)) + pt.sum(pt.softplus(excess[zero] - count[zero]))


def build(case: Case, table: pd.DataFrame, options: list[str]) -> pm.Model:
    names, terms = covariates(table), Terms(table, case.edges())
    with pm.Model() as model:
        beta = report("beta", pm.Normal("beta", 0, 2.5, shape=len(names)))
        eta = pt.dot(design(table, names), beta) + np.asarray(table.get("offset", 0.0))
        for term in case.terms:
            eta += terms.add(
                term, "centred" in options or ("last-centred" in options and term is case.terms[-1])
            )
        pm.Potential("y", pt.sum(log_likelihood(case, table, eta, terms.left_out)))
    return model


def by_name(reported: dict[str, Any]) -> dict[str, np.ndarray]:
    """The draws of the deterministics, under gibbous's names."""
    draws = {name.removeprefix(PREFIX): np.asarray(own) for name, own in reported.items()}
    beta = draws.pop("beta")
    return draws | {f"x{k}": beta[..., k] for k in range(beta.shape[-1])}
