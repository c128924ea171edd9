"""The examples run at the defaults without a convergence warning, and find what is in their data."""

import runpy
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[2]

matplotlib.use("Agg")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["example"])
    yield lambda name: runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    matplotlib.pyplot.close("all")


def test_prevalence_mapping(run):
    result = run("prevalence_mapping")
    lower, upper = result["fit"].summary().loc["gp_lon_lat.range", ["lower", "upper"]]
    assert lower < 60 < upper
    assert result["ranking"].index[0] == "spatial"
    assert result["total"]["mean"].item() == pytest.approx(2e6 * result["surface"]["mean"].mean(), rel=0.02)


def test_forecast(run):
    result = run("forecast")
    forecast, future = result["forecast"].tail(12), result["future"].set_index("month")
    assert len(result["forecast"]) == 120
    assert future["crashes"].between(forecast["lower"], forecast["upper"]).sum() >= 10


def test_infant_deaths(run, tmp_path):
    assert run("infant_deaths")["fit"].contrast("nonwhite", 0.1, 0.5)["lower"].item() > 0
    assert (tmp_path / "infant_deaths.png").is_file()


def test_the_readme_quotes_its_example():
    code = (ROOT / "examples" / "infant_deaths.py").read_text("utf-8").partition('"""\n\n')[2]
    assert f"```python\n{code}```" in (ROOT / "README.md").read_text("utf-8")
