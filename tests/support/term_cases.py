"""A small instance of every term, with its prior written out densely from the model's definition."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, spatial, special

import gibbous
from gibbous import terms

N_ROWS = 14
_rng = np.random.default_rng(7)
X = np.column_stack([np.ones(N_ROWS), _rng.normal(1.5, 0.7, N_ROWS), _rng.normal(-1, 1.2, N_ROWS)])
GROUP = np.arange(N_ROWS) % 4
TIME = np.array([0, 1, 2, 2, 4, 5, 6, 6, 0, 1, 4, 5, 6, 2])  # nothing at time 3
SITES = _rng.uniform(0, 1, (6, 2))
SITE = np.arange(N_ROWS) % 6

# Components {0, 2, 4, 6}, {1, 3} and {7, 8}, and the island 5. Nodes 6, 7 and 8 have no rows.
EDGES = [(0, 2, 1.0), (2, 4, 2.0), (0, 4, 1.0), (4, 6, 0.5), (1, 3, 1.5), (7, 8, 3.0)]
COMPONENTS = [[0, 2, 4, 6], [1, 3], [5], [7, 8]]
GRAPH = gibbous.Graph.from_edges(EDGES, ids=range(9))
UNIT = _rng.permutation(np.arange(N_ROWS) % 6)
OBLIQUE = _rng.normal(size=(9, 2)) + np.eye(9, 2), _rng.normal(0, 0.2, (9, 2))

# Light tails, and no mass near the ends of a parameter's range.
SIGMA = gibbous.prior_gamma(6, 8)
RHO = gibbous.prior_beta(3, 2)
SIGNED_RHO = gibbous.prior_beta(5, 4, -1, 1)
RANGE = gibbous.prior_gamma(6, 15)


@dataclass
class Case:
    """`covariance` is that of the reported effects, given the hyperparameters as the sampler holds them.
    `design` maps those effects to the rows. `new` is the term's own per-row data."""

    term: terms.Term
    covariance: Callable
    design: np.ndarray | Callable
    new: tuple
    mean: np.ndarray | float = 0.0


def laplacian(edges, size):
    matrix = np.zeros((size, size))
    for first, second, weight in edges:
        difference = np.eye(size)[first] - np.eye(size)[second]
        matrix += weight * np.outer(difference, difference)
    return matrix


def lattice(side):
    node = np.arange(side * side).reshape(side, side)
    pairs = [
        *zip(node[:-1].flat, node[1:].flat, strict=True),
        *zip(node[:, :-1].flat, node[:, 1:].flat, strict=True),
    ]
    return [(first, second, 1 + (first * second) % 3) for first, second in pairs]


def pseudo_inverse(matrix):
    return np.linalg.pinv(matrix, rtol=1e-10, hermitian=True)


def icar_covariance(scaled=False):
    covariance = pseudo_inverse(laplacian(EDGES, 9))
    covariance[5, 5] = 1
    for nodes in COMPONENTS if scaled else []:
        covariance[np.ix_(nodes, nodes)] /= np.exp(np.log(np.diag(covariance)[nodes]).mean())
    return covariance


def scaled_by_sigma(covariance):
    return lambda hyper: hyper[0] ** 2 * covariance


def fixed_effects():
    mean, sd = np.array([0.3, -0.2, 0.1]), np.array([0.8, 0.4, 0.3])
    term = terms.FixedEffects(X, prior=gibbous.prior_normal(mean, sd))
    return Case(term, lambda hyper: np.diag(sd**2), X, (X,), mean)


def unit_free_fixed_effects():
    """The level is at the columns' means, and the slopes are independent once the columns are made so."""
    root = np.linalg.inv(np.linalg.qr(X)[1]) * [10 * np.sqrt(N_ROWS), *[5 * np.sqrt(N_ROWS - 1)] * 2]
    return Case(terms.FixedEffects(X), lambda hyper: root @ root.T, X, (X,))


def sparse_fixed_effects():
    """An intercept and 35 dummies, under priors of their own."""
    level = np.arange(N_ROWS) * 7 % 36
    design, sd = np.eye(36)[level], np.linspace(0.2, 0.6, 36)
    design[:, 0] = 1
    term = terms.FixedEffects(sparse.csc_array(design), prior=gibbous.prior_normal(0.1, sd))
    return Case(term, lambda hyper: np.diag(sd**2), design, (design,), 0.1)


def random_intercept():
    term = terms.RandomIntercept(GROUP, levels=range(5), priors=SIGMA)
    return Case(term, scaled_by_sigma(np.eye(5)), np.eye(5)[GROUP], (GROUP,))


def random_slopes(correlated):
    def covariance(hyper):
        root = np.diag(hyper[:3])
        if correlated:
            r12, r13, partial = hyper[3:]
            r23 = r12 * r13 + partial * np.sqrt((1 - r12**2) * (1 - r13**2))
            root = root @ np.linalg.cholesky([[1, r12, r13], [r12, 1, r23], [r13, r23, 1]])
            root[0] -= X[:, 1:].mean(axis=0) @ root[1:]
        return np.kron(np.eye(4), root @ root.T)

    priors = {"sigma": gibbous.prior_gamma(6, 12)}
    term = terms.RandomSlopes(GROUP, X[:, 1:], correlated=correlated, priors=priors)
    design = (np.eye(4)[GROUP][:, :, None] * X[:, None, :]).reshape(N_ROWS, -1)
    return Case(term, covariance, design, (GROUP, X[:, 1:]))


def areal(term, covariance):
    return Case(term, covariance, np.eye(9)[UNIT], (UNIT,))


