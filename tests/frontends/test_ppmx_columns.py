import numpy as np
import pandas as pd
import pytest

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": RNG.normal(size=200), "y": RNG.normal(size=200)})
BRIEF = {"n_iter": 6, "n_chains": 1, "seed": 1}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ring", np.arange(1001, 1201)),
        ("ring", RNG.permutation(200) * 10.0),
        ("ring", RNG.choice(600, 200, replace=False)),
        ("ring", np.r_[1001:1101, 902001:902101]),
        ("ring", np.cumsum(RNG.integers(1, 900, 200))),
        ("patient_id", RNG.integers(10**8, size=200)),
        ("SubjectID", np.arange(200) // 4),
    ],
)
def test_a_numeric_id_is_a_covariate_only_when_listed(name, values):
    table = TABLE.assign(**{name: values})
    with pytest.warns(UserWarning, match=f"Left out.*'{name}'"):
        fit = gibbous.ppmx(table, "y", **BRIEF)
    np.testing.assert_array_equal(fit.labels, gibbous.ppmx(TABLE, "y", **BRIEF).labels)
    assert name in gibbous.ppmx(table, "y", ["a", name], **BRIEF).summary()


@pytest.mark.parametrize("name", ["lipid", "income"])
def test_whole_number_measurements_are_covariates(name):
    for values in (RNG.integers(20, 90, 200), np.sort(RNG.lognormal(13, 1, 200).round())):
        assert name in gibbous.ppmx(TABLE.assign(**{name: values}), "y", **BRIEF).summary()


@pytest.mark.parametrize(
    "y",
    [RNG.random(200) < 0.3, RNG.integers(2, size=200), RNG.poisson(3, 200), RNG.geometric(0.06, 200) - 1.0],
)
def test_a_binary_or_count_response_needs_a_family(y):
    with pytest.raises(ValueError, match=r"response 'y'.*family="):
        gibbous.ppmx(TABLE.assign(y=y), "y")
    assert "Gaussian" in repr(gibbous.ppmx(TABLE.assign(y=y), "y", family="gaussian", **BRIEF))


@pytest.mark.parametrize(
    "y", [RNG.lognormal(5, 0.6, 200).round(), np.arange(200) % 101, np.arange(200) % 5 + 1]
)
def test_weights_and_scores_are_no_counts(y):
    assert "Gaussian" in repr(gibbous.ppmx(TABLE.assign(y=y), "y", **BRIEF))
