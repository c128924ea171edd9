"""Exact laws of partitions of a few items, from SciPy and first principles."""

from functools import cache
from itertools import product

import numpy as np
from scipy import special, stats

import gibbous


@cache
def partitions(n):
    """Every partition of n items, as labels in order of first appearance."""
    rows = np.array(list(product(*(range(i + 1) for i in range(n)))))
    highest_before = np.maximum.accumulate(rows, axis=1)[:, :-1]
    return rows[(rows[:, 1:] <= highest_before + 1).all(axis=1)]


def clusters(labels):
    return [tuple(np.flatnonzero(labels == k)) for k in range(labels.max() + 1)]


def normal_normal(x, m, B, v):
    x = x[~np.isnan(x)]
    return stats.multivariate_normal(np.full(len(x), m), B + v * np.eye(len(x))).logpdf(x) if len(x) else 0.0


def normal_inverse_gamma(x, m, B, nu, S0):
    x = x[~np.isnan(x)]
    if not len(x):
        return 0.0
    return stats.multivariate_t(np.full(len(x), m), (B + np.eye(len(x))) * S0 / nu, df=2 * nu).logpdf(x)


def polya_urn(codes, prior_counts):
    urn, total = np.array(prior_counts, float), 0.0
    for code in codes[~np.isnan(codes)].astype(int):
        total += np.log(urn[code] / urn.sum())
        urn[code] += 1
    return total


_WEIGHTS = {}  # by the process's repr, since one with a prior has no hash


def log_process(process, sizes):
    finite = isinstance(process, gibbous.MixtureOfFiniteMixtures)
    sigma = -process.gamma if finite else getattr(process, "sigma", 0.0)
    cohesion = sum(np.log(special.poch(1 - sigma, size - 1)) for size in sizes)
    key = repr(process), int(sum(sizes)), len(sizes)
    if key not in _WEIGHTS:
        _WEIGHTS[key] = _weight_of_count(process, *key[1:])
    return cohesion + np.log(_WEIGHTS[key])


def _weight_of_count(process, n, k):
    """The factor of a partition's probability that depends on the number of clusters."""
    if isinstance(process, gibbous.MixtureOfFiniteMixtures):
        c, gamma, mean = np.arange(k, 3000), process.gamma, process.components
        spread = process.spread
        prior = (
            stats.nbinom(1 / spread, 1 / (1 + spread * (mean - 1)), 1)
            if spread
            else stats.poisson(mean - 1, 1)
        )
        return gamma**k * (prior.pmf(c) * special.perm(c, k) / special.poch(gamma * c, n)).sum()
    sigma = getattr(process, "sigma", 0.0)
    if isinstance(process.a, float):
        a, weight = np.array([process.a]), np.ones(1)
    else:  # the trapezoid rule in log a
        a, given = np.exp(np.linspace(-30, 6, 200)), process.a.parameters
        weight = a * stats.gamma(given.get("shape", 1), scale=1 / given["rate"]).pdf(a)
    if not isinstance(process, gibbous.NGGP):
        return weight @ (np.prod(a[:, None] + sigma * np.arange(1, k), axis=1) / special.poch(a + 1, n - 1))
    u, tau = np.exp(np.linspace(-15, 150, 1000))[:, None], process.tau
    laplace = a * ((u + tau) ** sigma - tau**sigma) / sigma
    return ((u / (u + tau)) ** n * (a * (u + tau) ** sigma) ** k * np.exp(-laplace)).sum(axis=0) @ weight


def log_weights(n, process, log_similarity):
    """Of each of `partitions(n)`; `log_similarity` takes a list of items."""
    of_cluster = cache(lambda members: log_similarity(list(members)))
    return np.array(
        [log_process(process, np.bincount(p)) + sum(map(of_cluster, clusters(p))) for p in partitions(n)]
    )


def law(n, process, log_similarity):
    return special.softmax(log_weights(n, process, log_similarity))


def distance(labels, probabilities):
    """Total variation between draws, numbered by first appearance, and a law over `partitions`."""
    n = labels.shape[1]
    digits = n ** np.arange(n)
    seen = np.bincount(labels @ digits, minlength=n**n)[partitions(n) @ digits]
    assert seen.sum() == len(labels)
    return np.abs(seen / len(labels) - probabilities).sum() / 2
