"""A small simulated table with a response for every family, and the models that fit them."""

import numpy as np
import pandas as pd
from scipy.special import expit

import gibbous

N = 120
SHORT = {"n_iter": 300, "n_chains": 2, "seed": 1, "n_threads": 1}


def _simulate():
    rng = np.random.default_rng(0)
    site = rng.permutation(np.arange(N) % 30)
    data = pd.DataFrame({"x": rng.normal(size=N), "g": site % 10, "site": site, "n": rng.integers(2, 9, N)})
    data["height"], data["w"] = rng.normal(size=30)[site], rng.integers(0, 4, N)
    eta = 0.5 * data.x + rng.normal(0, 0.5, 10)[data.g]
    present = rng.random(N) < expit(1 - data.x)
    data["hits"] = rng.binomial(data.n, expit(eta + rng.normal(size=N)))
    data["count"] = present * rng.poisson(np.exp(1 + eta) * rng.gamma(3, 1 / 3, N))
    data["value"] = 50 + 10 * (eta + rng.normal(size=N))
    data["size"] = np.exp(eta + rng.normal(0, 0.6, N))
    data["catch"] = present * data["size"]
    grade = np.digitize(eta + rng.logistic(size=N), [-1, 1])
    data["grade"] = pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True)
    data["stars"] = np.array([1, 2, 5])[grade]
    data["seen"] = 1 * ((rng.random(30) < 0.7)[site] & (rng.random(N) < expit(data.x)))
    small = data["count"].between(1, 4)
    data["low"], data["high"] = data["count"].mask(small, 1), data["count"].mask(small, 4)
    data["time"], data["until"] = data["size"].clip(upper=2), data["size"].mask(data["size"] > 2, np.inf)
    return data.set_axis(np.arange(N)[::-1] + 1000)


DATA = _simulate()
#: The response, the family and further arguments.
MODELS = {
    "probit": ("hits", "binomial", {"trials": "n", "link": "probit"}),
    "cloglog": ("hits", "binomial", {"trials": "n", "link": "cloglog"}),
    "beta_binomial": ("hits", "beta_binomial", {"trials": "n"}),
    "ordinal": ("grade", "ordinal", {}),
    "stars": ("stars", "ordinal", {}),
    "categorical": ("grade", "categorical", {}),
    "gaussian": ("value", "gaussian", {}),
    "lognormal": ("size", "lognormal", {}),
    "gamma": ("size", "gamma", {}),
    "inflated": ("count", "neg_binomial_2", {"zero_inflation": "~ x + (1 | g)"}),
    "hurdle": ("count", "poisson", {"hurdle": "~ x + offset(height)"}),
    "delta": ("catch", "gamma", {"hurdle": "~ x", "dispersion": "~ x"}),
    "dispersion": ("value", "gaussian", {"dispersion": "~ x + (1 | g)"}),
    "suppressed": ("interval(low, high)", "poisson", {}),
    "survival": ("interval(time, until)", "lognormal", {}),
    "weighted": ("count", "poisson", {"weights": "w"}),
    "occupancy": ("seen", "occupancy", {"detection": "~ x", "site": "site"}),
}


def fit_model(name, terms="height + (1 | g)", data=DATA, **more):
    response, family, options = MODELS[name]
    if family == "occupancy":
        return gibbous.occupancy(f"{response} ~ {terms}", data, **(options | SHORT | more))
    return gibbous.glmm(f"{response} ~ {terms}", data, family, **(options | SHORT | more))
