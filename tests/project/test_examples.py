"""The examples run at the defaults without a convergence warning, and find what is in their data."""

import runpy
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("Agg")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["example"])
    yield lambda name: runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))
    matplotlib.pyplot.close("all")


def test_disease_mapping(run):
    result = run("disease_mapping")
    lower, upper = result["fit"].summary().loc["deprivation", ["lower", "upper"]]
    assert 0 < lower < 0.15 < upper
    assert result["ranking"].loc["plain", "elpd_diff"] < -4 * result["ranking"].loc["plain", "se_diff"]
    assert "space" in result["check"].problems
    assert "'D80'" in repr(result["fit"])


def test_prevalence_mapping(run):
    result = run("prevalence_mapping")
    lower, upper = result["fit"].summary().loc["gp_lon_lat.range", ["lower", "upper"]]
    assert lower < 60 < upper
    assert result["ranking"].index[0] == "spatial"
    assert result["total"]["mean"].item() == pytest.approx(2e6 * result["surface"]["mean"].mean(), rel=0.02)


def test_poststratification(run):
    states = run("poststratification")["states"]
    assert states["raw"].isna().sum() == 3
    assert states["truth"].between(states["lower"], states["upper"]).sum() >= 26
    assert (states["mean"] - states["truth"]).abs().mean() < (states["raw"] - states["truth"]).abs().mean()


def test_forecast(run):
    result = run("forecast")
    forecast, future = result["forecast"].tail(12), result["future"].set_index("month")
    assert len(result["forecast"]) == 120
    assert future["crashes"].between(forecast["lower"], forecast["upper"]).sum() >= 10


def test_infant_deaths(run, tmp_path):
    assert run("infant_deaths")["fit"].summary().loc["nonwhite", "lower"] > 0
    assert (tmp_path / "infant_deaths.png").is_file()
