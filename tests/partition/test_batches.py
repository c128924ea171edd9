"""The moves' batched forms, which need more items than can be enumerated.

Items are of three kinds. A partition's weight depends only on each cluster's counts of them, so the law of
the number of clusters follows from a recursion over counts.
"""

from functools import cache
from itertools import product

import numpy as np
import pytest
from enumeration import distance, law, normal_inverse_gamma, normal_normal
from scipy import special

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

COUNTS = (17, 14, 6)
X, Y = np.array([0.0, 1.0, 0.4]), np.array([0.0, 0.5, np.nan])  # by kind
KIND = np.random.default_rng(1).permutation(np.repeat([0, 1, 2], COUNTS))
POWER = 0.1


def modules_of(data, kinds):
    return [
        gibbous.ContinuosCovariatesModule(data, X[kinds], True, B=2, v=0.4),
        gibbous.ContinuosCovariatesModule(data, Y[kinds], False, B=3, nu=2, S0=0.5),
    ]


@cache
def similarities(counts):
    return normal_normal(np.repeat(X, counts), 0, 2, 0.4), normal_inverse_gamma(
        np.repeat(Y, counts), 0, 3, 2, 0.5
    )


@cache
def law_of_count(power):
    """K clusters have the weight of the K-th power of one cluster's generating function, over K!."""
    one = np.zeros(np.add(COUNTS, 1))
    for counts in list(product(*map(range, one.shape)))[1:]:
        cohesion = special.gammaln(sum(counts)) - special.gammaln(np.add(counts, 1)).sum()
        one[counts] = np.exp(cohesion + np.dot(similarities(counts), [1, power]))
    cells = np.indices(one.shape).reshape(3, -1)
    gaps = cells[:, :, None] - cells[:, None, :]
    times_one = np.where((gaps >= 0).all(axis=0), one[tuple(gaps)], 0)
    several, weights = one.ravel(), [0.0]
    for k in range(1, 14):
        weights.append(several[-1])
        several = times_one @ several / (k + 1)
    return np.array(weights) / sum(weights)


@pytest.mark.parametrize(("move", "thin"), [("gibbs", 1), ("split_merge", 3)])
def test_each_move_alone_gives_the_exact_number_of_clusters(move, thin):
    data = gibbous.Data(np.zeros(len(KIND), int))
    fit = gibbous.sample_partitions(
        data,
        modules_of(data, KIND),
        moves=move,
        powers=[1, POWER],
        n_iter=100_000 * thin,
        thin=thin,
        n_chains=1,
        seed=1,
    )
    seen = np.bincount(fit.n_clusters, minlength=14)[:14] / len(fit.labels)
    right, wrong = (np.abs(seen - law_of_count(power)).sum() / 2 for power in (POWER, 2 * POWER))
    assert right < 0.015 < 0.03 < wrong


def test_a_batch_of_gibbs_updates_matches_enumeration():
    kinds, data = np.array([0, 1, 2, 0, 1, 1]), gibbous.Data(np.zeros(6, int))
    fit = gibbous.sample_partitions(
        data, modules_of(data, kinds), moves="gibbs", n_iter=100_000, n_chains=1, seed=1
    )
    right, wrong = (
        law(
            6,
            gibbous.DirichletProcess(),
            lambda s, p=p: np.dot(similarities(tuple(np.bincount(kinds[s], minlength=3))), [1, p]),
        )
        for p in (1, 0.5)
    )
    assert distance(fit.labels, right) < 0.025 < 0.05 < distance(fit.labels, wrong)
