import numpy as np
import pytest
from enumeration import distance, log_weights, normal_normal, partitions
from scipy import special
from scipy.spatial.distance import pdist, squareform

import gibbous
from gibbous import Data, DistanceModule

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

POINTS = np.array([[0, 0.2], [0.4, 0], [0.5, 0.7], [1.4, 1], [1.9, 1.2], [2.2, 0.3]])
D = squareform(pdist(POINTS))
AGE = np.array([21.0, 60, 33, 48, 29, 66])
WITHIN, BETWEEN = (1.3, 3, 2), (2.2, 4, 3)


def block(d, delta, a, b):
    shape = a + len(d) * delta
    constant = a * np.log(b) - special.gammaln(a) - len(d) * special.gammaln(delta)
    return constant + (delta - 1) * np.log(d).sum() + special.gammaln(shape) - shape * np.log(b + d.sum())


def log_likelihood(labels, matrix=D, repulsion=1):
    """`repulsion` is how often each pair of clusters counts. Items labelled -1 are left out."""
    total = 0.0
    for k in range(labels.max() + 1):
        own = matrix[np.ix_(labels == k, labels == k)]
        total += block(own[np.triu_indices(len(own), 1)], *WITHIN)
        total += repulsion * sum(
            block(matrix[np.ix_(labels == k, labels == t)].ravel(), *BETWEEN) for t in range(k)
        )
    return total


@pytest.mark.parametrize("repulsion", [0, 1])
def test_scores_stay_right_through_moves_and_outliers(repulsion):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(45, 2))
    points[:2] *= 1e12
    matrix, data = squareform(pdist(points)), Data(np.arange(45) % 2)
    module = DistanceModule(data, pdist(points), *WITHIN, *BETWEEN * repulsion)
    for step in range(1600):
        item = int(rng.integers(45))
        if step % 40 == 0:
            labels, count = data.get_allocations(), data.get_K()
            total = sum(module.compute_similarity_cls(k) for k in range(count))
            assert total == pytest.approx(log_likelihood(labels, matrix, repulsion), abs=1e-7)
            item = item if step % 80 else 0
            moved = [np.where(np.arange(45) == item, k, labels) for k in range(-1, count + 1)]
            without, *placed = (log_likelihood(row, matrix, repulsion) for row in moved)
            gains = [*module.compute_similarity_obs(item), module.compute_similarity_obs(item, -1)]
            np.testing.assert_allclose(gains, np.array(placed) - without, atol=1e-7)
        data.set_allocation(item, int(rng.integers(-1, min(data.get_K(), 10) + 1)))


@pytest.mark.parametrize("move", ["gibbs", "split_merge"])
@pytest.mark.parametrize("repulsion", [0, 1])
def test_each_move_alone_is_exact_beside_other_modules(repulsion, move):
    data, process, thin = Data([0, -1, 0, 1, 1, 2]), gibbous.PitmanYor(0.8, 0.2), 1 if move == "gibbs" else 6
    path = np.eye(6, k=1) + np.eye(6, k=-1)
    modules = [
        DistanceModule(data, D, *WITHIN, *BETWEEN * repulsion),
        gibbous.ContinuosCovariatesModule(data, AGE, True, m=45, B=400, v=300),
        gibbous.SpatialModule(data, path, 0.3),
    ]
    fit = gibbous.sample_partitions(
        data, modules, process, move, powers=[0.8, 1, 1], n_iter=80_000 * thin, thin=thin, n_chains=1, seed=1
    )
    rest = log_weights(
        6, process, lambda s: normal_normal(AGE[s], 45, 400, 300) + 0.15 * path[np.ix_(s, s)].sum()
    )
    right, wrong = (
        special.softmax(rest + [0.8 * log_likelihood(p, D, times) for p in partitions(6)])
        for times in (repulsion, repulsion + 0.5)
    )
    assert distance(fit.labels, right) < 0.025 < 0.1 < distance(fit.labels, wrong)


class Nothing(gibbous.Module):
    def __init__(self, data):
        self.data = data

    def compute_similarity_cls(self, cls_idx, old_allo=False):
        return 0.0

    def compute_similarity_obs(self, obs_idx, cls_idx=None):
        return np.zeros(self.data.get_K()) if cls_idx is None else 0.0


class Overridden(DistanceModule):
    def compute_similarity_obs(self, obs_idx, cls_idx=None):
        return super().compute_similarity_obs(obs_idx, cls_idx)


@pytest.mark.parametrize("kind", [DistanceModule, Overridden])
def test_repulsion_is_exact_with_modules_written_in_python(kind):
    data, matrix = Data(np.zeros(4, int)), D[np.ix_([0, 1, 3, 5], [0, 1, 3, 5])]
    modules = [kind(data, matrix, *WITHIN, *BETWEEN), Nothing(data)]
    fit = gibbous.sample_partitions(data, modules, moves="split_merge", n_iter=10_000, n_chains=1, seed=1)
    prior = log_weights(4, gibbous.DirichletProcess(), lambda s: 0)
    exact = special.softmax(prior + [log_likelihood(p, matrix) for p in partitions(4)])
    assert distance(fit.labels, exact) < 0.04


def changed(row, column, value, *, both=True):
    matrix = D.copy()
    matrix[row, column] = value
    return np.triu(matrix) + np.triu(matrix, 1).T if both else matrix


@pytest.mark.parametrize(
    ("matrix", "more", "message"),
    [
        (D[:5], (), "each of 6 items"),
        (changed(1, 2, np.nan), (), "row 1"),
        (changed(1, 2, -1), (), "not be negative"),
        (changed(1, 2, 0), (), "give duplicates a small one"),
        (changed(1, 2, 9, both=False), (), "symmetric"),
        (np.exp(-D), (), "similarities"),
        (D, (2,), "only delta2"),
        (D, (2, 0, 1), "zeta must be"),
    ],
)
def test_bad_arguments(matrix, more, message):
    with pytest.raises(ValueError, match=message):
        DistanceModule(Data(np.zeros(6, int)), matrix, *WITHIN, *more)