def bym2():
    term = terms.BYM2(UNIT, GRAPH, priors={"sigma": SIGMA, "rho": RHO})
    return areal(term, lambda h: h[0] ** 2 * (h[1] * icar_covariance(scaled=True) + (1 - h[1]) * np.eye(9)))


def bym2_parts():
    return Case(
        terms.BYM2(UNIT, GRAPH, parts=True, priors={"sigma": SIGMA, "rho": RHO}),
        lambda hyper: linalg.block_diag(icar_covariance(scaled=True), np.eye(9)),
        lambda h: h[0] * np.kron(np.sqrt([h[1], 1 - h[1]]), np.eye(9)[UNIT]),
        (UNIT,),
    )


def leroux():
    term = terms.Leroux(UNIT, GRAPH, priors={"sigma": SIGMA, "rho": RHO})
    return areal(
        term, lambda h: h[0] ** 2 * np.linalg.inv(h[1] * laplacian(EDGES, 9) + (1 - h[1]) * np.eye(9))
    )


def rsr(supplied):
    if supplied:
        left, right = OBLIQUE[0], OBLIQUE[0] + OBLIQUE[1]
        projection = np.eye(9) - left @ np.linalg.solve(right.T @ left, right.T)
        term = terms.RSR(UNIT, GRAPH, projection=projection, priors=SIGMA)
    else:
        means = np.array([X[u == UNIT].mean(axis=0) if u in UNIT else np.zeros(3) for u in range(9)])
        projection = np.eye(9) - means @ np.linalg.pinv(means)
        term = terms.RSR(UNIT, GRAPH, X, priors=SIGMA)
    return areal(term, scaled_by_sigma(projection @ icar_covariance() @ projection.T))


def walk_covariance(order, size=7):
    differences = np.diff(np.eye(size), order, axis=0)
    return pseudo_inverse(differences.T @ differences)


def temporal(term, covariance, mean=0.0):
    return Case(term, covariance, np.eye(7)[TIME], (TIME,), mean)


def rw2():
    line = np.arange(7) - 3
    term = terms.RW2(TIME, priors={"sigma": SIGMA, "slope": gibbous.prior_normal(0.1, 0.2)})
    return temporal(term, lambda h: h[0] ** 2 * walk_covariance(2) + 0.04 * np.outer(line, line), 0.1 * line)


def seasonal(period):
    ring = laplacian([(s, (s + 1) % period, 1) for s in range(period)], period)
    term = terms.Seasonal(TIME, period, priors=SIGMA)
    return Case(term, scaled_by_sigma(pseudo_inverse(ring)), np.eye(period)[TIME % period], (TIME,))


def ar1_covariance(hyper, size=7):
    return hyper[0] ** 2 / (1 - hyper[1] ** 2) * linalg.toeplitz(hyper[1] ** np.arange(size))


KERNELS = {
    0.5: lambda t: np.exp(-t),
    1: lambda t: (u := np.sqrt(2) * np.maximum(t, 1e-100)) * special.k1(u),
    1.5: lambda t: (1 + np.sqrt(3) * t) * np.exp(-np.sqrt(3) * t),
    2.5: lambda t: (1 + np.sqrt(5) * t + 5 * t**2 / 3) * np.exp(-np.sqrt(5) * t),
}


def gp_covariance(hyper, nu, sites=SITES):
    return hyper[0] ** 2 * KERNELS[nu](spatial.distance.cdist(sites, sites) / hyper[1])


def gp(nu, nn):
    def covariance(hyper):
        full, order = gp_covariance(hyper, nu), gibbous._core.max_min_order(SITES)
        whiten = np.zeros((6, 6))
        for rank, site in enumerate(order):
            near = sorted(order[:rank], key=lambda other: np.linalg.norm(SITES[other] - SITES[site]))[:nn]
            row = np.linalg.inv(full[np.ix_([*near, site], [*near, site])])[-1]
            whiten[site, [*near, site]] = row / np.sqrt(row[-1])
        return np.linalg.inv(whiten.T @ whiten)

    term = terms.GP(SITES[SITE], cov="matern", nu=nu, nn=nn, priors={"sigma": SIGMA, "range": RANGE})
    return Case(term, covariance, np.eye(6)[SITE], (SITES[SITE],))


CASES = {
    "fixed": fixed_effects(),
    "unit_free": unit_free_fixed_effects(),
    "sparse_fixed": sparse_fixed_effects(),
    "intercept": random_intercept(),
    "slopes": random_slopes(correlated=True),
    "uncorrelated_slopes": random_slopes(correlated=False),
    "icar": areal(terms.ICAR(UNIT, GRAPH, priors=SIGMA), scaled_by_sigma(icar_covariance())),
    "bym2": bym2(),
    "bym2_parts": bym2_parts(),
    "leroux": leroux(),
    "rsr": rsr(supplied=False),
    "supplied_rsr": rsr(supplied=True),
    "rw1": temporal(terms.RW1(TIME, priors=SIGMA), scaled_by_sigma(walk_covariance(1))),
    "rw2": rw2(),
    "seasonal": seasonal(4),
    "two_seasons": seasonal(2),
    "ar1": temporal(terms.AR1(TIME, priors={"sigma": SIGMA, "rho": SIGNED_RHO}), ar1_covariance),
    "iid": temporal(terms.IID(TIME, priors=SIGMA), scaled_by_sigma(np.eye(7))),
    "gp": gp(0.5, nn=2),
    "matern1": gp(1, nn=4),
    "matern32": gp(1.5, nn=5),
    "matern52": gp(2.5, nn=3),
}
