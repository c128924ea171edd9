import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from enumeration import distance, law, normal_inverse_gamma, normal_normal, polya_urn

import gibbous
from gibbous import NGGP, Data, DirichletProcess, PitmanYor

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

AGE = np.array([21.0, 30, 33, 48, 59, 66])
SCORE = np.array([0.9, 1.3, np.nan, -0.2, -1.1, -0.7])
SMOKES = np.array([1.0, 1, 0, np.nan, 0, 0])
REGION = np.array([2.0, 0, 2, 1, 1, 3])
RING = np.roll(np.diag([1.0, 2, 1, 0.5, 1, 1]), 1, axis=1)
RING += RING.T
LONG = {"n_iter": 100_200, "warmup": 200, "n_chains": 1, "seed": 1}
BRIEF = {"n_iter": 60, "warmup": 10, "seed": 2}
LIMIT = 0.025  # the Monte Carlo distance is under 0.018


def all_modules(data):
    return [
        gibbous.ContinuosCovariatesModule(data, AGE, True, m=45, B=400, v=120),
        gibbous.ContinuosCovariatesModule(data, SCORE, False, m=0.1, B=4, nu=2.5, S0=0.6),
        gibbous.BinaryCovariatesModule(data, SMOKES, 0.4, 0.9),
        gibbous.CategoricalCovariatesModule(data, REGION, 0.6),
        gibbous.SpatialModule(data, RING, 0.5, pair_penalty=0.1),
    ]


def all_similarities(s):
    return np.array(
        [
            normal_normal(AGE[s], 45, 400, 120),
            normal_inverse_gamma(SCORE[s], 0.1, 4, 2.5, 0.6),
            polya_urn(SMOKES[s], [0.9, 0.4]),
            polya_urn(REGION[s], [0.6] * 4),
            0.5 * RING[np.ix_(s, s)].sum() / 2 - 0.05 * len(s) * (len(s) - 1),
        ]
    )


@pytest.mark.parametrize("move", ["gibbs", "split_merge"])
@pytest.mark.parametrize(
    "process", [DirichletProcess(0.7), PitmanYor(-0.2, 0.45), NGGP(0.6, 0.35, 2.0)], ids=str
)
def test_each_move_alone_is_exact(process, move):
    data, powers, thin = Data([0, -1, 0, 1, -1, 1]), [1, 0.7, 1, 0.5, 1.2], 1 if move == "gibbs" else 6
    settings = LONG | {"n_iter": 100_000 * thin, "thin": thin}
    fit = gibbous.sample_partitions(data, all_modules(data), process, move, powers=powers, **settings)
    assert distance(fit.labels, law(6, process, lambda s: all_similarities(s) @ powers)) < LIMIT
    assert distance(fit.labels, law(6, process, lambda s: all_similarities(s).sum())) > 2 * LIMIT
    assert data.get_allocations().tolist() == [0, -1, 0, 1, -1, 1]


def test_a_sharp_outlier_is_left_out_of_its_cluster_exactly():
    x, data = np.array([0, 0.001, 0.003, 0.002, 5.0, 0.004]), Data(np.zeros(6, int))
    modules = [gibbous.ContinuosCovariatesModule(data, x, False, B=1e3, nu=0.5, S0=1e-6)]
    fit = gibbous.sample_partitions(data, modules, moves="gibbs", powers=[0.05], **LONG)
    exact = law(6, DirichletProcess(), lambda s: 0.05 * normal_inverse_gamma(x[s], 0, 1e3, 0.5, 1e-6))
    assert distance(fit.labels, exact) < LIMIT


