"""Runs the Python blocks of each page in order, in one namespace, in an empty folder.

The tutorial and the worked examples must also find what their text says.
"""

import re
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
from matplotlib import pyplot

import gibbous

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted(ROOT.glob("docs/**/*.md")) if BLOCK.search(page.read_text("utf-8"))]

matplotlib.use("Agg")


def holds(interval, truth):
    return (interval["lower"] < truth) & (truth < interval["upper"])


def tutorial(page):
    assert {"space", "dispersion"} <= set(page.check.problems)
    assert page.fit.check().ok
    behind = -page.ranking["elpd_diff"] / page.ranking["se_diff"]
    assert behind["covariate"] < 2 < behind["flat"]
    assert page.fit.ratios(unit={"nonwhite": 0.1}).loc["nonwhite", "median"] == pytest.approx(1.22, abs=0.01)


def epidemiology(page):
    assert not page.check.ok
    assert holds(page.fit.summary().loc["deprivation"], 0.15)
    rise = page.ends.xs(2023, level="year") / page.ends.xs(2018, level="year")
    assert set(rise.nlargest(len(page.rising)).index) == set(page.rising)


def ecology(page):
    assert ((page.index["mean"] - page.truth).abs() < 3 * page.index["sd"]).all()


def polling(page):
    states = page.states
    assert states["raw"].isna().sum() == 3
    assert holds(states, states["truth"]).sum() >= 26
    assert (states["mean"] - states["truth"]).abs().mean() < (states["raw"] - states["truth"]).abs().mean()
    assert abs((states["mean"] - states["truth"]).mean()) < (states["raw"] - states["truth"]).mean() / 2


def biostatistics(page):
    assert holds(page.fit.summary().loc["drug:visit"], -0.3)
    assert page.difference.loc[3, "upper"] < 0
    assert holds(page.times.ratios().loc["drug"], 1.5)


FINDINGS = {check.__name__: check for check in (tutorial, epidemiology, ecology, polling, biostatistics)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        lines_before = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback gives the page's line
        exec(compile(lines_before + block[1], page, "exec"), namespace)
    pyplot.close("all")
    if page.stem in FINDINGS:
        FINDINGS[page.stem](SimpleNamespace(**namespace))


def test_the_reference_has_every_public_name():
    reference = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/*.md"))
    listed = set(re.findall(r"^::: gibbous\.(.*)", reference, re.MULTILINE))
    names = {name for name, value in vars(gibbous).items() if callable(value)}
    names |= {f"{part}.{name}" for part in ("terms", "datasets") for name in getattr(gibbous, part).__all__}
    assert names - listed == {"ContinuousCovariatesModule"}  # another name for one that is listed
