"""Expected counts by indirect standardisation."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Floats, as_floats, require_rows
from gibbous.labels import shown
from gibbous.mixed.row_predictions import group_rows
from gibbous.tables import Table, as_names


def expected_counts(
    data: Any, cases: Any, population: Any, strata: Any = None, *, by: Any = None, reference: Any = None
) -> pd.Series[float]:
    """Indirect standardisation: each row's population times the rate of its stratum.

    Args:
        data: the table.
        cases: a column, or a value for each row. A row whose cases are missing is left out of the rates, and
            still gets an expected count.
        population: likewise.
        strata: columns such as `["age", "sex"]`. Without any, there is one rate.
        by: a column such as the area, for each level of which the rows are added up.
        reference: another table with the same columns, such as a nation's, whose rates are used in place of
            the data's own.
    """
    table, names = Table(data), as_names(strata, "strata")
    standard = table if reference is None else Table(reference, "reference")
    counts, at_risk = (
        _sizes(standard, cases, "cases", missing=True),
        _sizes(standard, population, "population"),
    )
    require_rows(~(counts > 0) | (at_risk > 0), "cases", "be 0 where the population is 0", counts)
    people = at_risk if reference is None else _sizes(table, population, "population")

    keys = pd.concat([own.frame(names) for own in (standard, table)], ignore_index=True)
    labels, codes = group_rows(Table(keys), names or None)
    known = ~np.isnan(counts)
    total, base = (
        np.bincount(codes[: len(standard)][known], own[known], len(labels)) for own in (counts, at_risk)
    )
    own = codes[len(standard) :]
    if len(lacking := np.unique(own[(people > 0) & (base[own] == 0)])):
        raise ValueError(
            f"{standard.name} has no population with known cases in the strata "
            f"{shown(labels[lacking].tolist())}, so they have no rate; merge them with others"
        )
    expected = people * np.divide(total, base, out=np.zeros(len(labels)), where=base > 0)[own]
    if by is None:
        return pd.Series(expected, table.index, name="expected")
    areas, area = group_rows(table, by)
    return pd.Series(np.bincount(area, expected, len(areas)), areas, name="expected")


def _sizes(table: Table, given: Any, name: str, *, missing: bool = False) -> Floats:
    values = as_floats(table.column_of(given, name), name, finite=not missing)
    require_rows(~((values < 0) | np.isinf(values)), name, "be finite and not negative", values)
    return values
