"""What ppmx finds and predicts at its defaults, on simulated tables with a known truth."""

import numpy as np
import pandas as pd
import pytest
from enumeration import distance, partitions
from scipy import stats

import gibbous
from gibbous.partition.flat_columns import flat_ranges

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

RNG, N = np.random.default_rng(5), 240
BRIEF = {"n_iter": 300, "n_chains": 2, "seed": 1}
GROUP = np.arange(N) % 3 == 0


def frame(*blocks):
    return pd.DataFrame(np.column_stack(blocks)).add_prefix("x")


def blanked(table, share):
    return table.mask(RNG.random(table.shape) < share)


ONE_GROUP = {
    "correlated": frame(RNG.normal(size=(N, 1)) + 0.4 * RNG.normal(size=(N, 4))),
    "heavy tails": frame(stats.multivariate_t(np.zeros(3), df=3).rvs(N, RNG)),
    "skewed": frame(RNG.lognormal(0, 0.8, (N, 2)), -RNG.gamma(2, size=N)),
    "rounded": frame(RNG.normal(0, 0.8, (N, 4)).round()),
    "two codes": frame(np.random.default_rng(1).integers(1, 3, N), np.random.default_rng(2).normal(size=N)),
    "flat": frame(np.random.default_rng(4).random((900, 2)), np.arange(900) % 12),
    "collinear": frame(parts := RNG.normal(size=(N, 2)), parts.sum(axis=1), parts[:, 0]),
    "wide": frame(RNG.normal(size=(N, 2)) @ RNG.normal(size=(2, 60)) + RNG.normal(size=(N, 60))),
}
TWO_GROUPS = {
    "irrelevant columns": frame(RNG.normal(4 * GROUP, 1, (2, N)).T, RNG.normal(size=(N, 8))),
    "slanted": frame(long := RNG.normal(0, 5, N), long + RNG.normal(3 * GROUP, 0.5)),
    "missing values": blanked(frame(RNG.normal(4 * GROUP, 1, (4, N)).T), 0.15),
    "mixed types": frame(RNG.normal(5 * GROUP)).assign(
        kind=np.where(GROUP ^ (RNG.random(N) < 0.1), "a", "b")
    ),
    "wide": blanked(frame(RNG.normal(GROUP, 1, (40, N)).T, RNG.normal(size=(N, 260))), 0.05),
    "one column of many": frame(np.random.default_rng(3).normal(np.outer(GROUP, [9] + [0] * 24))),
    "beside flat columns": frame(
        np.random.default_rng(6).normal(6 * GROUP), np.arange(N) // 24, np.arange(N) % 7
    ),
    "a wild value": frame(np.append(RNG.normal(6 * GROUP[:-1]), 1e7), RNG.normal(6 * GROUP)),
}


@pytest.mark.parametrize("name", ONE_GROUP)
def test_one_group_stays_whole(name):
    assert gibbous.ppmx(ONE_GROUP[name], **BRIEF).point_estimate().max() == 0


def test_two_humps_do_not_pass_for_a_flat_column():
    humps = np.random.default_rng(7).normal(np.outer(np.arange(300) % 2, np.full(50, 4.5)))
    assert all(np.isnan(flat_ranges(column[:, None])).all() for column in humps.T)


def test_the_classical_model_is_still_there_and_splits_correlated_columns():
    fit = gibbous.ppmx(ONE_GROUP["correlated"], similarity="classical", **BRIEF)
    assert fit.point_estimate().max() > 1
    assert "under DirichletProcess" in repr(fit)
    mixed = repr(gibbous.ppmx(ONE_GROUP["correlated"], similarity={"x1": {"v": 0.5}}, **BRIEF))
    assert "jointly: x0, x2, x3" in mixed
    assert "to the power 1: x1" in mixed


@pytest.mark.parametrize("name", TWO_GROUPS)
def test_two_groups_are_found(name):
    fit = gibbous.ppmx(TWO_GROUPS[name], **BRIEF)
    assert (fit.point_estimate() == GROUP).mean() > 0.96
    assert (fit.predict(TWO_GROUPS[name], n_draws=40)["cluster"] == GROUP).mean() > 0.96


def lines(n):
    """Two groups with opposite slopes on x, a shared slope on dose, and z, which nearly repeats x."""
    group = RNG.random(n) < 0.5
    x, dose = RNG.normal(size=(2, n))
    mean, sd = np.where(group, 2 * x, 5 - x) + 0.7 * dose, np.where(group, 0.3, 0.6)
    table = pd.DataFrame({"x": x, "z": RNG.normal(x, 0.1), "w": RNG.normal(8 * group), "dose": dose})
    return table.assign(y=RNG.normal(mean, sd)), mean, sd


