import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from enumeration import clusters, distance, law, log_weights, normal_normal, partitions
from scipy import special, stats

import gibbous
from gibbous.sampling.convergence import diagnostics_table
from gibbous.terms import Partition, RandomIntercept

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

UNIT = np.array([0, 1, 2, 0, 3, 4, 5, 4])
X = np.array([1.0, 2, np.nan, 6, 7, 9])
STANDARDISED = (X - np.nanmean(X)) / np.nanstd(X, ddof=1)
SIMILARITY = {"x": {"fixed_v": True, "m": 0, "B": 1, "v": 0.5}}
SIGMA = gibbous.prior_uniform(0.3, 2)
BRIEF = {"n_iter": 200, "seed": 2}
CASES = {  # family, y, trials, offset
    "common": ("binomial", [2, 3, 9, 1, 7, 12, 1, 8], [12, 10, 14, 5, 9, 15, 1, 12], 0.0),
    "rare": ("binomial", [0, 1, 5, 1, 2, 9, 6, 4], [20_000] * 8, -9.0),
    "counts": ("poisson", [0, 2, 9, 1, 30, 21, 7, 28], None, 2.0),
    "overdispersed": ("neg_binomial_2", [0, 2, 9, 1, 12, 21, 7, 15], None, 1.0),
}


def covariate(s):
    return normal_normal(STANDARDISED[s], 0, 1, 0.5)


def exact_law(case, process, power=1):
    return special.softmax(log_evidence(case, power) + log_weights(6, process, covariate))


@cache
def log_evidence(case, power):
    """By quadrature over the intercept, sigma and each cluster's effect; `power` tempers the likelihood."""
    family, y, trials, offset = CASES[case]
    level, intercept, sigma = np.linspace(-12, 10, 441), np.linspace(-4, 4, 41), np.linspace(0.325, 1.975, 34)
    eta = offset + level[:, None]
    if family == "binomial":
        rows = stats.binom.logpmf(y, trials, special.expit(eta))
    elif family == "poisson":
        rows = stats.poisson.logpmf(y, np.exp(eta))
    else:
        rows = stats.nbinom.logpmf(y, 4, 4 / (4 + np.exp(eta)))
    normal = 0.05 * stats.norm.pdf(level, intercept[:, None, None], sigma[:, None])
    marginal = cache(lambda s: normal @ np.exp(power * rows[:, np.isin(UNIT, s)].sum(axis=1)))
    evidence = [
        stats.norm.pdf(intercept) @ np.prod([*map(marginal, clusters(p))], axis=0).sum(axis=1)
        for p in partitions(6)
    ]
    return np.log(evidence)


@pytest.mark.filterwarnings("ignore:The negative binomial's size")  # it is pinned on purpose
@pytest.mark.parametrize(
    ("case", "moves", "process"),
    [
        ("common", "exact", gibbous.DirichletProcess()),
        ("common", "weights", gibbous.PitmanYor(0.5, 0.3)),
        ("rare", "automatic", gibbous.DirichletProcess()),
        ("counts", "automatic", gibbous.NGGP(1, 0.3, 1)),
        ("counts", "exact", gibbous.MixtureOfFiniteMixtures(3, 0.7)),
        ("common", "weights", gibbous.DirichletProcess(gibbous.prior_gamma(1, 0.5))),
        ("overdispersed", "weights", gibbous.DirichletProcess()),
    ],
    ids=str,
)
def test_six_units_match_enumeration(case, moves, process):
    family, y, trials, offset = CASES[case]
    term = Partition(UNIT, {"x": X[UNIT]}, similarity=SIMILARITY, process=process, moves=moves, priors=SIGMA)
    size = {"size_prior": gibbous.prior_uniform(3.99, 4.01)} if family == "neg_binomial_2" else {}
    sampler = gibbous.PolyaGammaGibbs(
        family,
        np.ones((8, 1)),
        [term],
        y=y,
        trials=trials,
        offset=np.full(8, offset),
        beta_prior={"mean": 0, "sd": 1},
        **size,
    )
    labels = sampler.run(n_iter=121_000, n_chains=1, seed=1).partition.labels
    assert distance(labels, exact_law(case, process)) < 0.02
    assert distance(labels, exact_law(case, process, 0.7)) > 0.04


