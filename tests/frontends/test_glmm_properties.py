"""Any input gives a finite fit or a clear exception. GIBBOUS_EXAMPLES sets how many inputs are tried."""

import contextlib
import os
import warnings

import numpy as np
import pandas as pd
from formula_pieces import PIECES, SUMMANDS
from glmm_support import quick, survey
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gibbous

seeded = settings(
    max_examples=int(os.environ.get("GIBBOUS_EXAMPLES", "100")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

DATA = survey(12)
ODD_VALUES = st.sampled_from([0, 1, -1, 0.5, 1e9, 1e-300, 1e300, np.nan, np.inf, None, "a", "", True])
FAMILIES = st.sampled_from(["binomial", "poisson", "neg_binomial_2"])


def _name_taken(summand):
    return "g" if "| g" in summand else summand


def fit_or_refuse(formula, data, family, *, is_valid):
    """Valid input must be fitted. Anything else may be refused instead."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The negative binomial's size")
        try:
            fit = quick(formula, data, family, n_iter=10, n_chains=1)
        except (ValueError, TypeError):
            if is_valid:
                raise
            return
    assert np.isfinite(fit.draws).all()
    assert repr(fit)
    assert not fit.predict(scale="link")["mean"].isna().any()


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["y ~ ", "y ~ x + ", ""]))
def test_any_formula(pieces, start):
    is_valid = bool(start) and len(pieces) == 1 and pieces[0] in SUMMANDS and pieces != ["0"]
    fit_or_refuse(start + "".join(pieces), DATA, "binomial", is_valid=is_valid)


@seeded
@given(st.lists(st.sampled_from(SUMMANDS), min_size=1, max_size=4, unique_by=_name_taken), FAMILIES)
def test_any_sum_of_terms_is_fitted(summands, family):
    fit_or_refuse("y ~ z + " + " + ".join(summands), DATA, family, is_valid=True)


@seeded
@given(
    st.lists(st.sampled_from(SUMMANDS), min_size=1, max_size=3, unique=True),
    FAMILIES,
    st.integers(0, len(DATA)),
    st.lists(st.tuples(st.sampled_from(list(DATA)), st.integers(0, len(DATA)), ODD_VALUES), max_size=2),
)
def test_any_table(summands, family, n_rows, changes):
    columns = DATA[:n_rows].to_dict("list")
    for name, count, value in changes:
        columns[name][:count] = [value] * min(count, n_rows)
    fit_or_refuse("y ~ " + " + ".join(summands), pd.DataFrame(columns), family, is_valid=False)


def test_any_damage_to_a_file(tmp_path):
    path = tmp_path / "fit"
    fit = quick("y ~ x + (1 | g)", DATA, n_iter=4)
    fit.save(path)
    whole = path.read_bytes()

    @seeded
    @given(st.integers(0, len(whole)), st.integers(0, 8), st.binary(max_size=8))
    def loads_the_same_or_refuses(at, length, inserted):
        path.write_bytes(whole[:at] + inserted + whole[at + length :])
        loaded = fit
        with contextlib.suppress(ValueError):
            loaded = gibbous.load(path)
        assert loaded.predict().equals(fit.predict())

    loads_the_same_or_refuses()
