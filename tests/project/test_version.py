"""The package reports the version that it is installed under."""

import tomllib
from pathlib import Path

import gibbous


def test_version_is_the_distribution_s():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert gibbous.__version__ == project["version"]
