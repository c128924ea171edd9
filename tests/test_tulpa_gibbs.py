"""The array interface: its columns, its extensions of tulpa, and its errors."""

import contextlib
import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import gibbous
from gibbous import spatial_gp, spatial_multiscale, temporal_multiscale, terms, tulpa_gibbs
from gibbous.mixed.cautions import warn_about

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning", "ignore:.*bound")

N = 24
_rng = np.random.default_rng(0)
X = np.column_stack([np.ones(N), _rng.normal(size=N)])
Y, TRIALS, GROUP = _rng.binomial(8, 0.4, N), np.full(N, 8), np.arange(N) % 2 + 1
UNIT, TIME = np.arange(N) % 4 + 1, np.resize([2018, 2019, 2022], N)
PATH = np.eye(5, k=1) + np.eye(5, k=-1)
PATH[3, 4] = PATH[4, 3] = 0  # unit 5 is an island without rows
COORDS = np.array([[1.0, 1], [0, 0], [2, 0.5]])[np.arange(N) % 3]


def fit(**changes):
    arguments = {"y": Y, "n_trials": TRIALS, "X": X, "group": GROUP, "n_groups": 2}
    if changes.get("family", "binomial") != "binomial":
        arguments["n_trials"] = None
    return tulpa_gibbs(**arguments | {"control": {"n_iter": 60, "seed": 1}} | changes)


def areal(kind, **changes):
    return {"type": kind, "adjacency": PATH, "spatial_idx": UNIT} | changes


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
        terms.RandomIntercept(GROUP),
        terms.BYM2(UNIT, gibbous.Graph(PATH, range(1, 6))),
        terms.RW1(TIME),
        terms.AR1(TIME),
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
        {"X": frame, "y": pd.Series(Y, dtype="Int64"), "group": pd.Categorical(GROUP, [3, 2, 1])},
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


def with_value(array, row, value):
    changed = np.array(array, float)
    changed[row] = value
    return changed


NO_INTERCEPT = X[:, ::-1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": Y[1:]}, "X has 24 rows, but y has length 23"),
        ({"y": with_value(Y, 2, np.nan)}, "y must be finite.*row 2"),
        ({"y": with_value(Y, 2, 2.5)}, "y must hold whole numbers.*row 2"),
        ({"y": with_value(Y, 2, -1)}, "y must not be negative.*row 2"),
        ({"y": with_value(Y, 2, 9)}, "y must not exceed n_trials.*row 2"),
        ({"n_trials": None}, "0 or 1 when n_trials is not given"),
        ({"n_trials": TRIALS[1:]}, "n_trials has length 23"),
        ({"X": with_value(X, (3, 1), np.inf)}, "X must be finite.*row 3.*column 1"),
        ({"X": pd.DataFrame(with_value(X, (3, 1), np.nan), columns=["a", "b"])}, "'b'.*row 3"),
        ({"X": X * 1e200}, "X must be at most"),
        ({"X": pd.DataFrame(X, columns=["a", "log_sigma_re"])}, "'log_sigma_re'"),
        ({"group": GROUP - 1}, "group must be 1-based"),
        ({"group": GROUP + 1}, "from 1 to 2.*row 1"),
        ({"group": None}, "group=None and n_groups=0"),
        ({"n_groups": 10**12}, "n_groups"),
        ({"family": "binomal"}, "Did you mean 'binomial'"),
        ({"control": {"n_iters": 5}}, "Did you mean 'n_iter'"),
        ({"control": {"n_iter": 10, "warmup": 10}}, "warmup"),
        ({"n_groups": 10**5, "control": {"n_iter": 10**8}}, "thin"),
        ({"beta_prior": {"mean": 0, "scale": 1}}, "unknown key 'scale'"),
        ({"beta_prior": {"sd": [1, 2, 3]}}, "3 values of sd for 2"),
        ({"prior_sigma_scale": 0}, "prior_sigma_scale must be positive"),
        ({"spatial": areal("car")}, "Did you mean 'icar'"),
        ({"spatial": {"type": "icar", "adjacency": PATH}}, "must have the key 'spatial_idx'"),
        ({"spatial": areal("icar", rsr_projection=np.eye(5))}, "key of spatial 'rsr_projection'"),
        ({"spatial": areal("icar", spatial_idx=UNIT - 1)}, "spatial_idx must be 1-based"),
        ({"spatial": areal("icar", spatial_idx=UNIT[1:])}, "spatial_idx has length 23"),
        ({"spatial": areal("rsr", rsr_projection=np.eye(4))}, "must be 5 by 5"),
        ({"spatial": areal("rsr", rsr_projection=PATH)}, "must be a projection"),
        ({"spatial": spatial_gp(COORDS[1:])}, "coords has length 23"),
        ({"temporal": temporal_multiscale(TIME[1:])}, "time has length 23"),
        ({"X": NO_INTERCEPT, "family": "neg_binomial_2"}, "intercept of all ones"),
        ({"X": NO_INTERCEPT, "spatial": areal("icar")}, "intercept of all ones"),
        ({"X": NO_INTERCEPT, "spatial": spatial_gp(COORDS)}, "intercept of all ones"),
        ({"X": NO_INTERCEPT, "temporal": temporal_multiscale(TIME)}, "intercept of all ones"),
    ],
)
def test_errors(changes, message):
    with pytest.raises(ValueError, match=message):
        fit(**changes)


