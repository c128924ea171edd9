"""The families' default priors, on columns and responses of awkward sizes."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from scipy.special import expit

import gibbous

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
N, RUN = 900, {"n_iter": 2500, "warmup": 500, "n_chains": 1, "seed": 1}
_rng = np.random.default_rng(1)
DATA = pd.DataFrame({"site": np.arange(N) // 3, "n": _rng.integers(5, 60, N), "x": _rng.normal(size=N)})
DATA["year"], DATA["income"] = _rng.integers(2000, 2012, N)[DATA.site], _rng.lognormal(10, 1, N)[DATA.site]
ETA, NOISE = 0.15 * (DATA.year - 2005), _rng.normal(size=N)
_mean, _time = expit(ETA - 1), np.exp(8 + ETA + NOISE)
_counts = (_rng.random(N) > expit(DATA.x - 1)) * _rng.poisson(np.exp(2 + ETA) * _rng.gamma(2, 0.5, N))
DATA["until"] = _time.mask(_time > 4000, np.inf)
#: The family, the response and further arguments.
MODELS = {
    "huge": ("gaussian", 1e9 + 1e5 * (ETA + NOISE), {}),
    "tiny": ("gaussian", 1e-9 * (ETA + NOISE), {"dispersion": "~ x"}),
    "nearly exact": ("gaussian", ETA + 1e-5 * NOISE, {}),
    "fanning out": ("gaussian", DATA.income * (1 + 0.1 * NOISE), {"dispersion": "~ log(income)"}),
    "wide lognormal": ("lognormal", np.exp(12 + ETA + 4 * NOISE), {}),
    "survival": ("lognormal", _time.clip(upper=4000), {}),
    "small shape": ("gamma", 1e7 * np.exp(ETA) * _rng.gamma(0.05, 20, N), {}),
    "huge shape": ("gamma", np.exp(ETA) * _rng.gamma(1e5, 1e-5, N), {"dispersion": "~ x"}),
    "small phi": (
        "beta_binomial",
        _rng.binomial(DATA.n, _rng.beta(_mean / 5, (1 - _mean) / 5)),
        {"trials": "n"},
    ),
    "rare events": ("binomial", _rng.binomial(DATA.n, 0.02 * _mean), {"trials": "n", "link": "cloglog"}),
    "probit": ("binomial", 1 * (3 * ETA + NOISE > 1), {"link": "probit"}),
    "eleven grades": ("ordinal", np.digitize(3 * ETA + _rng.logistic(size=N), np.linspace(-5, 5, 10)), {}),
    "choices": ("categorical", np.argmax(np.outer(ETA, [0, 1, -2]) + _rng.gumbel(size=(N, 3)), 1), {}),
    "inflated": ("neg_binomial_2", _counts, {"zero_inflation": "~ x + income"}),
    "hurdle": ("neg_binomial_2", _counts, {"hurdle": "~ x", "dispersion": "~ x"}),
    "visits": ("occupancy", 1 * (_rng.random(N)[DATA.site] < expit(1 + ETA)) * (DATA.x > NOISE), {}),
}


def gaps_from_maximum(fit):
    """The posterior mean less the estimate, in the estimate's standard errors. A family's positive parameter
    is compared by its logarithm."""
    model, draws = fit._draws.model, fit.draws.copy()
    own, in_logs = model.parameter_span, not model.likelihood.family.has_cuts
    if in_logs:
        draws[:, own] = np.log(draws[:, own])
    centre, n = draws.mean(axis=0), draws.shape[1]
    root = np.linalg.qr(draws - centre, mode="r") / np.sqrt(len(draws))
    family, rows = model.likelihood.build(), model.observations.build()

    def cost(steps):
        """At each row of `steps`, which are in the posterior's own sds."""
        at, eta = centre + np.atleast_2d(steps) @ root, []
        for predictor in model.predictors:
            shares = (t.predictor(at[:, model.span(t.name)])(slice(None)) for t in predictor.terms)
            eta.append(sum(shares) + (0 if predictor.offset is None else predictor.offset))
        return -family.log_likelihood(rows, eta, np.exp(at[:, own]) if in_logs else at[:, own]).sum(axis=1)

    def slope(steps, h=0.01):
        return (cost(steps + h * np.eye(n)) - cost(steps - h * np.eye(n))) / (2 * h)

    best = optimize.minimize(lambda steps: cost(steps)[0], np.zeros(n), jac=slope, tol=1e-3).x
    curvature = np.array([slope(best + step) - slope(best - step) for step in 0.05 * np.eye(n)]) / 0.1
    errors = np.sqrt(np.einsum("ij,ij->j", root, np.linalg.solve(curvature, root)))
    return pd.Series(-(best @ root) / errors, fit.param_names)


@pytest.mark.parametrize("name", MODELS)
def test_what_the_data_determine_is_left_alone(name):
    family, y, options = MODELS[name]
    formula = f"{'interval(y, until)' if name == 'survival' else 'y'} ~ year + income"
    if family == "occupancy":
        fit = gibbous.occupancy(formula, DATA.assign(y=y), detection="~ x", site="site", **RUN)
    else:
        fit = gibbous.glmm(formula, DATA.assign(y=y), family, **options, **RUN)
    assert gaps_from_maximum(fit).abs().to_numpy().max() < 0.5


@pytest.mark.filterwarnings("ignore::gibbous.PriorWarning")
def test_a_prior_that_pulls_would_be_noticed():
    data, priors = DATA.assign(y=ETA + NOISE), {"year": gibbous.prior_normal(0, 0.03)}
    assert gaps_from_maximum(gibbous.glmm("y ~ year", data, "gaussian", priors=priors, **RUN))["year"] < -1


def test_a_thin_survey_does_not_fill_every_site():
    """A species that is missed everywhere fits such data nearly as well, and a wide prior would prefer it."""
    estimates, site = [], np.arange(180) // 3
    for rng in map(np.random.default_rng, range(20)):
        data = {"site": site, "y": (rng.random(60) < 0.4)[site] & (rng.random(180) < 0.2)}
        fit = gibbous.occupancy("y ~ 1", data, detection="~ 1", site="site", **RUN | {"n_iter": 1000})
        estimates.append(expit(fit["Intercept"]).mean())
    assert abs(np.mean(estimates) - 0.4) < 0.15


@pytest.mark.parametrize(
    ("family", "options"),
    [("lognormal", {}), ("gamma", {"hurdle": "~ (1 | g)"}), ("gaussian", {"dispersion": "~ (1 | g)"})],
)
def test_a_new_groups_mean_is_of_the_datas_size(family, options):
    data = DATA.assign(y=_time * (DATA.x > -1) if "hurdle" in options else _time, g=DATA.year // 4)
    fit = gibbous.glmm("y ~ (1 | g)", data, family, **options, **RUN)
    assert 0.5 < fit.predict({"g": [0]})["mean"].item() / data.y.mean() < 2
