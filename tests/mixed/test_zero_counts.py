"""Groups without a single count leave their effects a long lower tail, which must not pin a chain."""

import numpy as np
import pytest

import gibbous


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_poisson_chains_agree_when_most_groups_are_all_zeros():
    x, group = np.random.default_rng(0).normal(2, 1, 24), np.arange(24) % 4
    y = np.where(group == 0, np.round(np.exp(2 * x - 4)), 0)
    slopes = gibbous.terms.RandomSlopes(group, x, correlated=False)
    fit = gibbous.PolyaGammaGibbs("poisson", np.column_stack([np.ones(24), x]), [slopes], y=y).run(
        n_chains=16, seed=1
    )
    log_scales = np.log(fit.draws[:, 2:4]).reshape(16, -1, 2)
    assert log_scales.std(axis=1).min() > 0.5
    assert np.ptp(np.median(log_scales, axis=1), axis=0).max() < 1.5


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
@pytest.mark.parametrize(
    ("family", "flipped"),
    [("poisson", False), ("neg_binomial_2", False), ("binomial", False), ("binomial", True)],
)
def test_every_family_mixes_when_most_groups_are_all_or_nothing(family, flipped):
    rng = np.random.default_rng(15)
    group = np.repeat(np.arange(20), 3)
    counts = rng.poisson(np.exp(np.minimum(rng.normal(-9, 15, 20), 8))[group])
    trials = np.full(60, 10**6) if family == "binomial" else None
    fit = gibbous.PolyaGammaGibbs(
        family,
        np.ones((60, 1)),
        [gibbous.terms.RandomIntercept(group)],
        y=trials - counts if flipped else counts,
        trials=trials,
    ).run(seed=1)
    assert fit.diagnostics()["ess_bulk"].min() > 150


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::gibbous.PriorWarning", "ignore::gibbous.ConvergenceWarning")
def test_a_separated_cloglog_curve_stays_finite_where_predictors_swing_by_hundreds():
    z = np.linspace(-2, 2, 48)
    n = np.resize([20, 5, 1], 48)
    table = {"z": z, "n": n, "y": n * (np.sin(2.3 * z + 2.7) > 0)}
    fits = [gibbous.glmm("y ~ s(z, k=6)", table, trials="n", link="cloglog", seed=seed) for seed in range(2)]
    scales = [np.median(fit["s_z.sigma"]) for fit in fits]
    assert 20 < min(scales) < max(scales) < 1.5 * min(scales)
