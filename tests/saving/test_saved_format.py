"""Files of every format must go on giving what they gave when make_fixtures.py saved them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from saved_cases import CASES, DATA, posterior_draws, printed_model, results

import gibbous
from gibbous.sampling.convergence import diagnostics_table
from gibbous.saving import format1

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FILES = sorted((Path(__file__).parent / "saved").glob("format-*/*.gibbous"))


def over(files):
    return pytest.mark.parametrize("path", files, ids=lambda path: f"{path.parent.name}-{path.stem}")


def remembered(path):
    return json.loads(path.with_suffix(".json").read_text("utf-8"))


def worst_departure(name, fit, posterior):
    """The largest gap between a remembered share of draws and this fit's, in standard errors, and where."""
    draws, gaps = posterior_draws(name, fit), {}
    for quantity, known in posterior.items():
        below = (draws[quantity].to_numpy()[:, None] <= known["cuts"]).astype(float)
        both = np.column_stack([draws[quantity], below])
        ess = diagnostics_table(both, fit.n_chains, range(4))["ess_bulk"].to_numpy()
        ess = np.fmin(ess[1:], np.fmin(ess[0], len(below)))  # the lower estimate, as either may be too high
        share = np.clip(known["below"], 0.05, 0.95)
        # The remembered run was ten times as long, and adds a tenth to the variance.
        error = np.sqrt(1.1 * share * (1 - share) / ess)
        gaps[quantity] = (np.abs(below.mean(axis=0) - known["below"]) / error).max()
    return max((gap, quantity) for quantity, gap in gaps.items())


@over(FILES)
def test_a_saved_fit_gives_what_it_gave(path, tmp_path):
    known, loaded = remembered(path), gibbous.load(path)
    loaded.save(tmp_path / "again")
    for fit in (loaded, gibbous.load(tmp_path / "again")):
        assert printed_model(fit) == known["printed"]
        found = results(path.stem, fit)
        for topic, series in known["results"].items():
            assert list(map(str, found[topic].index)) == series["labels"], topic
            np.testing.assert_allclose(found[topic], series["values"], rtol=1e-6, atol=1e-8, err_msg=topic)


@over([path for path in FILES if path.stem != "python_module"])
def test_a_saved_fit_extends_under_its_own_priors(path):
    longer = gibbous.load(path).extend(1000)
    assert printed_model(longer) == remembered(path)["printed"]
    assert worst_departure(path.stem, longer, remembered(path)["posterior"]) < (5.5,)


def test_another_prior_would_be_noticed():
    path = next(path for path in FILES if path.stem == "given_slope_prior")
    wider = {"far": gibbous.prior_normal(0.1, 0.03)}
    known = {"far": remembered(path)["posterior"]["far"]}
    fit = gibbous.glmm("unknown ~ far + x", DATA, priors=wider, n_chains=2, seed=1)
    assert worst_departure(path.stem, fit, known) > (5.5,)


@pytest.mark.parametrize("name", CASES)
def test_a_new_fit_comes_back_the_same(name, tmp_path):
    fit = CASES[name]()
    fit.save(tmp_path / "fit")
    loaded = gibbous.load(tmp_path / "fit")
    assert repr(loaded) == repr(fit)
    found = results(name, loaded)
    for topic, values in results(name, fit).items():
        np.testing.assert_array_equal(found[topic], values, err_msg=topic)


def test_the_upgrade_imports_no_model_class():
    for path in Path(format1.__file__).parent.glob("*.py"):
        assert set(re.findall(r"(?:from|import) gibbous(\.\w+|)", path.read_text("utf-8"))) <= {".saving"}, (
            path
        )
