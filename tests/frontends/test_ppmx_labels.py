"""`ppmx` reads labels, numbers held as text and indexes as `glmm` does."""

import numpy as np
import pandas as pd
import pytest
from glmm_support import survey

import gibbous

DATA = survey(24)
FAMILIES = ["gaussian", "poisson"]

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning", "ignore::gibbous.PriorWarning")


def cluster(data, family, covariates=("g",), **options):
    return gibbous.ppmx(data, "count", covariates, family=family, n_iter=10, n_chains=1, seed=1, **options)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["A", "B", "A "], "'A' and 'A '"),
        ([1, 2, "1"], "1 and '1'"),
        (["1.5", "2.5", "."], r"numbers as text.*'\.'"),
        (["10", "20", "40"], "numbers as text"),
    ],
)
def test_doubtful_columns_are_refused(family, labels, message):
    data = DATA.assign(g=labels * 8)
    with pytest.raises(ValueError, match=message):
        cluster(data, family)
    with pytest.raises(ValueError, match=message if labels[0] != 1 else "g"):
        cluster(data, family, ["x"], adjust=["g"])
    cluster(data.astype({"g": "category"}), family)


@pytest.mark.parametrize("family", FAMILIES)
def test_new_rows_are_matched_by_meaning(family):
    data = DATA.assign(g=["1", "2", None] * 8)
    fit = cluster(data, family)
    pd.testing.assert_frame_equal(fit.predict(data.astype({"g": float})), fit.predict(data))
    with pytest.raises(ValueError, match="'02' where '2' is known"):
        fit.predict(data.assign(g="02"))


def test_a_series_is_joined_by_its_index():
    shuffled, trials = DATA.sort_values("x"), DATA["n"] + DATA["count"]
    given = cluster(shuffled, "binomial", trials=trials, offset=DATA["z"])
    named = cluster(shuffled.assign(n=trials), "binomial", trials="n", offset="z")
    np.testing.assert_array_equal(given.model.draws, named.model.draws)
