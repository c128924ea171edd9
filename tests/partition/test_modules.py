import copy
import gc
import pickle

import numpy as np
import pytest
from enumeration import normal_inverse_gamma, normal_normal, polya_urn
from scipy import stats

import gibbous
from gibbous import Data

N = 12
rng = np.random.default_rng(0)
X = np.where(np.arange(N) == 4, np.nan, rng.normal(50, 12, N))
CODES = np.where(np.arange(N) == 7, np.nan, rng.integers(0, 3, N))
WEIGHTS = np.triu(rng.integers(0, 3, (N, N)) * (rng.random((N, N)) < 0.4), 1).astype(float)
WEIGHTS += WEIGHTS.T

MODULES = {
    "normal": (
        lambda data: gibbous.ContinuosCovariatesModule(data, X, True, m=45, B=200, v=30),
        lambda s: normal_normal(X[s], 45, 200, 30),
    ),
    "student": (
        lambda data: gibbous.ContinuousCovariatesModule(data, X, False, m=45, B=3, nu=1.5, S0=40),
        lambda s: normal_inverse_gamma(X[s], 45, 3, 1.5, 40),
    ),
    "binary": (
        lambda data: gibbous.BinaryCovariatesModule(data, CODES % 2, alpha=2, beta=0.5),
        lambda s: polya_urn(CODES[s] % 2, [0.5, 2]),
    ),
    "categorical": (
        lambda data: gibbous.CategoricalCovariatesModule(data, CODES, 0.3, n_categories=5),
        lambda s: polya_urn(CODES[s], [0.3] * 5),
    ),
    "spatial": (
        lambda data: gibbous.SpatialModule(data, WEIGHTS, 0.7, pair_penalty=0.1),
        lambda s: 0.7 * WEIGHTS[np.ix_(s, s)].sum() / 2 - 0.1 * len(s) * (len(s) - 1) / 2,
    ),
}


def test_data_relabels_the_last_cluster_when_one_empties():
    data = Data([0, 1, 2, 2, -1])
    data.set_allocation(0, 1)
    assert data.get_allocations().tolist() == [1, 1, 0, 0, -1]
    data.set_allocation(4, 2)
    assert (data.get_n(), data.get_K(), data.get_cluster_assignments(1).tolist()) == (5, 3, [0, 1])
    data.set_allocation(4, 3)
    assert data.get_allocations().tolist() == [1, 1, 0, 0, 2]


@pytest.mark.parametrize(
    "labels", [[], [0, 2], [1, 1], [0, -2], [0, 0.5], [0, np.nan], [[0, 1], [1, 0]], [0, 1e12]]
)
def test_data_refuses_bad_labels(labels):
    with pytest.raises(ValueError, match="allocations"):
        Data(labels)


@pytest.mark.parametrize("kind", MODULES)
def test_modules_follow_their_data(kind):
    make, oracle = MODULES[kind]
    data, moves = Data(np.arange(N) % 3), np.random.default_rng(1)
    module = make(data)
    for _ in range(25):
        for _ in range(8):
            data.set_allocation(
                moves.integers(N), moves.choice([data.get_K(), moves.integers(-1, data.get_K())])
            )
        item = moves.integers(N)
        members = [data.get_cluster_assignments(k).tolist() for k in range(data.get_K())]
        others = [[i for i in cluster if i != item] for cluster in members]
        gains = [oracle([*cluster, item]) - oracle(cluster) for cluster in others]
        assert [module.compute_similarity_cls(k) for k in range(len(members))] == pytest.approx(
            list(map(oracle, members))
        )
        assert module.compute_similarity_obs(item) == pytest.approx(gains)
        assert [module.compute_similarity_obs(item, k) for k in range(len(members))] == pytest.approx(gains)
        for new in (-1, data.get_K()):
            assert module.compute_similarity_obs(item, new) == pytest.approx(oracle([item]))


@pytest.mark.parametrize("kind", MODULES)
def test_old_state_providers(kind):
    make, oracle = MODULES[kind]
    module = make(Data(np.zeros(N, int)))
    with pytest.raises(ValueError, match="provider"):
        module.compute_similarity_cls(0, True)
    module.set_old_cluster_members_provider({0: [5, 1, 2], 3: [], 4: [N], 5: [1, 1]})
    assert module.compute_similarity_cls(0, True) == pytest.approx(oracle([1, 2, 5]))
    assert module.compute_similarity_cls(3, True) == 0
    for bad, error in ((1, IndexError), (4, IndexError), (5, ValueError)):
        with pytest.raises(error, match="old cluster"):
            module.compute_similarity_cls(bad, True)
    module.set_old_allocations_provider(np.arange(N) % 4)
    assert module.compute_similarity_cls(1, old_allo=True) == pytest.approx(oracle([1, 5, 9]))
    assert module.compute_similarity_cls(0) == pytest.approx(oracle(list(range(N))))


def test_the_constructor_has_bnpclusts_defaults_and_providers():
    data, old = Data(np.zeros(N, int)), np.arange(N) % 4
    module = gibbous.ContinuosCovariatesModule(data, X, True)
    assert (module.data, module.fixed_v) == (data, True)
    assert (module.m, module.B, module.v, module.nu, module.S0) == (0, 1, 1, 1, 1)
    np.testing.assert_array_equal(module.covariates_data, X)
    for providers in ([old], [None, {1: [1, 5, 9]}]):
        module = gibbous.ContinuosCovariatesModule(data, X, True, 45, 200, 30, 1, 1, *providers)
        assert module.compute_similarity_cls(1, True) == pytest.approx(normal_normal(X[1::4], 45, 200, 30))
        assert module.clone(data).old_allocations_provider is None


