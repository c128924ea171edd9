"""Tests of uniform ranks, and the sizes of error that they can detect."""

import numpy as np
from ranks import N_RANKS
from scipy import stats

POWER = 0.8
#: The normal score of each rank. Under uniform ranks their mean is 0 and their variance 1.
SCORES = stats.zscore(stats.norm.ppf((np.arange(N_RANKS) + 0.5) / N_RANKS))


def p_values(ranks):
    """Two rows: for the scores' mean, which a shifted posterior moves, and for their mean square, which one
    of the wrong width does. `ranks` is replicates by quantities."""
    scores = SCORES[np.asarray(ranks)]
    shift = 2 * stats.norm.sf(np.abs(scores.mean(axis=0)) * np.sqrt(len(scores)))
    unit = np.var(SCORES**2) / 2  # the chi-square with the squares' own mean and variance
    law = stats.chi2(len(scores) / unit, scale=unit)
    squares = (scores**2).sum(axis=0)
    return np.array([shift, 2 * np.minimum(law.cdf(squares), law.sf(squares))])


def detectable(n_replicates, bound):
    """The least shift, in posterior sds, and the least share by which a posterior is too narrow, that give a
    p-value under `bound` with probability POWER. They are found by simulating normal posteriors."""
    rng = np.random.default_rng(0)
    truths = rng.standard_normal((n_replicates, 200))

    def least(distorted):
        for size in np.geomspace(0.01, 2, 80):
            ranks = rng.binomial(N_RANKS - 1, stats.norm.cdf(distorted(size)))
            if (p_values(ranks).min(axis=0) < bound).mean() >= POWER:
                return size
        return np.inf

    return least(lambda size: truths + size), 1 - 1 / (1 + least(lambda size: truths * (1 + size)))