@pytest.mark.parametrize(("family", "slip"), [("binomial", 0), ("poisson", 0), ("binomial", 0.3)])
def test_joint_distribution_with_another_term(family, slip):
    """Alternating a step with fresh responses must keep the prior. `slip` simulates them wrongly."""
    rng, trials = np.random.default_rng(3), np.full(8, 3) if family == "binomial" else None
    scale = gibbous.prior_uniform(0.3, 0.9)
    terms = [
        Partition(UNIT, {"x": X[UNIT]}, similarity=SIMILARITY, priors=scale),
        RandomIntercept(np.arange(8) % 3, priors=scale),
    ]
    sampler = gibbous.PolyaGammaGibbs(
        family, np.ones((8, 1)), terms, trials=trials, beta_prior={"mean": 0, "sd": 0.5}, seed=4
    )
    sampler.set_response(np.ones(8))
    sampler.warm_up(300)
    rows = []
    for _ in range(12_000):
        eta = sampler.linear_predictor() + slip
        sampler.set_response(
            rng.poisson(np.exp(eta)) if trials is None else rng.binomial(trials, special.expit(eta))
        )
        sampler.step()
        rows.append(sampler.parameters())
    draws = pd.DataFrame(rows[200:], columns=sampler.param_names)
    prior, sigma = law(6, gibbous.DirichletProcess(), covariate), draws["partition.sigma"]
    checks = [
        (draws.iloc[:, 0] > 0, 0.5),
        (sigma, 0.6),
        (draws["group.sigma"], 0.6),
        (draws["partition.n_clusters"], prior @ (partitions(6).max(axis=1) + 1)),
        (draws["partition[0]"] == draws["partition[1]"], prior @ (partitions(6)[:, 1] == 0)),
        (draws["partition[4]"].abs() < sigma, special.erf(0.5**0.5)),
        (draws["partition[2]"] * draws["group[2]"] > 0, 0.5),
    ]
    values = np.column_stack([statistic for statistic, _ in checks]).astype(float)
    error = values.std(axis=0) / np.sqrt(diagnostics_table(values, 1, range(len(checks)))["ess_bulk"])
    worst = np.abs((values.mean(axis=0) - [mean for _, mean in checks]) / error).max()
    assert (worst > 4) == (slip > 0)


@pytest.fixture(scope="module")
def clinics():
    """Two kinds of clinic, which their size tells apart."""
    rng = np.random.default_rng(5)
    clinic = np.tile(np.arange(40), 3)
    large, dose = clinic % 4 == 0, rng.normal(size=120)
    table = pd.DataFrame(
        {"clinic": [f"c{k}" for k in clinic], "beds": 50 + 200 * large + clinic % 7, "dose": dose, "n": 60}
    )
    table["cases"] = rng.binomial(60, special.expit(-2 + 2 * large + 0.5 * dose))
    return table, gibbous.glmm(
        "cases ~ dose + partition(clinic, covariates=[beds])", table, trials="n", n_iter=600, seed=6
    )


@pytest.mark.filterwarnings("ignore::gibbous.mixed.criteria.ParetoWarning")
def test_risk_groups_are_found_and_described(clinics):
    table, fit = clinics
    assert fit.partition.items.tolist() == table.clinic[:40].tolist()
    assert fit.partition.point_estimate().tolist() == [1, 0, 0, 0] * 10
    assert fit.partition.n_clusters.tolist() == fit["partition_clinic.n_clusters"].tolist()
    summary, groups = fit.partition.summary(), table.groupby(table.beds > 100)
    np.testing.assert_allclose(summary["risk"], groups.cases.mean() / 60, atol=0.01)
    np.testing.assert_allclose(summary["beds"], groups.beds.mean())
    assert summary["ratio"][1] / summary["ratio"][0] == pytest.approx(np.exp(2), rel=0.2)
    assert fit.coef()["dose"] == pytest.approx(0.5, abs=0.1)
    assert fit.loo().pointwise["elpd"].sum() > -2.8 * len(table)


@pytest.mark.filterwarnings("ignore::gibbous.PriorWarning")
@pytest.mark.parametrize(("family", "levels"), [("binomial", [-3, 3]), ("poisson", [0, 3, 7])])
def test_the_default_scale_leaves_distant_groups_apart(family, levels):
    rng, kind = np.random.default_rng(0), np.arange(60) % len(levels)
    eta, trials = np.array(levels)[kind], 20 if family == "binomial" else None
    y = rng.binomial(trials, special.expit(eta)) if trials else rng.poisson(np.exp(eta))
    data = {"unit": range(60), "x": rng.normal(3 * kind), "y": y}
    fit = gibbous.glmm("y ~ partition(unit, [x])", data, family, trials=trials, n_iter=600, seed=1)
    np.testing.assert_allclose(fit.predict(scale="link")["mean"].groupby(kind).mean(), levels, atol=0.4)


def test_new_units_are_predicted_from_their_covariates(clinics):
    _, fit = clinics
    new = pd.DataFrame(
        {"clinic": ["x", "y", "x", "c4", "z"], "beds": [252, 53, np.nan, 53, np.nan], "dose": 0.0}
    )
    predicted = fit.partition.predict(new)
    np.testing.assert_allclose(predicted["mean"], [0.5, 0.12, 0.5, 0.5, 0.22], atol=0.05)
    assert predicted["cluster"].tolist() == [1, 0, 1, 1, 0]
    draws = fit.predict_draws(new)
    np.testing.assert_array_equal(draws[:, 0], draws[:, 2])


