"""The cost of an effective draw under an NNGP on all 17,743 hemlock stands, and on every ninth."""

import time
import warnings
from argparse import Namespace

import pandas as pd

import gibbous

from .store import Results

STRIDES = {"ninth": 9, "all": 1}
COVARIATES = ["MIN", "MAX", "SUP", "WIP", "AET", "DEF"]


def measure(results: Results, options: Namespace) -> None:
    for name in options.chosen(STRIDES):
        if not results.wants("hemlock", name):
            continue
        table = pd.read_csv(options.data / "hemlock.csv").iloc[:: STRIDES[name]]
        X, start = table.assign(Intercept=1.0)[["Intercept", *COVARIATES]], time.process_time()
        with warnings.catch_warnings(action="ignore", category=gibbous.ConvergenceWarning):
            spatial, control = gibbous.spatial_gp(table[["x_km", "y_km"]]), {"n_chains": 4, "seed": 1}
            fit = gibbous.tulpa_gibbs(table.TSCA, None, X, None, 0, spatial=spatial, control=control)
        seconds = time.process_time() - start
        checks = fit.diagnostics().iloc[: X.shape[1] + 2]
        ess = checks[["ess_bulk", "ess_tail"]].min(axis=1)
        record = {"sites": len(table), "seconds": seconds, "ess": ess.min(), "worst": ess.idxmin()}
        results.add("hemlock", name, record | {"rhat": checks.rhat.max()})
