"""The array interface: its columns, and its extensions of tulpa."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from tulpa_support import COORDS, GROUP, PATH, TIME, TRIALS, UNIT, N, X, Y, areal, fit

import gibbous
from gibbous import spatial_gp, spatial_multiscale, temporal_multiscale, terms, tulpa_gibbs
from gibbous.mixed.cautions import warn_about

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning", "ignore:.*bound")


def indexed(stem, count):
    return [f"{stem}[{k + 1}]" for k in range(count)]


def columns(result, stem):
    return result.draws[:, [name.partition("[")[0] == stem for name in result.param_names]]


SPATIAL = {
    "none": (None, []),
    "icar": (areal("icar"), ["log_tau_spatial", *indexed("phi_spatial", 5)]),
    "rsr": (areal("rsr"), ["log_tau_spatial", *indexed("phi_spatial", 5)]),
    "bym2": (
        areal("bym2"),
        ["log_sigma_spatial", "logit_rho_bym2", *indexed("phi_spatial", 5), *indexed("theta_spatial", 5)],
    ),
    "nngp": (spatial_gp(COORDS, type="nngp"), ["log_sigma2_gp", "log_phi_gp", *indexed("gp_w", 3)]),
    "multiscale": (
        spatial_multiscale(COORDS),
        [
            *("log_sigma2_gp_local", "log_phi_gp_local", *indexed("gp_local", 3)),
            *("log_sigma2_gp_regional", "log_phi_gp_regional", *indexed("gp_regional", 3)),
        ],
    ),
}
TREND, SHORT = ["log_sigma2_trend", *indexed("trend", 5)], ["log_sigma2_short", *indexed("short_term", 5)]
SEASON = ["log_sigma2_seasonal", *indexed("seasonal", 3)]


@pytest.mark.parametrize("family", ["binomial", "neg_binomial_2", "poisson"])
@pytest.mark.parametrize(("spatial", "names"), SPATIAL.values(), ids=SPATIAL)
def test_columns_of_space_with_time(spatial, names, family):
    result = fit(family=family, spatial=spatial, temporal=temporal_multiscale(TIME, seasonal=3))
    size = ["log_phi"] * (family == "neg_binomial_2")
    time = [*TREND, *SEASON, *SHORT, "logit_rho_short"]
    assert list(result.param_names) == [
        "beta[1]",
        "beta[2]",
        "log_sigma_re",
        "re[1]",
        "re[2]",
        *size,
        *names,
        *time,
    ]
    assert np.isfinite(result.draws).all()
    assert_allclose(columns(result, "trend").sum(axis=1), 0, atol=1e-9)
    assert_allclose(columns(result, "seasonal").sum(axis=1), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"trend": "rw2", "short_term": None}, TREND),
        ({"trend": "none", "short_term": "iid"}, SHORT),
        ({"trend": None, "seasonal": 3, "short_term": "none"}, SEASON),
    ],
)
def test_an_absent_component_has_no_column(options, names):
    result = fit(group=None, n_groups=0, temporal=temporal_multiscale(TIME, **options))
    assert list(result.param_names) == ["beta[1]", "beta[2]", *names]


def test_stored_scales_are_those_of_the_natural_parameters():
    spatial, temporal = areal("bym2"), temporal_multiscale(TIME)
    stored = fit(family="neg_binomial_2", spatial=spatial, temporal=temporal)
    same = [
        terms.RandomIntercept(GROUP, priors=gibbous.prior_half_cauchy(2.5)),
        terms.BYM2(UNIT, gibbous.Graph(PATH, range(1, 6)), priors=gibbous.prior_half_normal(2.5)),
        terms.RW1(TIME, priors=gibbous.prior_half_cauchy(1)),
        terms.AR1(TIME, priors=gibbous.prior_half_cauchy(1)),
    ]
    size_prior = gibbous.prior_gamma(1, 0.1).truncated(0.1, 500)
    sampler = gibbous.PolyaGammaGibbs(
        "neg_binomial_2", X, same, y=Y, beta_prior=gibbous.prior_normal(), size_prior=size_prior
    )
    natural = sampler.run(n_iter=60, seed=1, n_chains=1)
    for name, undo, natural_name in [
        ("log_sigma_re", np.exp, "group.sigma"),
        ("log_phi", np.exp, "r"),
        ("log_sigma_spatial", np.exp, "bym2.sigma"),
        ("logit_rho_bym2", special.expit, "bym2.rho"),
        ("log_sigma2_trend", lambda x: np.exp(x / 2), "rw1.sigma"),
        ("logit_rho_short", lambda x: 2 * special.expit(x) - 1, "ar1.rho"),
    ]:
        assert_allclose(undo(columns(stored, name)), columns(natural, natural_name), atol=1e-12)
    assert_allclose(stored.predict()["mean"], natural.predict()["mean"])


def test_without_trials_the_posterior_is_the_prior():
    spatial = areal("icar", priors={"tau": gibbous.prior_gamma(3, 2)})
    result = fit(
        y=np.zeros(N),
        n_trials=np.zeros(N),
        beta_prior={"mean": [1, -2], "sd": 0.5},
        prior_sigma_scale=0.3,
        spatial=spatial,
        control={"n_iter": 9000, "thin": 8, "seed": 1},
    )
    for values, distribution in [
        (result.draws[:, 1], stats.norm(-2, 0.5)),
        (np.exp(columns(result, "log_sigma_re")[:, 0]), stats.halfcauchy(scale=0.3)),
        (np.exp(columns(result, "log_tau_spatial")[:, 0]), stats.gamma(3, scale=0.5)),
    ]:
        assert stats.kstest(values, distribution.cdf).pvalue > 1e-4


def test_defaults_thinning_and_the_fit():
    result = fit(control=None)
    assert (result.draws.shape, result.n_chains, set(result.chain_id)) == ((1000, 5), 1, {1})
    assert_allclose(result.means, result.draws.mean(axis=0))
    assert_allclose(gibbous.coef(result), result.draws[:, :2].mean(axis=0))
    assert list(gibbous.diagnostics(result).index) == list(result.param_names)
    assert len(fit(spatial=areal("icar"), control={"n_iter": 50, "warmup": 10, "thin": 7}).draws) == 6


def test_the_arguments_and_defaults_are_tulpas():
    assert list(inspect.signature(tulpa_gibbs).parameters)[:11] == [
        *("y", "n_trials", "X", "group", "n_groups", "family", "beta_prior", "prior_sigma_scale"),
        *("spatial", "temporal", "control"),
    ]
    np.random.seed(1)  # noqa: NPY002
    result = tulpa_gibbs(Y, TRIALS, X, GROUP, 2)
    control = result.control
    assert (control.n_iter, control.warmup, control.thin, control.n_threads) == (2000, 1000, 1, 1)
    assert (result.family, control.verbose) == ("binomial", False)
    assert "each coefficient ~ Normal(mean=0, sd=2.5)" in repr(result)
    assert "re.sigma ~ HalfCauchy(scale=2.5)" in repr(result)
    np.random.seed(1)  # noqa: NPY002
    assert_array_equal(tulpa_gibbs(Y, TRIALS, X, GROUP, 2).draws, result.draws)


@pytest.mark.parametrize("name", SPATIAL)
def test_every_model_thins(name):
    model = {"spatial": SPATIAL[name][0], "temporal": temporal_multiscale(TIME), "family": "neg_binomial_2"}
    control = {"n_iter": 50, "warmup": 10, "n_chains": 2, "seed": 1}
    whole, thinned = (fit(**model, control=control | {"thin": thin}) for thin in (1, 7))
    assert thinned.chain_id.tolist() == [1] * 6 + [2] * 6
    assert_array_equal(thinned.draws, whole.draws[np.r_[0:40:7, 40:80:7]])


@pytest.mark.parametrize(
    ("spatial", "stored", "natural", "power"),
    [
        ("icar", "log_tau_spatial", "spatial.sigma", -2),
        ("rsr", "log_tau_spatial", "spatial.sigma", -2),
        ("nngp", "log_sigma2_gp", "gp.sigma", 2),
        ("nngp", "log_phi_gp", "gp.range", 1),
        ("multiscale", "log_sigma2_gp_local", "gp_local.sigma", 2),
        ("multiscale", "log_phi_gp_regional", "gp_regional.range", 1),
        ("none", "log_sigma2_seasonal", "seasonal.sigma", 2),
        ("none", "log_sigma2_short", "short_term.sigma", 2),
    ],
)
def test_each_scale_is_stored_as_its_name_says(spatial, stored, natural, power):
    result = fit(spatial=SPATIAL[spatial][0], temporal=temporal_multiscale(TIME, seasonal=3))
    assert_allclose(np.exp(result[stored] / power).mean(), result.summary().loc[natural, "mean"])


@pytest.mark.parametrize(("y", "side"), [(np.full(600, 1000), "upper"), ([0] * 590 + [1000] * 10, "lower")])
def test_r_piles_up_at_its_default_bounds(y, side):
    with pytest.warns(UserWarning, match=f"{side} bound"):
        result = tulpa_gibbs(y, None, np.ones((600, 1)), None, 0, "neg_binomial_2", control={"seed": 1})
    assert_allclose(np.exp(result["log_phi"]), 500 if side == "upper" else 0.1, rtol=0.1)
    assert 0.1 <= np.exp(result["log_phi"]).min() <= np.exp(result["log_phi"]).max() <= 500
    assert np.exp(result["beta[1]"].mean()) == pytest.approx(np.mean(y), rel=0.2)  # eta is the log mean


def test_the_level_has_the_intercepts_prior_and_a_proper_field_is_not_centred():
    firm = gibbous.prior_uniform(0.999, 1.001)
    result = fit(
        y=np.zeros(N),
        n_trials=np.zeros(N),
        prior_sigma_scale=firm,
        spatial=spatial_gp(COORDS, range=(1e-3, 2e-3), priors=firm),
        temporal=temporal_multiscale(TIME, short_term=None),
        control={"n_iter": 3000, "thin": 2, "seed": 1},
    )
    for values, sd in [
        (result["beta[1]"], 2.5),
        (columns(result, "re").sum(axis=1), 2**0.5),
        (columns(result, "gp_w").sum(axis=1), 3**0.5),
    ]:
        assert stats.kstest(values, stats.norm(0, sd).cdf).pvalue > 1e-4


def test_fields_meet_their_constraints():
    for kind in ("icar", "bym2"):
        assert_allclose(columns(fit(spatial=areal(kind)), "phi_spatial")[:, :4].sum(axis=1), 0, atol=1e-9)
    design = np.vstack([pd.DataFrame(X).groupby(UNIT).mean(), [0, 0]])
    assert_allclose(columns(fit(spatial=areal("rsr")), "phi_spatial") @ design, 0, atol=1e-9)
    other = np.array([1.0, 2, 0, -1, 1])
    supplied = areal("rsr", rsr_projection=np.eye(5) - np.outer(other, other) / (other @ other))
    assert_allclose(columns(fit(spatial=supplied), "phi_spatial") @ other, 0, atol=1e-9)


def test_the_printout_names_the_island():
    assert "independent effect: 5" in str(fit(spatial=areal("icar")))


def test_a_graph_numbered_in_another_order_is_joined_by_number():
    neighbours = {3: [2, 4], 1: [2], 5: [], 2: [1, 3], 4: [3]}
    from_zero = {str(node - 1): [str(other - 1) for other in others] for node, others in neighbours.items()}
    for adjacency in (neighbours, from_zero, PATH / PATH.sum(axis=1, keepdims=True).clip(min=1)):
        assert_array_equal(
            fit(spatial=areal("icar", adjacency=adjacency)).draws, fit(spatial=areal("icar")).draws
        )


def test_containers_and_types_do_not_matter():
    frame = pd.DataFrame(X, columns=["one", "my x"], index=np.arange(N)[::-1] // 2)
    for changes in [
        {"X": frame, "y": pd.Series(Y, frame.index, "Int64"), "group": pd.Categorical(GROUP, [3, 2, 1])},
        {"X": pl.from_pandas(frame), "y": pl.Series(Y), "n_trials": 8},
        {"X": X.tolist(), "y": Y.astype(np.float32), "group": GROUP.astype(float).tolist()},
        {"X": np.asfortranarray(X), "y": np.repeat(Y, 2)[::2], "n_trials": np.broadcast_to(8, N)},
    ]:
        assert_array_equal(fit(**changes).draws, fit().draws)
    assert list(fit(X=frame).coef().index) == ["one", "my x"]


def test_an_offset_shifts_the_intercept():
    moved = fit(offset=np.full(N, 3.0), beta_prior=gibbous.prior_normal([-3, 0]))
    assert_allclose(moved.predict()["mean"], fit().predict()["mean"], atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"cov": "matern", "nu": 1.5}, {"cov": "matern", "nu": 2.5}])
def test_nearly_repeated_sites(options):
    coords = np.array([[0, 0], [0, 0], [1e-9, 0], [1, 1]])[np.arange(N) % 4]
    result = fit(spatial=spatial_gp(coords, **options), control={"n_iter": 400, "seed": 1})
    field = columns(result, "gp_w")
    assert_allclose(field[:, 0], field[:, 1], atol=0.01)
    assert len(np.unique(columns(result, "log_phi_gp"))) > 30


@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1, 5e6)])
def test_the_units_of_coordinates_do_not_matter(factor, shift):
    plain, moved = fit(spatial=spatial_gp(COORDS)), fit(spatial=spatial_gp(COORDS * factor + shift))
    in_range = np.array(plain.param_names) == "log_phi_gp"
    assert_allclose(moved.draws, plain.draws + np.log(factor) * in_range, atol=1e-3)


def test_range_bounds_are_in_the_users_units():
    ranges = np.exp(columns(fit(spatial=spatial_gp(COORDS * 100, range=(20, 30))), "log_phi_gp"))
    assert 20 < ranges.min() < ranges.max() < 30


@pytest.mark.parametrize("spatial", ["rsr", "bym2", "multiscale"])
def test_fits_can_be_saved(spatial, tmp_path):
    months = pd.to_datetime([f"2020-{year - 2017}-01" for year in TIME])
    result = fit(spatial=SPATIAL[spatial][0], temporal=temporal_multiscale(months, "rw2", 3))
    result.save(tmp_path / "fit")
    loaded = gibbous.load(tmp_path / "fit")
    assert str(loaded) == str(result)
    assert loaded.predict().equals(result.predict())


def test_a_lone_chain_that_never_moves_warns():
    fit = gibbous.tulpa_gibbs([0, 1, 1, 0], None, np.ones((4, 1)), None, 0, control={"seed": 1})
    fit.draws[:] = fit.draws[0]
    with pytest.warns(gibbous.ConvergenceWarning, match="never moved"):
        warn_about(fit._draws)


def test_a_family_that_it_lacks_is_named_before_the_response_is_read():
    with pytest.raises(ValueError, match="unknown family 'gaussian'"):
        gibbous.tulpa_gibbs([0.5, 1.5], None, np.ones((2, 1)), None, 0, "gaussian")
