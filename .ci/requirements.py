"""Prints requirements from pyproject.toml, one on each line: python .ci/requirements.py lint | lowest

"lowest" pins each library that users install to its lower bound. The test tools come with them, so that
pip picks versions of those that suit.
"""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
pinned = [line.replace(">=", "==") for line in project["dependencies"] + extras["plot"] + extras["arviz"]]
tools = [line for line in extras["test"] if not line.startswith("gibbous")]
print(*{"lint": extras["lint"], "lowest": pinned + tools}[sys.argv[1]], sep="\n")