class Range(gibbous.Module):
    """Penalises the spread of ages, and forbids clusters of four."""

    def __init__(self, data):
        self.data = data

    @staticmethod
    def of(items):
        ages = [AGE[i] for i in items]
        return -np.inf if len(ages) > 3 else (min(ages) - max(ages)) / 15

    def compute_similarity_cls(self, cls_idx, old_allo=False):
        return self.of(self.data.get_cluster_assignments(cls_idx))

    def compute_similarity_obs(self, obs_idx, cls_idx=None):
        if cls_idx is None:
            return [self.compute_similarity_obs(obs_idx, k) for k in range(self.data.get_K())]
        assert self.data.get_allocations()[obs_idx] == -1
        if cls_idx == -1:
            return 0.0
        members = self.data.get_cluster_assignments(cls_idx).tolist()
        return -np.inf if len(members) > 2 else self.of([*members, obs_idx]) - self.of(members)


@pytest.mark.parametrize(("move", "n_iter"), [("gibbs", 4000), ("split_merge", 10_000)])
def test_a_module_written_in_python_is_exact(move, n_iter):
    data = Data([0, 0, 1, 1])
    modules = [Range(data), gibbous.BinaryCovariatesModule(data, [0, 1, 1, 0])]
    fit = gibbous.sample_partitions(data, modules, moves=move, n_iter=n_iter, warmup=10, n_chains=1, seed=3)
    exact = law(4, DirichletProcess(), lambda s: Range.of(s) + polya_urn(np.array([0.0, 1, 1, 0])[s], [1, 1]))
    assert distance(fit.labels, exact) < 0.045
    assert data.get_allocations().tolist() == [0, 0, 1, 1]


def test_enumeration_rejects_a_predictive_that_is_not_a_ratio_of_marginals(monkeypatch):
    class PriorVarianceTimesV(gibbous.ContinuosCovariatesModule):
        def compute_similarity_obs(self, obs_idx, cls_idx=None):
            return wrong.compute_similarity_obs(obs_idx, cls_idx)

    data = Data([0, 0, 1, 1])
    wrong = gibbous.ContinuosCovariatesModule(data, AGE[:4], True, m=45, B=400 * 120, v=120)
    module = PriorVarianceTimesV(data, AGE[:4], True, m=45, B=400, v=120)
    with pytest.raises(ValueError, match="less that without it"):
        gibbous.sample_partitions(data, [module])
    monkeypatch.setattr("gibbous.partition.sampling.check_predictives", lambda user: None)
    fit = gibbous.sample_partitions(data, [module], moves="gibbs", n_iter=2000, n_chains=1, seed=3)
    assert (
        distance(fit.labels, law(4, DirichletProcess(), lambda s: normal_normal(AGE[s], 45, 400, 120))) > 0.2
    )


class Sizes(gibbous.Module):
    """log g(S) = -|S|^2 / 10, from sizes that the hooks keep."""

    def __init__(self, data):
        self.sizes = np.bincount(data.get_allocations(), minlength=data.get_n() + 1).tolist()
        self.data = data

    def clone(self, data):
        return Sizes(data)

    def on_move(self, item, source, target):
        for label, change in ((source, -1), (target, 1)):
            self.sizes[label] += change * (label >= 0)

    def on_cluster_removed(self, label, last):
        self.sizes[label], self.sizes[last] = self.sizes[last], 0

    def compute_similarity_cls(self, cls_idx, old_allo=False):
        assert self.sizes[cls_idx] == len(self.data.get_cluster_assignments(cls_idx))
        return -(self.sizes[cls_idx] ** 2) / 10

    def compute_similarity_obs(self, obs_idx, cls_idx=None):
        gains = -(2 * np.array(self.sizes) + 1) / 10
        return gains[: self.data.get_K()] if cls_idx is None else gains[cls_idx]


def test_a_following_module_sees_moves_made_by_hand():
    data = Data([0, 1, 2, 2])
    module = Sizes(data)
    module.follow(data)
    data.set_allocation(0, 1)
    data.set_allocation(3, 2)
    assert module.sizes == [1, 2, 1, 0, 0]