def test_the_plain_binomial_needs_no_intercept():
    assert np.isfinite(fit(X=NO_INTERCEPT[:, :1]).draws).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: spatial_gp(np.zeros((5, 2))), "two distinct locations"),
        (lambda: spatial_gp(with_value(COORDS, 4, np.nan)), "coords must be finite.*row 4"),
        (lambda: spatial_gp(COORDS.T), "one to three columns"),
        (lambda: spatial_gp(COORDS, "matern", nu=2), "nu 2"),
        (lambda: spatial_gp(COORDS, nn=0), "nn"),
        (lambda: spatial_multiscale(COORDS, range_local=(2, 1)), "two increasing distances"),
        (lambda: spatial_multiscale(COORDS, priors={"sigma": gibbous.prior_exponential(1)}), "'local'"),
        (lambda: temporal_multiscale(TIME, None, None, None), "at least one of"),
        (lambda: temporal_multiscale(TIME, seasonal=1), "period"),
        (lambda: temporal_multiscale(TIME, priors={"seasonal": gibbous.prior_exponential(1)}), "'seasonal'"),
    ],
)
def test_specs_are_checked_when_made(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@st.composite
def problems(draw):
    """Valid but awkward models: few rows, extreme counts and scales, separation, and any graph."""
    n = draw(st.integers(3, 7))

    def column(values):
        return np.array(draw(st.lists(st.sampled_from(values), min_size=n, max_size=n)))

    family = draw(st.sampled_from(["binomial", "neg_binomial_2", "poisson"]))
    trials = column([0, 1, 1, 5, 10**9])
    links = np.triu(np.outer(column([0, 1, 1]), column([0, 1, 1, 1e-3])), 1)
    kind = draw(st.sampled_from([None, "icar", "bym2", "rsr", "gp"]))
    spatial = {"type": kind, "adjacency": links + links.T, "spatial_idx": column([1, 2, 3])}
    if kind == "gp":
        spatial = {"type": kind, "coords": np.r_[0, 1, column([0, 1e-9, 0.5, 1e3])[2:]], "cov": "matern"}
    temporal = {
        "time": np.r_[0, 1, 2, column([0, 3, 30])[3:]],
        "trend": draw(st.sampled_from(["rw1", "rw2"])),
    }
    return {
        "y": np.minimum(column([0, 0, 1, 5, 5000]), trials),
        "n_trials": trials if family == "binomial" else None,
        "X": np.column_stack([np.ones(n), column([0, 1, 1e-6, 2020]), column([0, 1])]),
        "group": column([1, 3]),
        "n_groups": 3,
        "family": family,
        "spatial": spatial if kind else None,
        "temporal": draw(st.sampled_from([None, temporal, temporal | {"seasonal": 2, "short_term": "ar1"}])),
    }


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(problems())
def test_awkward_models_give_finite_fits(problem):
    assert np.isfinite(fit(**problem).draws).all()


JUNK = [
    None,
    -1,
    0,
    2.5,
    np.nan,
    10**400,
    "x",
    b"x",
    [],
    [[]],
    {},
    {"x": 1},
    [None] * N,
    ["a"] * N,
    object(),
    True,
]
JUNK += [
    np.ones((N, 2, 2)),
    np.ones((0, 2)),
    np.full(N, 1j),
    np.full(N, 1e308),
    [[1], [1, 2]],
    pd.DataFrame(),
    len,
]
ARGUMENTS = ["y", "n_trials", "X", "group", "n_groups", "family", "prior_sigma_scale", "control"]
SPECS = {
    "rsr": ("spatial", areal("rsr", priors=None, rsr_projection=None)),
    "gp": ("spatial", spatial_gp(COORDS, "matern")),
    "multiscale": ("spatial", spatial_multiscale(COORDS)),
    "temporal": ("temporal", temporal_multiscale(TIME)),
    "beta_prior": ("beta_prior", {"mean": 0, "sd": 1}),
}


@pytest.mark.parametrize("place", [*ARGUMENTS, "spatial", "offset", "size_prior", *SPECS])
def test_junk_gives_a_finite_fit_or_a_clear_error(place):
    changes = [{place: junk} for junk in JUNK]
    if place in SPECS:
        argument, spec = SPECS[place]
        changes = [{argument: junk} for junk in JUNK] + [
            {argument: spec | {key: junk}} for key in spec for junk in JUNK
        ]
    for change in changes:
        with contextlib.suppress(ValueError, TypeError):
            assert np.isfinite(fit(**change).draws).all()


def test_unit_numbers_with_a_gap_are_not_taken_for_positions():
    without_island_3 = gibbous.Graph.from_edges([(1, 2), (2, 4), (4, 5)])
    spatial = {"type": "icar", "adjacency": without_island_3, "spatial_idx": [1, 2, 3, 4]}
    with pytest.raises(ValueError, match="5 is not among 1 to 4"):
        gibbous.tulpa_gibbs([0, 1, 1, 0], None, np.ones((4, 1)), None, 0, spatial=spatial)


def test_a_lone_chain_that_never_moves_warns():
    fit = gibbous.tulpa_gibbs([0, 1, 1, 0], None, np.ones((4, 1)), None, 0, control={"seed": 1})
    fit.draws[:] = fit.draws[0]
    with pytest.warns(gibbous.ConvergenceWarning, match="never moved"):
        warn_about(fit._draws, 1)
