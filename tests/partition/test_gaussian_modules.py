"""The multivariate and local-regression modules against all 52 partitions of five items.

Whatever a module samples beside the partition is integrated out here by drawing it from its prior.
"""

import pickle
from functools import cache

import numpy as np
import pytest
from enumeration import clusters, distance, law, log_weights, partitions
from scipy import special, stats

import gibbous
from gibbous.partition.posterior import TRACES

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

X = np.array([[1.0, 21], [1.5, 24], [2.5, 23], [4, 32], [11, 27]])
Y, DOSE = np.array([0.3, 0.9, 0.2, 2.9, 1.6]), np.array([-1.0, 0.4, -0.6, 1.3, 0.1])
PATCHY = np.where([[0, 0], [0, 1], [0, 0], [1, 0], [0, 0]], np.nan, X)
PROCESS = gibbous.DirichletProcess(1.5)
FIXED = {"pooling": 2, "B": 4, "tails": np.inf, "bend": 0, "variance": 0.3, "cost": 0.4}
LEARNED = {"pooling": (3, 0.8), "B": (4, 0.7), "independence": (3, 0.7), "tails": (2, 0.8), "bend": 1.0}
SAMPLES = 100_000


def bent(x, bends, values=None):
    """The images of `values` under each bend of the column x, and their log slopes."""
    values, x = x if values is None else values, np.unique(x[~np.isnan(x)])
    margin, t = np.ptp(x) / (len(x) - 1), bends[:, None]
    rate, inside = np.expm1(t) / (np.ptp(x) + 2 * margin), np.clip(values, x[0], x[-1])
    sample, base = np.log1p(rate * (x - x[0] + margin)) / t, 1 + rate * (inside - x[0] + margin)
    sd = sample.std(axis=1, ddof=1, keepdims=True)
    images = (np.log(base) + rate * (values - inside) / base) / t
    return (images - sample.mean(axis=1, keepdims=True)) / sd, np.log(rate / t / base / sd)


def draw_shared(rng, d):
    drawn = {
        key: rng.lognormal(np.log(LEARNED[key][0]), LEARNED[key][1], SAMPLES) for key in list(LEARNED)[:4]
    }
    freedom, t = d + drawn["independence"], drawn["tails"][:, None] + 2
    root = np.tril(rng.normal(size=(SAMPLES, d, d)), -1)
    root[:, range(d), range(d)] = np.sqrt(rng.chisquare(freedom[:, None] - np.arange(d)))
    root *= np.sqrt(0.1 / rng.gamma(1, size=(SAMPLES, d, 1)) / freedom[:, None, None])
    drawn |= {"C": root @ root.transpose(0, 2, 1), "u": rng.gamma(t / 2, 2 / t, (SAMPLES, 5))}
    return drawn | {"bends": rng.laplace(0, LEARNED["bend"], (2, SAMPLES))}


def log_marginal(design, outcomes, spreads, drawn, members, power=1.0):
    """A matrix t, from the covariance between the members. `outcomes` are about their prior mean."""
    (design, outcomes), u = (a[:, members] for a in (design, outcomes)), drawn["u"][:, members]
    d, n = outcomes.shape[2], power * len(members)
    nu = d + 1 + drawn["pooling"]
    scale = (nu - d / 2)[:, None, None] * drawn["C"]
    between = np.einsum("sij,sj,skj->sik", design, spreads, design) + np.eye(len(members)) / (
        power * u[:, None]
    )
    updated = scale + outcomes.transpose(0, 2, 1) @ np.linalg.solve(between, outcomes)
    determinants = nu * np.log(np.linalg.det(scale)) - (nu + n) * np.log(np.linalg.det(updated))
    determinants -= d * (np.log(np.linalg.det(between)) + np.log(power * u ** (1 - power)).sum(axis=1))
    gammas = special.multigammaln((nu + n) / 2, d) - special.multigammaln(nu / 2, d)
    return gammas + (determinants - n * d * np.log(np.pi)) / 2


def joint_weights(of_cluster):
    """By partition and prior draw."""
    known = cache(lambda members: of_cluster(list(members)))
    prior = log_weights(5, PROCESS, lambda s: 0)
    return prior[:, None] + np.array([sum(map(known, clusters(p))) for p in partitions(5)])


@cache
def multivariate_weights(patchy=False, power=1.0):
    """Log weights, the part of them that is the bends' Jacobian, and some parameters by their position."""
    rng, values = np.random.default_rng(1), PATCHY if patchy else X
    drawn = draw_shared(rng, 2)
    z, slopes = np.stack([bent(values[:, j], drawn["bends"][j]) for j in range(2)], axis=-1)
    gaps, proposal = np.isnan(z), stats.t(3, scale=1.3)
    z[gaps] = proposal.rvs(gaps.sum(), random_state=rng)
    jacobian = power * np.nansum(slopes, axis=(1, 2))
    weights = joint_weights(
        lambda s: log_marginal(np.ones((SAMPLES, 5, 1)), z, drawn["B"][:, None], drawn, s, power)
    )
    weights += jacobian - (gaps * proposal.logpdf(z)).sum(axis=(1, 2))
    named = [drawn[key] for key in ("pooling", "independence", "tails", "B")]
    return (
        weights,
        jacobian,
        dict(enumerate(named)) | {5: drawn["bends"][0], 7: drawn["C"][:, 0, 0], 8: drawn["C"][:, 1, 0]},
    )


