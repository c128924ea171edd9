"""Every analysis works for every family and wrapper, and for every kind of term."""

import numpy as np
import pytest
from family_cases import DATA, MODELS, fit_model
from glmm_support import quick, survey
from matplotlib import pyplot
from scipy import stats

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning", "ignore::gibbous.PriorWarning")


def exercise(fit, column):
    residuals = fit.residuals().dropna()
    assert abs(residuals.mean()) < 0.4
    assert np.isfinite(fit.check().table[["observed", "replicated", "p_value"]].to_numpy()).all()
    assert 0 < fit.r2()["mean"].item() < 1
    shares = fit.variance_shares()["mean"].sum()
    assert shares == pytest.approx(max(round(shares), 1))
    assert np.isfinite(fit.sensitivity()[["prior", "likelihood", "shift"]].to_numpy()).all()
    ends = fit.curve(column, [0, 1])["mean"].to_numpy()
    np.testing.assert_allclose(fit.contrast(column, 0, 1)["mean"].to_numpy()[0], ends[1] - ends[0], atol=1e-9)
    return residuals


@pytest.mark.parametrize("name", MODELS)
def test_every_family(name):
    fit = fit_model(name)
    residuals = exercise(fit, "height")
    assert residuals.index.isin(DATA.index).all()
    if name in (
        "beta_binomial",
        "ordinal",
        "categorical",
        "gaussian",
        "lognormal",
        "inflated",
        "delta",
        "survival",
        "occupancy",
    ):
        assert stats.kstest(residuals, "norm").pvalue > 0.001
    np.testing.assert_allclose(
        fit.curve("height", 1).to_numpy(),
        fit.predict(DATA.assign(height=1), weights="w" if name == "weighted" else np.ones(120)).to_numpy(),
    )
    result = fit.kfold(2, n_iter=100)
    assert result.pointwise.index.equals(fit.waic().pointwise.index)
    assert result.elpd == pytest.approx(fit.waic().elpd, rel=0.3)
    assert fit.plot_curve("height", [-1, 0, 1], by=DATA["g"] % 2).lines
    assert fit.plot_contrast("height", 0, 1, ratio=True).lines
    pyplot.close("all")


@pytest.mark.parametrize(
    "terms",
    [
        "(1 + x | g) + bym2(area, graph=W) + rw2(year)",
        "gp(east, north) + seasonal(year, period=3)",
        "s(z, k=5, by=kind) + rw1(year, by=x)",
        "icar(area, graph=W):ar1(year) + s(z, k=4):s(n, k=4)",
        "partition(g) + rsr(area, graph=W)",
    ],
)
def test_every_term(terms):
    fit = quick(f"count ~ x + {terms}", survey(), "poisson", n_iter=300)
    exercise(fit, "x")
    scores = fit.kfold(2, n_iter=600).pointwise.query("fold == 0")["elpd"]
    data = survey()
    without = quick(
        fit.formula,
        data.assign(count=data["count"].mask(data.index.isin(scores.index))),
        "poisson",
        n_iter=600,
    )
    assert (scores - without.log_predictive_density(data.loc[scores.index])).abs().median() < 0.08
