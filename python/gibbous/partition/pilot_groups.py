"""A quick first clustering of a matrix of distances, from which a DistanceModule's laws are estimated.

It is Ward's tree, cut into each number of groups and polished by k-means. The number is the one whose mean
silhouette (Rousseeuw 1987) most exceeds that of a single Gaussian cloud of the same shape. That comparison,
as in Liu, Hayes, Nobel and Marron (2008), also tells when there are no groups at all.
"""

from __future__ import annotations

import numpy as np

from gibbous.checks import Floats, Ints

_MOST_GROUPS = 20
_N_CLOUDS = 8
_STANDARD_DEVIATIONS = 3.5  # by which real groups beat the clouds
_UNMISTAKABLE = 0.9  # a silhouette that needs no such margin, which a few items could never reach


def pilot_groups(distances: Floats, rng: np.random.Generator) -> Ints:
    """Labels from 0, which are all 0 where one Gaussian cloud explains the distances."""
    cuts = _cuts(distances)
    found = np.array([_silhouette(distances, labels) for labels in cuts])
    axes = _principal_axes(distances)
    clouds = (_cloud(len(distances), axes, rng) for _ in range(_N_CLOUDS))
    by_chance = np.array([[_silhouette(cloud, labels) for labels in _cuts(cloud)] for cloud in clouds])
    excess = found - by_chance.mean(axis=0)
    margin = _STANDARD_DEVIATIONS * np.sqrt(by_chance.var(axis=0, ddof=1).mean())
    if excess.max() <= margin and found.max() < _UNMISTAKABLE:
        return np.zeros(len(distances), np.int64)
    return cuts[int(excess.argmax())]


def _cuts(distances: Floats) -> list[Ints]:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    tree, squares = linkage(squareform(distances, checks=False), "ward"), distances**2
    counts = range(2, int(np.clip(len(distances) // 4, 2, _MOST_GROUPS)) + 1)
    return [_polished(squares, fcluster(tree, count, "maxclust") - 1) for count in counts]


def _polished(squares: Floats, labels: Ints) -> Ints:
    """The squared distance to a group's centre is the mean of those to its members, less its variance."""
    for _ in range(10):
        members = np.eye(labels.max() + 1)[labels]
        members /= members.sum(axis=0)
        to_members = squares @ members
        nearest = (to_members - (to_members * members).sum(axis=0) / 2).argmin(axis=1)
        before, labels = labels, np.unique(nearest, return_inverse=True)[1]
        if (labels == before).all():
            break
    return labels


def _silhouette(distances: Floats, labels: Ints) -> float:
    if labels.max() == 0:
        return 0.0
    sizes, own = np.bincount(labels), (np.arange(len(labels)), labels)
    means = distances @ np.eye(len(sizes))[labels] / sizes
    inside = means[own] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
    means[own] = np.inf
    outside = means.min(axis=1)
    return float(np.mean((sizes[labels] > 1) * (outside - inside) / np.maximum(outside, inside)))


def _principal_axes(distances: Floats) -> Floats:
    """Their lengths, by classical multidimensional scaling."""
    products = distances**2 / -2
    products -= products.mean(axis=0)
    variances = np.linalg.eigvalsh(products - products.mean(axis=1, keepdims=True))
    return np.asarray(np.sqrt(variances[variances > 1e-6 * variances.max()]))


def _cloud(n_items: int, axes: Floats, rng: np.random.Generator) -> Floats:
    """The distances of Gaussian points with exactly these principal axes."""
    from scipy.spatial.distance import pdist, squareform

    points = rng.standard_normal((n_items, len(axes)))
    return np.asarray(squareform(pdist(np.linalg.qr(points - points.mean(axis=0))[0] * axes)))
