"""The categories of a response, in their order. The alphabet never decides an order that matters."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import require_rows
from gibbous.families.likelihood import MOST_CATEGORIES
from gibbous.labels import factorize, shown
from gibbous.series import is_categorical


def categories_of(values: pd.Series[Any], text: str, ordered: bool) -> pd.Index[Any]:
    """Those that occur: in a categorical's own order, or else sorted. Numbers may be held as text."""
    name = f"the response {text}"
    codes, categories = factorize(values, name, missing=True)
    has_own_order = is_categorical(values) and (values.cat.ordered or not ordered)
    if not has_own_order and categories.dtype.kind != "b":
        numbers = pd.to_numeric(pd.Series(categories.astype(object)), errors="coerce").to_numpy(np.float64)
        if not np.isnan(numbers).any():
            good = np.isfinite(numbers) & (numbers == np.round(numbers))
            rule = "hold whole numbers or labels (measurements need a family such as 'gaussian')"
            require_rows(np.append(good, True)[codes], name, rule, values.astype(object))
            categories = categories[np.argsort(numbers, kind="stable")]
        elif ordered:
            rule = (
                "hold whole numbers or ordered categories (give the order with pd.Categorical(values, "
                "categories=[lowest, ..., highest], ordered=True), or use family='categorical')"
            )
            require_rows(np.append(~np.isnan(numbers), True)[codes], name, rule, values.astype(object))
    if not 2 <= len(categories) <= MOST_CATEGORIES:
        raise ValueError(
            f"{name} must have 2 to {MOST_CATEGORIES} categories, but has {len(categories):,}: "
            f"{shown(categories.tolist())}" + "; merge some of them" * (len(categories) > 2)
        )
    return categories
