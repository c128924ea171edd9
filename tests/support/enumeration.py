"""Exact laws of partitions of a few items, from SciPy and first principles."""

from functools import cache
from itertools import product

import numpy as np
from scipy import integrate, special, stats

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


def log_process(process, sizes):
    sigma, n, k = getattr(process, "sigma", 0.0), sum(sizes), len(sizes)
    cohesion = sum(np.log(special.poch(1 - sigma, size - 1)) for size in sizes)
    if isinstance(process, gibbous.NGGP):
        return cohesion + _log_nggp_weight(process, n, k)
    return cohesion + sum(np.log(process.a + sigma * j) for j in range(1, k))


@cache
def _log_nggp_weight(process, n, k):
    a, sigma, tau = process.a, process.sigma, process.tau

    def integrand(u):
        laplace = a * ((u + tau) ** sigma - tau**sigma) / sigma
        return (u / (u + tau)) ** n / u * (a * (u + tau) ** sigma) ** k * np.exp(-laplace)

    return np.log(integrate.quad(integrand, 0, np.inf, limit=500)[0])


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
