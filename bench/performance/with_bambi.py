"""Bambi's formula and default sampler, with the priors of tulpa_gibbs, on one random intercept."""

import bambi as bmb
import numpy as np
import pandas as pd

from .problems import Problem
from .run import Stopwatch, as_columns

VERSION = f"Bambi {bmb.__version__}"


def sample(problem: Problem, _options: list[str], chains: int, seed: int, watch: Stopwatch) -> np.ndarray:
    slopes = [f"x{j}" for j in range(1, problem.X.shape[1])]
    table = pd.DataFrame(problem.X[:, 1:], columns=slopes)
    table = table.assign(y=problem.y, n=problem.trials, g=pd.Categorical(problem.factors[0]))
    priors = {name: bmb.Prior("Normal", mu=0, sigma=2.5) for name in ["Intercept", *slopes]}
    priors["1|g"] = bmb.Prior("Normal", mu=0, sigma=bmb.Prior("HalfCauchy", beta=2.5))
    reported = ["Intercept", *slopes, "1|g_sigma", "1|g"]
    if problem.family == "neg_binomial_2":
        response, family, priors["alpha"] = "y", "negativebinomial", bmb.Prior("Exponential", lam=0.1)
        reported.append("alpha")
    else:
        response, family = ("y", "bernoulli") if problem.trials.max() == 1 else ("p(y, n)", "binomial")
    formula = f"{response} ~ {' + '.join(slopes)} + (1 | g)"
    model = bmb.Model(formula, table, family=family, priors=priors, center_predictors=False)
    # The watch runs from the first draw to the last, since `fit` also compiles.
    trace = model.fit(chains=chains, cores=1, random_seed=seed, progressbar=False, callback=watch.mark)
    watch.divergences = int(trace.sample_stats.diverging.sum())
    return as_columns([trace.posterior[name] for name in reported])