def test_saving_and_extending(clinics, tmp_path):
    table, fit = clinics
    new = table.iloc[:3].assign(clinic=["c0", "x", "y"])
    fit.save(tmp_path / "model")
    fit.partition.save(tmp_path / "partition")
    for twin in (
        gibbous.load(tmp_path / "model").partition,
        gibbous.load(tmp_path / "partition"),
        pickle.loads(pickle.dumps(fit)).partition,
    ):
        pd.testing.assert_frame_equal(twin.predict(new), fit.partition.predict(new))
    assert fit.partition.extend(10, warmup=20).labels.shape == (4 * 310, 40)


def test_ppmx_is_a_front_for_the_term(clinics):
    table, fit = clinics
    front = gibbous.ppmx(
        table, "cases", ["beds"], "binomial", ["dose"], "n", unit="clinic", n_iter=600, seed=6
    )
    np.testing.assert_array_equal(front.labels, fit.partition.labels)


def test_ppmx_with_exposures_a_graph_and_no_unit_column():
    frame = pd.DataFrame(
        {"the count": [1, 30, 2, 20, 180, 50], "log E": np.log([1, 10, 1, 1, 10, 2])}, index=list("abcdef")
    )
    path = gibbous.Graph.from_edges(list(zip("abcdef", "bcdefg", strict=True)))
    fit = gibbous.ppmx(frame, "the count", [], "poisson", offset="log E", graph=path, **BRIEF)
    assert fit.point_estimate().tolist() == [0, 0, 0, 1, 1, 1]
    np.testing.assert_allclose(fit.risk()["risk"], [33 / 12, 250 / 13], rtol=0.1)
    assert fit.predict(pd.DataFrame({"log E": [0.0]}, index=["g"]))["cluster"].item() == 1
    alone = gibbous.ppmx(frame, "the count", [], "neg_binomial_2", offset=frame["log E"].to_numpy(), **BRIEF)
    assert len(alone.predict()) == 6


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_covariates_may_be_expressions_and_units_combinations(clinics):
    table = clinics[0].assign(beds=clinics[0]["beds"].mask(clinics[0]["clinic"] == "c1"))
    table = table.assign(
        size=np.log(table["beds"] ** 2 + 1), ward=table["clinic"].str[:2], bed=table["clinic"].str[2:] + "b"
    )
    new, run = table[:9].assign(clinic="new", ward="new", beds=2.0, size=np.log(5)), {"n_iter": 60, "seed": 1}
    plain, computed = (
        gibbous.glmm(f"cases ~ partition({arguments}, name='p')", table, trials="n", **run)
        for arguments in ("clinic, ['size']", "ward:bed, covariates=[np.log(beds**2 + 1)]")
    )
    np.testing.assert_array_equal(computed.partition.labels, plain.partition.labels)
    np.testing.assert_allclose(computed.predict(new[:1]), plain.predict(new[:1]))
    scaled = gibbous.glmm("cases ~ partition(ward:bed, [scale(beds)])", table, trials="n", **run)
    assert scaled.effects("partition_ward:bed").index[0] == "c0:b"
    assert scaled.partition.importance().index.tolist() == ["scale(beds)"]
    assert scaled.partition.predict(new)["mean"].notna().all()


def test_bad_terms(clinics):
    table, _ = clinics
    with pytest.raises(ValueError, match="takes one column, not beds:dose"):
        gibbous.glmm("cases ~ rw1(beds:dose)", table, trials="n")
    with pytest.raises(ValueError, match="'dose' varies within unit 'c0'"):
        gibbous.glmm("cases ~ partition(clinic, covariates=['dose'])", table, trials="n")
    with pytest.raises(ValueError, match="no Polya-Gamma weights"):
        gibbous.glmm("cases ~ partition(clinic, moves='weights')", table, "poisson")
    assert not hasattr(gibbous.glmm("cases ~ 1", table, trials="n", **BRIEF), "partition")


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_ppmx_states_the_success_level():
    data = {"answer": list("YNNY"), "x": [1, 2, 3, 4]}
    assert "Success: 'Y'" in repr(gibbous.ppmx(data, "answer", family="binomial", n_iter=10))
    assert "Success: 'N'" in repr(gibbous.ppmx(data, "answer", family="binomial", success="N", n_iter=10))


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_several_partition_terms_are_told_apart_by_name():
    data = {"y": [0, 1, 1, 0], "a": list("ppqq"), "b": [3, 2, 1, 3]}
    fit = gibbous.glmm("y ~ partition(a) + partition(b)", data, n_iter=10)
    assert fit.partition_of("partition_b").items.tolist() == [3, 2, 1]
    with pytest.raises(ValueError, match="use partition_of"):
        _ = fit.partition


def test_prior_draws_follow_the_process():
    term = Partition(np.arange(8), priors=gibbous.prior_uniform(1.99, 2.01))
    draws = term.draw_prior(4000, np.random.default_rng(1))
    effects = term.effects(draws)
    assert draws[:, 1].tolist() == [len(set(row)) for row in effects.tolist()]
    assert draws[:, 1].mean() == pytest.approx(sum(1 / np.arange(1, 9)), abs=0.08)
    assert effects[:, 0].std() == pytest.approx(2, rel=0.05)
