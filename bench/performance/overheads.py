"""CPU seconds of what surrounds the sampler: import, formula, summary, saving, prediction and LOO."""

import subprocess
import sys
import tempfile
from unittest import mock

import numpy as np
import simulated
from measuring import timed

import gibbous

from .store import Job, Record

JOBS = [Job("overheads", "all")]
FORMULA = "event ~ x * kind + (1 | g)"
AFTER_PANDAS = "import time, numpy, pandas; t = time.process_time(); {}; print(time.process_time() - t)"
COLD = {
    "`import gibbous`, after NumPy and pandas": "import gibbous",
    "that import and a first default fit of 200 rows with a factor": "import gibbous; i = numpy.arange(200); "
    "gibbous.glmm('y ~ x * C(k) + (1 | g)', dict(y=i % 5 < 2, x=i % 7, k=i % 3, g=i // 20), seed=1)",
    "importing formulaic, at the first `scale`, `center`, `poly`, spline or contrast": "import formulaic",
}


def cold(program: str) -> float:
    command = [sys.executable, "-W", "ignore", "-c", AFTER_PANDAS.format(program)]
    return min(float(subprocess.check_output(command)) for _ in range(2))


def measure(_name: str, _sampler: str) -> Record:
    steps = {label: [cold(program)] for label, program in COLD.items()}
    rows, new = simulated.grouped(10_000, 1000), simulated.grouped(1_000_000, 1000)
    fit, seconds = timed(gibbous.glmm, FORMULA, rows, n_iter=2000, seed=1)
    with mock.patch("gibbous.frontends.glmm.sample"):
        steps["a fit with `n_iter=2000`; its formula alone"] = [
            seconds,
            timed(gibbous.glmm, FORMULA, rows)[1],
        ]
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/fit"
        label = f"`save`; `load` ({fit.draws.nbytes / 1e6:.0f} MB)"
        steps[label] = [timed(fit.save, path)[1], timed(gibbous.load, path)[1]]
    steps["`summary`; `predict`; `waic`; `loo` (4,000 draws)"] = [
        timed(method)[1] for method in (fit.summary, fit.predict, fit.waic, fit.loo)
    ]
    steps["`predict` on a million new rows by 200 draws; the same by group"] = [
        timed(fit.predict, new, by=by, n_draws=200)[1] for by in (None, "g")
    ]
    spatial = gibbous.glmm(
        "count ~ x + gp(east, north)", simulated.grouped(300, 300), "poisson", n_iter=300, seed=1
    )
    cells = simulated.grouped(100_000, 100_000).assign(g=np.arange(100_000) % 1000)
    steps["kriging 100,000 cells by 200 draws, from 300 sites; the same jointly, by group"] = [
        timed(spatial.predict, cells, by=by, n_draws=200)[1] for by in (None, "g")
    ]
    return {"steps": steps}
