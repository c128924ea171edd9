"""Whole runs of the engine against quadrature, where rows merge into cells and warm-up chooses the moves."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import gibbous
from gibbous.terms import GP, RandomIntercept

LEVELS = (0.1, 0.5, 0.9)


def largest_z(fit, name, grid, log_density):
    """How far the draws' tail shares are from a density's on a grid, in Monte Carlo standard errors."""
    mass = special.softmax(log_density)
    points = np.interp(LEVELS, np.cumsum(mass) - mass / 2, grid)
    below = fit.draws[:, list(fit.param_names).index(name), None] <= points
    batches = below.reshape(80, -1, len(LEVELS)).mean(axis=1)
    with np.errstate(divide="ignore"):  # no draw may reach a wrong law's quantile
        return np.max(np.abs(batches.mean(axis=0) - LEVELS) / stats.sem(batches, axis=0))


def row_log_likelihood(family, y, eta, size):
    if family == "binomial":
        return stats.binom.logpmf(y, 6, special.expit(eta))
    if family == "poisson":
        return stats.poisson.logpmf(y, np.exp(eta))
    return stats.nbinom.logpmf(y, size, size / (size + np.exp(eta)))


@pytest.mark.parametrize(
    ("family", "moves"),
    [
        (family, moves)
        for family in ("binomial", "neg_binomial_2", "poisson")
        for moves in ("automatic", "polya_gamma", "surrogate")
        if (family, moves) != ("poisson", "polya_gamma")
    ],
)
def test_merged_rows_give_the_posterior_of_the_rows(family, moves):
    y = np.array([0, 3, 1, 6, np.nan, 0, 2, 5, 0, 1])
    offset = np.array([0, 0, 0, 0, 0, -1, -1, 0.5, -np.inf, -1])
    sampler = gibbous.PolyaGammaGibbs(
        family,
        pd.DataFrame({"level": np.ones(10)}),
        [],
        y=y,
        trials=np.full(10, 6) if family == "binomial" else None,
        offset=offset,
        beta_prior=gibbous.prior_normal(0.5, 2),
        size_prior=gibbous.prior_log_normal(0.5, 1) if family == "neg_binomial_2" else None,
        moves=moves,
    )
    fit = sampler.run(n_iter=5500, warmup=500, seed=1)

    level, log_size = np.linspace(-4, 5, 451), np.linspace(-5, 6, 221)
    informative = np.flatnonzero(np.isfinite(y + offset))

    def log_posterior(rows):
        total = stats.norm.logpdf(level, 0.5, 2)[:, None] + stats.norm.logpdf(log_size, 0.5, 1)
        return total + sum(
            row_log_likelihood(family, y[i], level[:, None] + offset[i], np.exp(log_size)) for i in rows
        )

    exact = log_posterior(informative)
    assert largest_z(fit, "level", level, special.logsumexp(exact, axis=1)) < 4.5
    if family == "neg_binomial_2":
        assert largest_z(fit, "r", np.exp(log_size), special.logsumexp(exact, axis=0)) < 4.5
    one_row_lost = log_posterior(informative[1:])
    assert largest_z(fit, "level", level, special.logsumexp(one_row_lost, axis=1)) > 8


def test_a_scale_with_a_long_tail_towards_zero_matches_quadrature():
    y, trials = np.array([3, 9, 6, 4, 11, 5]), np.full(6, 20)
    sampler = gibbous.PolyaGammaGibbs(
        "binomial",
        np.ones((6, 1)),
        [RandomIntercept(np.arange(6), name="g", priors=gibbous.prior_half_cauchy(2.5))],
        y=y,
        trials=trials,
        beta_prior=gibbous.prior_normal(0, 2),
    )
    fit = sampler.run(n_iter=11_000, seed=1)

    level, log_sigma = np.linspace(-5, 4, 181), np.linspace(-10, 2.5, 251)
    nodes, weights = special.roots_hermitenorm(80)
    chance = special.expit(level[:, None, None] + np.exp(log_sigma)[:, None] * nodes)
    joint = stats.norm.logpdf(level, 0, 2)[:, None] + sum(
        np.log(chance**k * (1 - chance) ** (20 - k) @ weights + 1e-300) for k in y
    )
    without_jacobian = special.logsumexp(joint, axis=0) + stats.halfcauchy.logpdf(
        np.exp(log_sigma), scale=2.5
    )
    assert largest_z(fit, "g.sigma", np.exp(log_sigma), without_jacobian + log_sigma) < 4.5
    assert largest_z(fit, "g.sigma", np.exp(log_sigma), without_jacobian) > 8


@pytest.mark.parametrize("moves", ["automatic", "surrogate"])
def test_pairs_of_binary_rows_match_quadrature(moves):
    """Their predictors are loose, so the surrogate follows the scale."""
    successes, n_groups = np.array([0, 1, 2]), np.array([30, 8, 14])
    y = np.repeat(successes, n_groups)
    term = RandomIntercept(np.arange(len(y)), name="g", priors=gibbous.prior_log_normal(0.5, 0.7))
    sampler = gibbous.PolyaGammaGibbs(
        "binomial",
        np.ones((len(y), 1)),
        [term],
        y=y,
        trials=np.full(len(y), 2),
        beta_prior=gibbous.prior_normal(0, 2),
        moves=moves,
    )
    fit = sampler.run(n_iter=11_000, seed=1)

    level, log_sigma, nodes = np.linspace(-9, 5, 141), np.linspace(-3, 3.5, 131), np.linspace(-6, 6, 601)
    chance = special.expit(level[:, None, None] + np.exp(log_sigma)[:, None] * nodes)
    prior = stats.norm.logpdf(level, 0, 2)[:, None] + stats.norm.logpdf(log_sigma, 0.5, 0.7)
    by_count = np.log([stats.binom.pmf(k, 2, chance) @ stats.norm.pdf(nodes) for k in successes])

    def z_of_scale(counts):
        marginal = special.logsumexp(prior + np.tensordot(counts, by_count, 1), axis=0)
        return largest_z(fit, "g.sigma", np.exp(log_sigma), marginal)

    assert z_of_scale(n_groups) < 4.5
    assert z_of_scale(n_groups + np.array([0, 1, 0])) > 8


def test_separated_groups_reach_the_tail_of_the_scales_prior():
    y = np.resize([0, 4, 4], 30)
    term = RandomIntercept(np.arange(30), name="g", priors=gibbous.prior_half_cauchy(2.5))
    sampler = gibbous.PolyaGammaGibbs(
        "binomial",
        np.ones((30, 1)),
        [term],
        y=y,
        trials=np.full(30, 4),
        beta_prior=gibbous.prior_normal(0, 2),
    )
    fit = sampler.run(n_iter=9000, seed=1)

    # Each group's chance of all successes, as the mean of a normal tail over the largest of 4 logistics.
    level, log_sigma, largest = np.linspace(-9, 9, 91), np.linspace(0, 15, 151), np.linspace(-8, 20, 281)
    density = special.expit(largest) ** 3 * stats.logistic.pdf(largest)
    all_won = stats.norm.cdf((level[:, None, None] - largest) / np.exp(log_sigma)[:, None]) @ density
    joint = stats.norm.logpdf(level, 0, 2)[:, None] + 20 * np.log(all_won) + 10 * np.log(all_won[::-1])
    marginal = (
        special.logsumexp(joint, axis=0) + stats.halfcauchy.logpdf(np.exp(log_sigma), scale=2.5) + log_sigma
    )
    assert largest_z(fit, "g.sigma", np.exp(log_sigma), marginal) < 4.5
    assert largest_z(fit, "g.sigma", np.exp(log_sigma), marginal - 0.5 * log_sigma) > 8


@pytest.mark.filterwarnings("ignore:The data contradict the prior")
def test_rare_events_mix_at_the_defaults():
    x = np.repeat(np.linspace(-2, 2, 200), 500)
    y = np.isin(np.arange(100_000), [7, 31_000, 52_000, 80_000, 99_000])
    fit = gibbous.tulpa_gibbs(
        y, None, np.column_stack([np.ones_like(x), x]), None, 0, control={"n_chains": 4, "seed": 1}
    )
    assert fit.diagnostics()[["ess_bulk", "ess_tail"]].min().min() > 400


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
@pytest.mark.parametrize("family", ["binomial", "neg_binomial_2", "poisson"])
def test_threads_within_a_chain_change_no_bit(family):
    rng = np.random.default_rng(0)
    n = 40_000  # several shards
    X = np.column_stack([np.ones(n), rng.normal(size=n)])
    sampler = gibbous.PolyaGammaGibbs(
        family, X, [RandomIntercept(rng.integers(0, 50, n))], y=rng.integers(0, 2, n)
    )
    one, several = (sampler.run(n_iter=24, n_chains=1, n_threads=threads, seed=1).draws for threads in (1, 3))
    np.testing.assert_array_equal(one, several)


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
@pytest.mark.parametrize("moves", ["polya_gamma", "surrogate"])
def test_crossed_factors_in_separate_blocks_reproduce_their_prior(moves):
    """Geweke's test, on a model large enough that its two factors are drawn apart."""
    rng = np.random.default_rng(0)
    n, levels = 3850, 1100
    first, second = np.arange(n) % levels, rng.permutation(n) % levels
    prior = gibbous.prior_log_normal(-1.5, 0.03)
    terms = [RandomIntercept(first, name="a", priors=prior), RandomIntercept(second, name="b", priors=prior)]

    def z_scores(tilt):
        sampler = gibbous.PolyaGammaGibbs(
            "binomial",
            np.ones((n, 1)),
            terms,
            y=rng.binomial(8, 0.5, n),
            trials=np.full(n, 8),
            beta_prior=gibbous.prior_normal(0, 0.01),
            moves=moves,
            seed=1,
        )
        sampler.warm_up(60)
        scores = []
        for _ in range(1200):
            sampler.set_response(rng.binomial(8, special.expit(tilt * sampler.linear_predictor())))
            sampler.step()
            level, a, b = np.split(np.asarray(sampler.parameters()), [1, 2 + levels])
            standard = [level / 0.01, (np.log([a[0], b[0]]) + 1.5) / 0.03]
            effects = [np.mean((term[1:] / term[0]) ** 2) - 1 for term in (a, b)]
            scores.append(np.concatenate([*standard, np.concatenate(standard) ** 2 - 1, effects]))
        batches = np.reshape(scores, (30, -1, 8)).mean(axis=1)
        return np.abs(batches.mean(axis=0) / stats.sem(batches))

    assert z_scores(1).max() < 4.5
    assert z_scores(1.3).max() > 8


def test_a_large_gaussian_process_agrees_with_its_whole_factor():
    """The default draws it through an incomplete factor; the Pólya-Gamma move needs the whole one."""
    rng = np.random.default_rng(0)
    sites = rng.random((500, 2))
    X = np.column_stack([np.ones(500), sites[:, 0]])
    y = rng.binomial(4, special.expit(np.sin(9 * sites[:, 0]) * np.cos(7 * sites[:, 1])))

    def batch_means(moves, trials):
        sampler = gibbous.PolyaGammaGibbs("binomial", X, [GP(sites, nn=4)], y=y, trials=trials, moves=moves)
        draws = sampler.run(n_iter=1400, warmup=400, n_chains=2, seed=1).draws[:, :12]
        return np.tanh(draws).reshape(40, -1, 12).mean(axis=1)

    whole = batch_means("polya_gamma", np.full(500, 4))
    assert np.abs(stats.ttest_ind(batch_means("automatic", np.full(500, 4)), whole).statistic).max() < 4.5
    assert np.abs(stats.ttest_ind(batch_means("automatic", np.full(500, 5)), whole).statistic).max() > 8
