"""Files of format 1 must go on loading, whatever happens to the classes that they name.

`python tests/test_saved_format.py` wrote tests/saved. A new format gets new files beside these.
"""

import warnings
from pathlib import Path

import numpy as np
import pytest
from glmm_support import quick, survey

import gibbous

FOLDER = Path(__file__).parent / "saved"
DATA = survey(30).assign(level=lambda d: d["g"].map(ord))
FORMULA = (
    "count ~ scale(x) + kind + (1 + z | g) + (1 | kind:year) + bym2(area, graph=W) + rsr(area, graph=W)"
    " + rw2(year) + seasonal(year, 3) + gp(east, north) + partition(g, covariates=[level]) + offset(log(n))"
)


@pytest.mark.parametrize("kind", ["mixed", "partition"])
def test_format_one_loads_and_predicts(kind):
    fit = gibbous.load(FOLDER / f"{kind}-1.gibbous")
    assert repr(fit)
    np.testing.assert_allclose(fit.predict(DATA)["mean"], np.loadtxt(FOLDER / f"{kind}-1.txt"), rtol=1e-7)


@pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")
def test_format_one_still_holds_a_model_that_runs():
    fit = gibbous.load(FOLDER / "mixed-1.gibbous")
    assert np.isfinite(fit.extend(5).draws).sum() == 2 * fit.draws.size


if __name__ == "__main__":
    warnings.simplefilter("ignore", gibbous.ConvergenceWarning)
    fits = {
        "mixed": quick(FORMULA, DATA, "neg_binomial_2", n_iter=10, n_chains=1),
        "partition": gibbous.ppmx(DATA, "z", ["x", "kind"], n_iter=10, n_chains=1, seed=1),
    }
    FOLDER.mkdir(exist_ok=True)
    for kind, fit in fits.items():
        fit.save(FOLDER / f"{kind}-1.gibbous")
        np.savetxt(FOLDER / f"{kind}-1.txt", fit.predict(DATA)["mean"], "%.12g")
