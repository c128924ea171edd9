"""The time to an answer of `glmm(..., ess=400)`, glmmTMB, lme4 and GPBoost, and each one's estimates.

They are compared with the "reference": a long run under priors so wide that they hardly move it.
"""

import io
import subprocess
import tempfile
from functools import partial
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import timed

from . import with_gibbous
from .cases import CASES, Case, covariates, design
from .store import Job, Record, median_run

JOBS = [
    Job("approximations", name, peer)
    for name, case in CASES.items()
    if case.approximations
    for peer in ("gibbous", "reference", *case.approximations)
]


def reference(case: Case, table: pd.DataFrame) -> Record:
    """The coefficients' and scales' posterior medians and standard deviations."""
    ess = 1000 if case.terms[0].kind == "gp" else 3000
    fit = with_gibbous.glmm(case, table, ess=ess, seed=0, **with_gibbous.stated_priors(case, 10))
    summary = fit.summary().filter(regex=r"^(zero\.)?(Intercept|x\d+)$|sigma", axis=0)
    return {"median": summary["median"].to_dict(), "sd": summary["sd"].to_dict()}


def with_glmm(case: Case, table: pd.DataFrame, seed: int) -> Record:
    fit, seconds = timed(with_gibbous.glmm, case, table, ess=400, seed=seed)
    return {"seconds": seconds, "estimates": fit.summary()["median"].to_dict()}


def with_r(package: str, case: Case, table: pd.DataFrame) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "rows.csv", index=False)
        model = [case.formula(table), case.family, "~ x0" if case.zero_inflated else "~ 0"]
        command = ["Rscript", Path(__file__).with_name("with_r.R"), package, path, *model]
        version, lines = subprocess.check_output(command, text=True).split("\n", 1)
    values = pd.read_csv(io.StringIO(lines.replace("(Intercept)", "Intercept")), index_col=0)["x"].to_dict()
    return {"seconds": values.pop("seconds"), "estimates": values, "version": version}


def with_gpboost(case: Case, table: pd.DataFrame, seed: int) -> Record:
    import gpboost

    names, settings = ["Intercept", *covariates(table)], {"num_parallel_threads": 1, "seed": seed}
    if case.terms[0].kind == "gp":
        settings |= {"gp_coords": design(table, ["east", "north"]), "cov_function": "exponential"}
        settings |= {"gp_approx": "vecchia", "num_neighbors": 15}
    else:
        settings["group_data"] = table[[term.column for term in case.terms]].to_numpy()

    def fit() -> tuple[np.ndarray, np.ndarray]:
        model = gpboost.GPModel({"binomial": "bernoulli_logit"}.get(case.family, case.family), **settings)
        model.fit(table.y.to_numpy(float), design(table, names))
        return model.get_coef(std_err=True).to_numpy()[0], model.get_cov_pars().to_numpy()[0]

    (coefficients, variances), seconds = timed(fit)
    estimates = dict(zip(names, coefficients, strict=True))
    estimates |= {f"{term.name}.sigma": variances[k] ** 0.5 for k, term in enumerate(case.terms)}
    return {"seconds": seconds, "estimates": estimates, "version": f"GPBoost {gpboost.__version__}"}


def measure(name: str, sampler: str) -> Record:
    case, table = CASES[name], CASES[name].make()
    if sampler == "reference":
        return reference(case, table)
    if sampler in ("glmmTMB", "lme4"):
        return with_r(sampler, case, table)
    run_once = with_glmm if sampler == "gibbous" else with_gpboost
    return median_run(partial(run_once, case, table), itemgetter("seconds"))


def distance(record: Record, exact: Record) -> float:
    """The largest among the coefficients and scales, in posterior standard deviations."""
    return max(
        abs(record["estimates"][name] - exact["median"][name]) / sd for name, sd in exact["sd"].items()
    )
