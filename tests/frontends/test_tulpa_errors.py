"""The array interface gives a finite fit or a clear error, whatever it is passed."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tulpa_support import COORDS, GROUP, PATH, TIME, TRIALS, UNIT, N, X, Y, areal, fit

import gibbous
from gibbous import spatial_gp, spatial_multiscale, temporal_multiscale

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning", "ignore:.*bound")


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
        "temporal": draw(
            st.sampled_from([None, temporal, temporal | {"seasonal": 2, "short_term": "ar1", "step": 1}])
        ),
    }


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(problems())
@pytest.mark.filterwarnings("ignore::gibbous.PriorWarning")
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
