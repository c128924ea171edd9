"""Checks that a user's module is one model.

Gibbs updates read a module's predictives, and splits and merges its marginals too. Unless each predictive is
the ratio of two marginals, the moves aim at different posteriors, and the draws still look plausible.
"""

from __future__ import annotations

import math

import numpy as np

from gibbous.partition.user_modules import UserModules

_CLUSTER_SIZES = (1, 2, 3, 6)
_N_ITEMS_TRIED = 6


def check_predictives(user: UserModules) -> None:
    """Tries a few items in small clusters and in a new one. The others are unassigned, as during a split."""
    order = np.random.default_rng(0).permutation(user.data.get_n())
    n_tried = min(_N_ITEMS_TRIED, -(-len(order) // 3))
    labels = np.repeat(np.arange(len(_CLUSTER_SIZES)), _CLUSTER_SIZES)[: len(order) - n_tried]
    allocations = np.full(len(order), -1, np.int32)
    allocations[order[n_tried:][: len(labels)]] = labels
    with user.lent(allocations) as working:
        for module, _ in working.modules:
            for item in order[:n_tried].tolist():
                _check_item(UserModules(working.data, [(module, 1.0)]), item)


def _check_item(single: UserModules, item: int) -> None:
    data, n_clusters = single.data, single.data.get_K()
    all_at_once = single.gains(item)
    for cluster in range(n_clusters + 1):
        new = cluster == n_clusters
        predictives = {f"{item}, {-1 if new else cluster}": single.gain(item, -1 if new else cluster)}
        predictives |= {} if new else {str(item): all_at_once[cluster]}
        before = _marginal(single, cluster)
        data.set_allocation(item, cluster)
        after, members = _marginal(single, cluster), data.get_cluster_assignments(cluster).tolist()
        data.set_allocation(item, -1)
        for arguments, value in predictives.items():
            tolerance = 1e-5 + 1e-6 * abs(before)
            if before != -math.inf and not math.isclose(
                value, after - before, rel_tol=1e-5, abs_tol=tolerance
            ):
                raise ValueError(
                    f"{type(single.modules[0][0]).__name__}.compute_similarity_obs({arguments}) gives "
                    f"{value:.6g} for the cluster of items {members}, but compute_similarity_cls with item "
                    f"{item} less that without it is {after - before:.6g}. A log predictive must be a number "
                    "or -inf, and equal that difference, constants included; an empty cluster has 0"
                )


def _marginal(single: UserModules, cluster: int) -> float:
    """The part of the module's total that an item changes by joining this cluster."""
    return sum(
        single.cluster(k) for k in range(single.data.get_K()) if k == cluster or single.couples_clusters()
    )
