"""Prints requirements from pyproject.toml, one a line: python .ci/requirements.py EXTRA | cross | lowest

"lowest" pins each library that users install to its lower bound. The test tools come with them, so that
pip picks versions of those that suit.
"""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text())
project = settings["project"]
extras = project["optional-dependencies"]
pinned = [line.replace(">=", "==") for line in project["dependencies"] + extras["plot"] + extras["arviz"]]
tools = [line for line in extras["test"] if not line.startswith("gibbous")]
(on_windows,) = settings["tool"]["scikit-build"]["overrides"]
cross = settings["build-system"]["requires"] + on_windows["build"]["requires"]
print(*(extras | {"cross": cross, "lowest": pinned + tools})[sys.argv[1]], sep="\n")