def test_where_the_predictives_are_bnpclusts():
    x, new, n, m, B, v, nu, S0 = np.array([23.0, 27, 34]), 45, 3, 40, 6, 150, 2, 30

    def predictive(fixed_v, B, v):
        module = gibbous.ContinuosCovariatesModule(Data([0, 0, 0, -1]), [*x, new], fixed_v, m, B, v, nu, S0)
        return module.compute_similarity_obs(3, 0)

    centre, inflation = (m + B * x.sum()) / (1 + n * B), (1 + (n + 1) * B) / (1 + n * B)
    assert predictive(True, B, 1) == pytest.approx(stats.norm.logpdf(new, centre, inflation**0.5))
    theirs = stats.norm.logpdf(new, centre, (v * inflation) ** 0.5)
    assert predictive(True, B * v, v) == pytest.approx(theirs)
    assert predictive(True, B, v) != pytest.approx(theirs, rel=0.01)
    scale = S0 + n * x.var() / 2 + n * (x.mean() - m) ** 2 / (2 * (1 + n * B))
    student = stats.t(2 * nu + n, centre, (scale / (nu + n / 2) * inflation) ** 0.5)
    assert predictive(False, B, v) == pytest.approx(student.logpdf(new))


@pytest.mark.parametrize("fixed_v", [True, False])
def test_statistics_survive_a_shift_an_outlier_and_many_moves(fixed_v):
    noise = np.round(np.random.default_rng(2).normal(size=30) * 1024) / 1024
    noise[0] = 1e12
    data, moves = Data(np.zeros(30, int)), np.random.default_rng(3)
    module = gibbous.ContinuosCovariatesModule(data, 1e9 + noise, fixed_v, m=1e9)
    for item, cluster in moves.integers(0, [30, 3], (20_000, 2)).tolist():
        data.set_allocation(item, min(cluster, data.get_K()))
    home = data.get_allocations()[0]
    data.set_allocation(0, -1)
    x = noise[data.get_cluster_assignments(home)]
    expected = normal_normal(x, 0, 1, 1) if fixed_v else normal_inverse_gamma(x, 0, 1, 1, 1)
    assert module.compute_similarity_cls(home) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", MODULES)
def test_bad_indices_raise(kind):
    data = Data(np.arange(N) % 2)
    module = MODULES[kind][0](data)
    calls = [
        *((module.compute_similarity_cls, k) for k in (-1, 2, 10**30)),
        *((module.compute_similarity_obs, i) for i in (-1, N)),
        *((module.compute_similarity_obs, *pair) for pair in ((0, 3), (0, -2), (N, 0))),
        *((data.set_allocation, *pair) for pair in ((0, 3), (-1, 0), (0, -2))),
        (data.get_cluster_assignments, 2),
    ]
    for call, *arguments in calls:
        with pytest.raises(IndexError):
            call(*arguments)
    with pytest.raises(TypeError, match="integer"):
        module.compute_similarity_cls(0.5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda d: gibbous.ContinuosCovariatesModule(d, [1, 2], True), "length 2"),
        (lambda d: gibbous.ContinuosCovariatesModule(d, [1, np.inf, 2], True), r"covariates_data\[1\]"),
        (lambda d: gibbous.ContinuosCovariatesModule(d, [1, 2, 3], True, B=0), "B must be positive"),
        (lambda d: gibbous.ContinuosCovariatesModule(d, [1, 2, 3], False, S0=-1), "S0 must be positive"),
        (lambda d: gibbous.BinaryCovariatesModule(d, [0, 1, 2]), r"covariates_data\[2\] is 2"),
        (lambda d: gibbous.CategoricalCovariatesModule(d, [0, 1.5, 2]), "row 1"),
        (lambda d: gibbous.SpatialModule(d, np.zeros((2, 2))), "2 nodes"),
        (lambda d: gibbous.DirichletProcess(0), "a must be positive"),
        (lambda d: gibbous.PitmanYor(1, 1), "sigma"),
        (lambda d: gibbous.NGGP(1, 0.5, -1), "tau"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make(Data([0, 0, 1]))


def test_no_reference_dangles():
    values, data = X.copy(), Data(np.arange(N) % 2)
    kept, dropped = (gibbous.ContinuosCovariatesModule(data, values, True) for _ in range(2))
    before = kept.compute_similarity_cls(0)
    del dropped
    data.set_allocation(0, 1)
    data.set_allocation(0, 0)
    values[:] = 0
    data.get_allocations()[:] = 7
    del data
    gc.collect()
    assert kept.compute_similarity_cls(0) == pytest.approx(before)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copied_module_follows_the_copied_data(duplicate):
    make, oracle = MODULES["student"]
    original = Data(np.arange(N) % 6)
    data, module = duplicate((original, make(original)))
    data.set_allocation(1, 0)
    assert module.compute_similarity_cls(0) == pytest.approx(oracle([0, 1, 6]))
    assert (module.B, original.get_allocations()[1]) == (3, 1)
