"""`ppmx` with graded and censored responses, and with `glmm`'s other likelihoods."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
N, RUN = 120, {"n_iter": 400, "n_chains": 1, "seed": 1}
_rng = np.random.default_rng(0)
KIND = np.arange(N) % 2
_time, _end = np.exp(5 + 2 * KIND + _rng.normal(0, 0.5, N)), _rng.uniform(200, 3000, N)
_grade = np.digitize(5 * KIND + _rng.logistic(size=N), [1, 4])
DATA = pd.DataFrame(
    {
        "marker": 6 * KIND + _rng.normal(size=N),
        "time": np.minimum(_time, _end),
        "until": np.where(_time > _end, np.inf, _time),
        "grade": pd.Categorical.from_codes(_grade, ["mild", "marked", "severe"], ordered=True),
        "count": _rng.poisson(1 + 9 * KIND) * (_rng.random(N) < 0.7),
        "w": _rng.uniform(0.5, 1.5, N),
    }
)
NEW = pd.DataFrame({"marker": [0.0, 6.0]})


def test_survival_times_that_have_not_ended(tmp_path):
    fit = gibbous.ppmx(DATA[["marker", "time", "until"]], "interval(time, until)", family="lognormal", **RUN)
    assert np.mean((fit.point_estimate() == fit.point_estimate()[1]) == KIND) > 0.95
    # Taking the censored times as ended would give the later kind about 6.6.
    assert_allclose(fit.predict(NEW, scale="link")["mean"], [5, 7], atol=0.2)
    assert np.isfinite(fit.predict(DATA.head(4))["log_density"]).all()
    fit.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(gibbous.load(tmp_path / "fit").summary(), fit.summary())


def test_ordered_grades():
    fit = gibbous.ppmx(DATA, "grade", ["marker"], "ordinal", **RUN)
    shares = fit.predict(NEW)[["mean[mild]", "mean[marked]", "mean[severe]"]]
    assert_allclose(shares, pd.crosstab(KIND, DATA.grade, normalize="index"), atol=0.1)
    assert fit.summary()["risk"].between(0, 2).all()


@pytest.mark.parametrize(
    ("response", "family", "options"),
    [
        ("count", "poisson", {"zero_inflation": "~ w"}),
        ("time", "gaussian", {"weights": "w"}),
        ("interval(log(time), log(until))", "gaussian", {}),
    ],
)
def test_it_is_glmm_with_a_partition_term(response, family, options):
    fit = gibbous.ppmx(DATA, response, ["marker"], family, **options | RUN | {"n_iter": 40})
    formula = f"{response} ~ partition(row, covariates=[marker], process=process)"
    scope = {"process": fit.model.terms["partition"].process}
    same = gibbous.glmm(
        formula, DATA.assign(row=range(N)), family, scope=scope, **options | RUN | {"n_iter": 40}
    )
    assert_array_equal(fit.model.draws, same.draws)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("grade", ["marker"]), "give family='ordinal'"),
        (("grade", ["marker"], "categorical"), "one partition"),
        (("interval(time, until)", ["time"], "lognormal"), "'time' cannot also be"),
        (("interval(until, time)", ["marker"], "lognormal"), "until must not be above time, but row"),
        (("interval(time, untill)", ["marker"], "lognormal"), "untill"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gibbous.ppmx(DATA, *arguments, **RUN)
