"""Effect curves and contrasts, as tables."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.analysis.scenario import Scenario
from gibbous.checks import as_flag
from gibbous.mixed.predicting_fit import Predictive
from gibbous.mixed.row_predictions import Describer


def curve(
    fit: Predictive,
    column: str,
    at: Any,
    by: Any,
    reference: Any,
    ratio: bool,
    level: float,
    threshold: float | None,
    options: dict[str, Any],
) -> pd.DataFrame:
    if as_flag(ratio, "ratio") and reference is None:
        raise ValueError("a ratio needs reference=, the value of the column at which it is 1")
    describe, scenario = Describer(level, threshold), Scenario.read(fit, column, by, **options)
    values = scenario.values(at)
    if reference is None:
        means = scenario.means(values)
    else:
        both = pd.concat([scenario.value(reference, "reference"), values], ignore_index=True)
        means = scenario.means(both, scenario.relation(ratio))
    index, groups = pd.Index(values, name=column), scenario.groups.labels
    if by is not None:
        group, value = np.divmod(np.arange(len(groups) * len(values)), len(values))
        levels = [groups.get_level_values(k)[group] for k in range(groups.nlevels)]
        index = pd.MultiIndex.from_arrays([*levels, index[value]])
    by_group = means.swapaxes(1, 2).reshape(len(means), len(index), -1)
    return describe.table(by_group, index, scenario.categories)


def contrast(
    fit: Predictive, column: str, a: Any, b: Any, ratio: bool, by: Any, level: float, options: dict[str, Any]
) -> pd.DataFrame:
    describe = Describer(level, float(as_flag(ratio, "ratio")), "prob_positive")
    scenario = Scenario.read(fit, column, by, **options)
    both = pd.concat([scenario.value(a, "a"), scenario.value(b, "b")], ignore_index=True)
    gaps = scenario.means(both, scenario.relation(ratio))[:, 0]
    return describe.table(gaps, scenario.groups.labels, scenario.categories)
