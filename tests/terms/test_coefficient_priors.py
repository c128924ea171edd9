"""The default prior of the coefficients, as the covariance that it gives the linear predictor."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import quick
from numpy.testing import assert_allclose
from scipy import sparse

import gibbous
from gibbous import _core, default_priors, terms

_rng = np.random.default_rng(0)
N = 400
DATA = pd.DataFrame(
    {
        "x": _rng.uniform(size=N),
        "z": _rng.uniform(size=N),
        "arm": _rng.integers(0, 2, N),
        "few": _rng.integers(0, 4, N),
        "many": np.arange(N) % 40,
        "y": _rng.poisson(3, N),
    }
)


def fixed_effects(formula, data=DATA, **options):
    return quick(formula, data, "poisson", n_iter=4, n_chains=1, **options).terms["beta"]


def root(term):
    """The coefficients that the compiled term reports at one prior sd of each of its values."""
    built = term.build()
    sd = _core.term_precision(built, [])[0] ** -0.5
    return np.column_stack([_core.term_report(built, [], x) - term.mean for x in np.diag(sd)])


def covariance_of_eta(term):
    on_rows = term.X @ root(term)
    return on_rows @ on_rows.T


@pytest.mark.parametrize(
    "formula",
    ["x + z", "x * z", "x * arm", "x + I(x**2) + I(x**3)", "C(few) * x", "0 + C(few) + x", "C(few) / x"],
)
@pytest.mark.parametrize(("factor", "shift"), [(30, 2000), (-1e-6, 1e-6)])
def test_units_and_origins_do_not_matter(formula, factor, shift):
    moved = DATA.assign(**{name: factor * DATA[name] + shift for name in ("x", "z", "arm")})
    plain, other = (covariance_of_eta(fixed_effects(f"y ~ {formula}", data)) for data in (DATA, moved))
    assert_allclose(other, plain, atol=1e-3)


@pytest.mark.parametrize(
    "formula", ["C(many) * x", "C(many) / x", "C(many) * (x + I(x**2))", "0 + C(many) + x"]
)
def test_nor_do_they_beside_a_sparse_factor(formula):
    plain, moved = (
        fixed_effects(f"y ~ {formula}", data) for data in (DATA, DATA.assign(x=30 * DATA.x + 2000))
    )
    assert _core.term_structure(moved.build())["border"].shape[1] <= 6
    assert_allclose(*(np.diag(covariance_of_eta(term)) for term in (plain, moved)), rtol=0.1)


@pytest.mark.parametrize("factor", ["few", "many"])
@pytest.mark.parametrize("start", ["1", "0"])
def test_any_two_levels_differ_alike(factor, start):
    covariance = covariance_of_eta(fixed_effects(f"y ~ {start} + C({factor})"))
    variances = np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance
    assert_allclose(variances, 2 * 2.5**2 * np.not_equal.outer(*[DATA[factor].to_numpy()] * 2), atol=1e-9)


@pytest.mark.parametrize("n_rare", [3, 40])
def test_rare_levels_differ_by_half_as_much(n_rare):
    level = np.maximum(np.arange(N) // 3 - (N // 3 - n_rare), 0)
    coefficients = root(fixed_effects("y ~ C(g)", DATA.assign(g=level)))
    assert np.linalg.norm(coefficients[1] - coefficients[2]) == pytest.approx(1.25 * np.sqrt(2))


def test_the_printout_and_the_prior_draws_are_the_samplers_prior():
    term = fixed_effects("y ~ C(few) * x + arm + C(many)")
    sd = np.linalg.norm(root(term), axis=1)
    assert_allclose(term.draw_prior(20_000, np.random.default_rng(0)).std(axis=0), sd, rtol=0.03)
    lines = term.describe_priors()
    for name in ("x", "arm", "C(few)[T.1]", "C(few)[T.2]:x"):
        assert f"{name} ~ Normal(mean=0, sd={sd[term.names.index(name)]:.4g})" in lines
    assert "each of C(many)[T.1] to C(many)[T.39] ~ Normal(mean=0, sd=3.536)" in lines
    assert lines[0] == "Intercept ~ Normal(mean=0, sd=10) at the covariates' centres"


def test_a_given_prior_is_on_the_coefficient_as_reported():
    X = np.column_stack([np.ones(N), 2000 + DATA.x, DATA.z])
    for column in range(3):
        term = terms.FixedEffects(X, prior={f"beta[{column + 1}]": gibbous.prior_normal(1, 3)})
        assert (term.mean[column], np.linalg.norm(root(term)[column])) == pytest.approx((1, 3))
        if column:
            level = X.mean(axis=0) @ term.mean, np.linalg.norm(X.mean(axis=0) @ root(term))
            assert level == pytest.approx((0, 10), abs=1e-8)


def test_the_defaults_follow_the_predictors_location_and_unit():
    X = np.column_stack([np.ones(N), DATA.x])
    with default_priors.for_predictor(300, 50, offset=np.array([-np.inf, 10, 30])):
        fixed, groups = terms.FixedEffects(X), terms.RandomIntercept(DATA.many)
    assert_allclose(X @ fixed.mean, 280)
    assert_allclose(root(fixed), 50 * root(terms.FixedEffects(X)))
    assert groups.priors["sigma"] == gibbous.prior_half_normal(125)


def test_the_unit_of_an_exposure_does_not_matter():
    means = [fixed_effects("y ~ offset(log(e))", DATA.assign(e=e * (1 + DATA.x))).mean[0] for e in (1, 1e9)]
    assert means[0] - means[1] == pytest.approx(np.log(1e9))


def test_a_sparse_factor_matches_its_dense_form():
    rng = np.random.default_rng(1)
    level, other = rng.integers(0, 40, 3000), rng.integers(0, 5, 3000)
    y = rng.poisson(np.exp(1 + np.sin(level) + other / 5))
    X = np.column_stack([np.ones(3000), np.eye(40)[level, 1:], np.eye(5)[other, 1:]])
    mixed = np.argsort(np.r_[0, np.arange(39) * 4 + 1, [30, 60, 90, 120]])  # which breaks the long run up
    fits = []
    for design in (sparse.csc_array(X), X[:, mixed]):
        sampler = gibbous.PolyaGammaGibbs("poisson", design, [], y=y, beta_prior=gibbous.prior_normal(0, 0.1))
        with pytest.warns(gibbous.PriorWarning, match="contradict"):
            fits.append(sampler.run(n_iter=1500, warmup=300, seed=1))
    n_sparse = [_core.term_structure(fit.terms["beta"].build())["n_sparse"] for fit in fits]
    assert n_sparse == [39, 0]
    first, second = fits[0].summary().iloc[mixed], fits[1].summary()
    error = second["sd"].to_numpy() * np.sqrt(1 / first.ess_bulk.to_numpy() + 1 / second.ess_bulk.to_numpy())
    assert (np.abs(first["mean"].to_numpy() - second["mean"].to_numpy()) < 4.5 * error).all()
    assert_allclose(first["sd"], second["sd"], rtol=0.1)


def test_a_factor_of_thousands_of_levels_is_never_dense(tmp_path):
    rng = np.random.default_rng(2)
    level = np.arange(20_000) % 5000
    data = {"g": level, "x": rng.normal(size=len(level)), "y": rng.poisson(np.exp(4 + np.sin(level)))}
    fit = quick("y ~ C(g) + x", data, "poisson", n_iter=60, n_chains=1)
    assert sparse.issparse(fit.terms["beta"].X)
    assert _core.term_structure(fit.terms["beta"].build())["border"].shape[1] == 3
    fit.save(tmp_path / "fit")
    new = gibbous.load(tmp_path / "fit").predict({"g": [7, 4999], "x": [0, 0]}, scale="link")
    assert_allclose(new["mean"], 4 + np.sin([7, 4999]), atol=0.3)


def test_large_crossed_factors_drawn_in_separate_blocks_give_the_gaussian_limit():
    """With counts this large the posterior is normal about the weighted least-squares fit of log y."""
    rng = np.random.default_rng(3)
    first, second = rng.permuted(np.tile(np.arange(12_000) % 1000, (2, 1)), axis=1)
    y = rng.poisson(np.exp(11 + np.sin(first) / 2 + np.cos(second) / 2))
    fit = quick("y ~ C(a) + C(b)", {"a": first, "b": second, "y": y}, "poisson", n_iter=400, n_chains=1)
    X = fit.terms["beta"].X
    covariance = np.linalg.inv((X.T @ (X * y[:, None])).toarray())
    sd = np.sqrt(np.diag(covariance))
    assert np.abs((fit.coef() - covariance @ (X.T @ (y * np.log(y)))) / sd).max() < 0.6
    assert np.median(fit.draws.std(axis=0) / sd) == pytest.approx(1, abs=0.1)
