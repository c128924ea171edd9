"""The packages import each other in one direction only."""

import re
from pathlib import Path

import gibbous

LAYERS = [
    "saving",
    "sampling",
    "graphs",
    "plots",
    "families",
    "partition",
    "terms",
    "formulas",
    "mixed",
    "analysis",
    "frontends",
]


def test_no_package_imports_a_later_one():
    root = Path(gibbous.__file__).parent
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = path.relative_to(root).parts[0]
        allowed = LAYERS[: LAYERS.index(own) + 1] if own in LAYERS else LAYERS[:2]
        if path == root / "mixed" / "fit.py":  # it puts the fit together, and `analysis` never imports it
            allowed.append("analysis")
        assert own != "analysis" or "mixed.fit " not in path.read_text("utf-8"), path
        imported = re.findall(r"from gibbous(?:\.| import )(\w+)", path.read_text("utf-8"))
        assert set(imported) & set(LAYERS) <= set(allowed), path