@cache
def regression_weights():
    rng, x = np.random.default_rng(2), PATCHY[:, 0]
    drawn = draw_shared(rng, 1)
    filled = np.where(np.isnan(x), rng.normal(np.nanmean(x), np.nanstd(x), (SAMPLES, 1)), x)
    design = np.stack([np.ones((SAMPLES, 5)), bent(x, drawn["bends"][0], filled)[0]], axis=-1)
    spreads = np.column_stack([drawn["B"], rng.lognormal(np.log(0.5), 0.8, SAMPLES)])
    intercept, slope, shared = rng.normal(0, 0.4, (3, SAMPLES, 1))
    errors = (Y - Y.mean() - shared * DOSE) / Y.std(ddof=1) - intercept - slope * design[..., 1]
    weights = joint_weights(lambda s: log_marginal(design, errors[..., None], spreads, drawn, s))
    return weights, {
        2: drawn["tails"],
        4: spreads[:, 1],
        6: slope[:, 0],
        7: drawn["bends"][0],
        9: drawn["C"][:, 0, 0],
        10: shared[:, 0],
    }


def sample(build, move, power=1):
    data, thin = gibbous.Data(np.zeros(5, int)), 1 if move == "gibbs" else 2
    run = {"n_iter": 200 + 50_000 * thin, "warmup": 200, "thin": thin, "n_chains": 1, "seed": 1}
    return gibbous.sample_partitions(data, [build(data)], PROCESS, [move], powers=[power], **run)


def errors(fit, weights, parameters):
    """The partitions' distance from their law, and the worst gap between a parameter's two distributions."""
    weights, gaps = special.softmax(weights), []
    for position, values in parameters.items():
        quartiles = np.quantile(fit._draws.traces[:, len(TRACES) + position], [0.25, 0.5, 0.75])
        gaps.append(np.abs(weights.sum(axis=0) @ (values[:, None] < quartiles) - [0.25, 0.5, 0.75]).max())
    return distance(fit.labels, weights.sum(axis=1)), max(gaps)


def fixed_marginal(members, values=X, nu=5):
    """A product of SciPy's multivariate t predictives."""
    sd, total = X.std(axis=0, ddof=1), -0.4
    mean, kappa, scale = np.zeros(2), 1 / 4, (nu - 1) * 0.3 * np.eye(2)
    for z in (values[members] - X.mean(axis=0)) / sd:
        total += (
            stats.multivariate_t(mean, scale * (1 + 1 / kappa) / (nu - 1), nu - 1).logpdf(z)
            - np.log(sd).sum()
        )
        scale = scale + np.outer(z - mean, z - mean) * kappa / (kappa + 1)
        mean, kappa, nu = mean + (z - mean) / (kappa + 1), kappa + 1, nu + 1
    return total


def test_similarities_follow_the_data_and_are_ratios_of_marginals():
    data, rng = gibbous.Data([0, 1, 0, 2, 1]), np.random.default_rng(0)
    module = gibbous.MultivariateModule(data, X, **FIXED)
    for item in rng.integers(5, size=40):
        data.set_allocation(item, rng.integers(-1, data.get_K() + 1))
        groups = [data.get_cluster_assignments(k).tolist() for k in range(data.get_K())]
        for k, members in enumerate(groups):
            assert module.compute_similarity_cls(k) == pytest.approx(fixed_marginal(members))
        for k, members in enumerate([*groups, []]):
            others = [i for i in members if i != item]
            gain = fixed_marginal([*others, item]) - (fixed_marginal(others) if others else 0)
            assert module.compute_similarity_obs(item, k) == pytest.approx(gain)
    twin = pickle.loads(pickle.dumps(module))
    twin.set_old_cluster_members_provider({0: [0, 3, 4]})
    assert twin.compute_similarity_cls(0, old_allo=True) == pytest.approx(fixed_marginal([0, 3, 4]))


def test_many_clusters_and_columns_score_as_their_marginals_do():
    rng = np.random.default_rng(3)
    values, data = rng.normal(size=(90, 11)), gibbous.Data(np.arange(90) % 19)
    modules = (
        gibbous.MultivariateModule(data, values),
        gibbous.LocalRegressionModule(data, values[:, 0], values[:, 1:]),
    )
    for item in rng.integers(90, size=30):
        data.set_allocation(item, -1)
        k = rng.integers(data.get_K())
        expected = [m.compute_similarity_cls(k) + m.compute_similarity_obs(item)[k] for m in modules]
        data.set_allocation(item, k)
        for module, value in zip(modules, expected, strict=True):
            module.set_old_allocations_provider(data.get_allocations())
            assert module.compute_similarity_cls(k) == pytest.approx(value)
            assert module.compute_similarity_cls(k, old_allo=True) == pytest.approx(value)


