"""Format 1's fixed effects. It held only the priors that the user gave, so the others are worked out here."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbous.saving.format1.steps import Step
from gibbous.saving.records import Record

_Floats = NDArray[np.float64]


def _spread(column: _Floats) -> float:
    width = np.ptp(column)
    return float(width * np.std(column / width, ddof=1)) if width > 1e-14 * np.abs(column).max() else 0.0


def _level(X: _Floats, spreads: _Floats) -> _Floats:
    """Weights that give a column of ones: on the first constant column, or the first full run of dummies."""
    level = np.zeros(X.shape[1])
    if (constant := np.flatnonzero((spreads == 0) & (X[0] != 0))).size:
        level[constant[0]] = 1 / X[0, constant[0]]
        return level
    for first in range(X.shape[1]):
        total = np.zeros(len(X))
        for last in range(first, X.shape[1]):
            total += X[:, last]
            if not ((X[:, last] == 0) | ((X[:, last] == 1) & (total == 1))).all():
                break
            if (total == 1).all():
                level[first : last + 1] = 1
                return level
    return level


def _fixed_effects(old: dict[str, Any]) -> Record:
    """0.1.0 gave a slope N(0, (2.5 / sd(x))^2), and the level N(0, 10^2) at the covariates' means."""
    X, given = old["X"], [old["given"].get(name) for name in old["names"]]
    is_given = np.array([prior is not None for prior in given])
    spreads = np.array([_spread(column) for column in X.T])
    weights = _level(X, spreads)
    level = weights * (not weights[is_given].any())
    is_slope = (spreads != 0) & (weights == 0)
    scale = np.where(is_slope, spreads, np.where((spreads == 0) & (X[0] != 0), np.abs(X[0]), 1))
    scale[is_given] = 1
    own = np.array(
        [prior or (0, 2.5 if slope else 10) for prior, slope in zip(given, is_slope, strict=True)], float
    )
    uncentre = np.eye(len(given)) - np.outer(level, np.where(is_slope, X.mean(axis=0), 0))
    columns, rows = np.nonzero(uncentre.T)
    mixing = {
        "n_rows": len(given),
        "values": (uncentre / scale)[rows, columns],
        "rows": rows.astype(np.int32),
        "starts": np.searchsorted(columns, np.arange(len(given) + 1)).astype(np.int32),
    }
    prior = {"mean": uncentre @ own[:, 0], "mixing": Record("sparse_columns", mixing), "sd": own[:, 1].copy()}
    kept = {name: value for name, value in old.items() if name != "X"}
    return Record(
        "fixed_effects", kept | prior | {"design": X, "level": level, "location": 0.0, "centre": "means"}
    )


STEPS: dict[str, Step] = {"FixedEffects": _fixed_effects}