def test_hooks_and_clones_give_the_same_draws_on_an_executor():
    data = Data([0, 1, 1, 2, 0, 0])
    modules = [Sizes(data), *all_modules(data)]
    local = gibbous.sample_partitions(data, modules, **BRIEF)
    with ThreadPoolExecutor(2) as pool:
        apart = gibbous.sample_partitions(
            *pickle.loads(pickle.dumps((data, modules))), executor=pool, **BRIEF
        )
    np.testing.assert_array_equal(local.labels, apart.labels)
    assert len(local.extend(5).labels) == 4 * 55
    with pytest.raises(ValueError, match="not saved"):
        pickle.loads(pickle.dumps(local)).extend(5)


@pytest.mark.parametrize(
    ("gains", "error", "message"),
    [
        (lambda k: [np.nan] * k, ValueError, "must be a number"),
        (lambda k: [0.0] * (k + 1), ValueError, "shape"),
        (lambda k: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_faulty_module_raises_and_the_data_is_put_back(gains, error, message):
    class Faulty(Range):
        def compute_similarity_obs(self, obs_idx, cls_idx=None):
            return gains(self.data.get_K()) if cls_idx is None else 0.0

    data = Data([1, 0, 1, -1])
    with pytest.raises(error, match=message):
        gibbous.sample_partitions(data, [Faulty(data)], **BRIEF)
    assert data.get_allocations().tolist() == [1, 0, 1, -1]


def test_threads_and_executors_never_change_a_draw():
    data = Data(np.zeros(6, int))
    with ThreadPoolExecutor(2) as pool:
        ways = [{"n_threads": 1}, {"n_threads": 3}, {"executor": pool}]
        fits = [
            gibbous.sample_partitions(data, all_modules(data), NGGP(1, 0.3, 1), **BRIEF, **way).extend(
                20, **way
            )
            for way in ways
        ]
    for fit in fits[1:]:
        np.testing.assert_array_equal(fit.labels, fits[0].labels)
        assert fit.traces.equals(fits[0].traces)
    assert len({chain.tobytes() for chain in np.split(fits[0].labels, 4)}) == 4
    assert fits[0].chain_id.tolist() == np.repeat([1, 2, 3, 4], 70).tolist()
    assert list(fits[0].diagnostics().index) == ["n_clusters", "entropy", "log_similarity", "log_u"]


def test_labels_widen_with_the_number_of_clusters():
    few = gibbous.sample_partitions(Data(np.zeros(300, int)), [], **BRIEF)
    many = gibbous.sample_partitions(Data(np.zeros(300, int)), [], DirichletProcess(90), **BRIEF)
    assert (few.labels.dtype, many.labels.dtype) == (np.int8, np.int16)
    assert many.n_clusters.min() < 128 < many.n_clusters.max()
    assert many.n_clusters.tolist() == [len(set(row)) for row in many.labels.tolist()]


def test_two_far_groups_are_found_from_one_cluster():
    x, data = np.random.default_rng(4).normal(size=400) + np.repeat([-8, 8], 200), Data(np.zeros(400, int))
    module = gibbous.ContinuosCovariatesModule(data, x, False, B=1e6, nu=2)
    fit = gibbous.sample_partitions(data, [module], n_iter=200, seed=5)
    assert fit.point_estimate().tolist() == [0] * 200 + [1] * 200


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"moves": ("gibs",)}, ValueError, "Did you mean 'gibbs'"),
        ({"moves": ()}, ValueError, "at least one"),
        ({"process": 1.0}, TypeError, "process"),
        ({"modules": [None]}, TypeError, r"modules\[0\]"),
        ({"modules": all_modules(Data(np.zeros(6, int)))}, ValueError, "another Data"),
        ({"niter": 5}, ValueError, "n_iter"),
        ({"n_iter": 10**12}, ValueError, "thin"),
    ],
)
def test_bad_arguments(change, error, message):
    with pytest.raises(error, match=message):
        gibbous.sample_partitions(**{"data": Data(np.zeros(6, int)), "modules": []} | change)