@pytest.fixture(scope="module")
def fitted_lines():
    table = lines(400)[0]
    return gibbous.ppmx(
        table.assign(x=blanked(table.x, 0.1), y=blanked(table.y, 0.05)), "y", adjust=["dose"], **BRIEF
    )


def test_each_cluster_has_its_own_regression(fitted_lines):
    new, mean, sd = lines(1000)
    predicted = fitted_lines.predict(new)
    assert fitted_lines.point_estimate().max() == 1
    assert fitted_lines.coef().to_dict() == {"dose": pytest.approx(0.7, abs=0.05)}
    assert np.sqrt(np.mean((predicted["mean"] - mean) ** 2)) < 0.15
    assert np.median(predicted["sd"] / sd) == pytest.approx(1, abs=0.12)
    assert new.y.between(predicted.lower, predicted.upper).mean() == pytest.approx(0.95, abs=0.025)
    assert predicted.log_density.mean() == pytest.approx(stats.norm.logpdf(new.y, mean, sd).mean(), abs=0.06)


def test_a_new_row_s_missing_covariates_are_inferred_from_the_rest(fitted_lines):
    new, mean, _ = lines(300)
    assert np.sqrt(np.mean((fitted_lines.predict(new.assign(x=np.nan))["mean"] - mean) ** 2)) < 0.3
    blind = fitted_lines.predict(new.assign(w=np.nan))
    assert blind["p_0"].mean() == pytest.approx(np.mean(fitted_lines.point_estimate() == 0), abs=0.03)
    pd.testing.assert_frame_equal(fitted_lines.predict(new.assign(w=np.nan)[5:9]), blind[5:9])


def test_a_default_fit_warms_up_briefly_and_runs_until_ready():
    fit = gibbous.ppmx(TWO_GROUPS["mixed types"], ess=400, seed=1)
    assert fit.control.warmup == 200
    assert fit.diagnostics()[["ess_bulk", "ess_tail"]].min(axis=None) >= 400


def test_a_fit_extends_under_the_same_posterior(fitted_lines):
    before, longer = fitted_lines.traces.log_similarity, fitted_lines.extend(150)
    after = longer.traces.log_similarity.to_numpy().reshape(2, -1)[:, 150:]
    assert abs(after.mean() - before.mean()) < 0.5 * before.std()
    assert abs(after[:, 0] - before.mean()).max() < 4 * before.std()


@pytest.mark.filterwarnings("ignore::gibbous.PriorWarning")
def test_a_partition_term_takes_joint_covariates():
    """Counts of 0 where next to none are expected say nothing, and leave the covariates' own law."""
    units = pd.DataFrame(
        {"a": [1, 1.1, 5, 5.2, 5.1], "b": [2, np.nan, 7, 7.3, 6.8], "y": 0, "exposure": -40.0}
    )
    options = {"similarity": "joint", "process": gibbous.DirichletProcess(3), "n_chains": 1, "seed": 1}
    alone = gibbous.ppmx(units[["a", "b"]], n_iter=21_000, **options).labels
    shares = (alone[:, None] == partitions(5)).all(axis=2).mean(axis=0)
    term = gibbous.terms.Partition(
        range(5),
        units[["a", "b"]],
        similarity="joint",
        process=options["process"],
        priors=gibbous.prior_uniform(0.3, 1),
    )
    sampler = gibbous.PolyaGammaGibbs(
        "poisson", np.ones((5, 1)), [term], y=units.y, offset=units.exposure, beta_prior={"mean": 0, "sd": 1}
    )
    assert distance(sampler.run(n_iter=21_000, n_chains=1, seed=2).partition.labels, shares) < 0.04
    classical = gibbous.ppmx(units[["a", "b"]], n_iter=21_000, **options | {"similarity": "classical"})
    assert distance(classical.labels, shares) > 0.1


def test_new_units_are_placed_by_joint_covariates():
    table = TWO_GROUPS["slanted"].assign(y=RNG.poisson(np.where(GROUP, 20, 4)))
    fit = gibbous.ppmx(table, "y", family="poisson", similarity="joint", **BRIEF)
    means = fit.predict({"x0": [5.0, 5.0], "x1": [5.0, 8.0]})["mean"]
    np.testing.assert_allclose(means, [4, 20], rtol=0.15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"similarity": "clasical"}, "Did you mean 'classical'"),
        ({"similarity": "joint", "coarsen": 0.5}, "missing"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        gibbous.ppmx(TWO_GROUPS["missing values"], **options)