@pytest.mark.parametrize("move", ["gibbs", "split_merge"])
def test_fixed_settings_are_exact(move):
    fit = sample(lambda data: gibbous.MultivariateModule(data, X, **FIXED), move)
    assert distance(fit.labels, law(5, PROCESS, fixed_marginal)) < 0.02
    assert distance(fit.labels, law(5, PROCESS, lambda s: fixed_marginal(s) + 0.4)) > 0.05


@pytest.mark.parametrize(
    ("move", "patchy", "power"),
    [
        ("gibbs", False, 1),
        ("split_merge", False, 1),
        ("gibbs", True, 1),
        ("split_merge", True, 1),
        ("gibbs", False, 0.6),
        ("split_merge", False, 0.6),
    ],
)
def test_learned_settings_missing_values_and_powers_are_exact(move, patchy, power):
    fit = sample(
        lambda data: gibbous.MultivariateModule(data, PATCHY if patchy else X, **LEARNED), move, power
    )
    weights, jacobian, parameters = multivariate_weights(patchy, power)
    assert max(errors(fit, weights, parameters)) < 0.035
    assert max(errors(fit, weights - jacobian, parameters)) > 0.07
    if patchy or power != 1:
        assert distance(fit.labels, special.softmax(multivariate_weights(False, 1)[0]).sum(axis=1)) > 0.07


@pytest.mark.slow
def test_splits_and_merges_carry_the_scales_of_two_modules_exactly():
    """With such heavy tails and narrow clusters, an item's scale depends much on its cluster."""
    rng, data = np.random.default_rng(3), gibbous.Data(np.zeros(5, int))
    settings = {"pooling": 30, "B": 40, "tails": 0.1, "bend": 0, "variance": 0.1}
    z = ((X - X.mean(axis=0)) / X.std(axis=0, ddof=1)).T[:, None, :, None].repeat(SAMPLES, axis=1)
    drawn = {"pooling": np.full(SAMPLES, 30), "C": np.full((1, 1, 1), 0.1)}

    def law_under(t):
        scales = drawn | {"u": rng.gamma(t / 2, 2 / t, (SAMPLES, 5))}
        given = np.ones((SAMPLES, 5, 1)), np.full((SAMPLES, 1), 40)
        known = cache(
            lambda s: sum(
                special.logsumexp(log_marginal(given[0], c, given[1], scales, list(s)), b=1 / SAMPLES)
                for c in z
            )
        )
        return law(5, PROCESS, lambda s: known(tuple(s)))

    modules = [gibbous.MultivariateModule(data, column, **settings) for column in X.T]
    run = {"n_iter": 200_000, "thin": 2, "n_chains": 1, "seed": 1}
    labels = gibbous.sample_partitions(data, modules, PROCESS, "split_merge", **run).labels
    assert distance(labels, law_under(2.1)) < 0.02 < 0.04 < distance(labels, law_under(4))


@pytest.mark.parametrize("move", ["gibbs", "split_merge"])
def test_a_regression_in_each_cluster_is_exact(move):
    def build(data, shared=DOSE):
        return gibbous.LocalRegressionModule(
            data, Y, PATCHY[:, 0], shared, 0.4, slope_B=(0.5, 0.8), **LEARNED
        )

    assert max(errors(sample(build, move), *regression_weights())) < 0.035
    assert errors(sample(lambda data: build(data, 0 * DOSE), move), *regression_weights())[0] > 0.07


def test_a_missing_value_does_not_hold_an_item_in_its_cluster():
    rng = np.random.default_rng(4)
    values = rng.normal(size=(101, 2)) + np.outer(np.arange(101) % 2, [40, 0])
    values[100] = np.nan, 0
    labels = gibbous.ppmx(dict(enumerate(values.T)), n_iter=600, n_chains=1, seed=1).labels
    assert (labels[:, 100] == labels[:, 0]).mean() == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda data: gibbous.MultivariateModule(data, X[:4]), "row for each of the 5"),
        (lambda data: gibbous.MultivariateModule(data, X * [1, np.inf]), "column 1 of X"),
        (lambda data: gibbous.MultivariateModule(data, np.ones((5, 300))), "1 to 255 columns"),
        (lambda data: gibbous.MultivariateModule(data, X[:, :0]), "1 to 255 columns"),
        (lambda data: gibbous.MultivariateModule(data, X, tail=3), "Did you mean 'tails'"),
        (lambda data: gibbous.MultivariateModule(data, X, B=0), "B must be"),
        (lambda data: gibbous.MultivariateModule(data, X, pooling=(1, -1)), "log sd of pooling"),
        (lambda data: gibbous.LocalRegressionModule(data, Y, X, PATCHY), "shared must be finite"),
        (lambda data: sample(lambda own: gibbous.MultivariateModule(own, PATCHY), "gibbs", 0.5), "power"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(ValueError, match=message):
        build(gibbous.Data(np.zeros(5, int)))
