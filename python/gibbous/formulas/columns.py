"""Columns inside expressions: new rows take the fitted rows' type, and comparisons must be able to hold."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import as_floats, require_rows
from gibbous.labels import factorize, match, match_known, shown
from gibbous.series import LARGEST_EXACT, as_series, holds_numbers, is_categorical


def like_fitted(fitted: pd.Series[Any], column: pd.Series[Any], name: str, compared: bool) -> pd.Series[Any]:
    """Text that is worked on, as by `.str.strip()`, stays as it is; `compared` text is read as labels."""
    if is_categorical(fitted):
        known = fitted.cat.categories
        if fitted.cat.ordered:
            codes = match_known(column, known, name, "hold only levels of its fitted order", missing=True)
        else:
            codes, new = match(column, known, name, missing=True)
            known = known.append(pd.Index(new)) if new else known
        return pd.Series(pd.Categorical.from_codes(codes, known, fitted.cat.ordered))
    if is_categorical(column) and not (compared and fitted.dtype.kind == "O"):
        column = as_series(column.astype(object), name)
    if fitted.dtype == bool:
        codes = match_known(column, pd.Index([False, True]), name, "be true or false", missing=True)
        return as_series(pd.Series(codes == 1, dtype="boolean").where(codes >= 0), name)
    if holds_numbers(fitted):
        return _like_numbers(fitted, column, name)
    if fitted.dtype.kind == "M":
        return _like_times(fitted, column, name)
    if compared or holds_numbers(column):
        known = factorize(fitted, name, sort=False, as_is=True, missing=True)[1]
        codes, new = match(column, known, name, missing=True)
        return as_series(np.array([*known, *new, None], object)[codes], name)
    return column


def _like_numbers(fitted: pd.Series[Any], column: pd.Series[Any], name: str) -> pd.Series[Any]:
    numbers = as_floats(column, name, finite=False)
    if fitted.dtype.kind == "f" or not (np.isfinite(numbers).all() and (numbers % 1 == 0).all()):
        return pd.Series(numbers)
    if (np.abs(numbers) < LARGEST_EXACT).all():
        return pd.Series(numbers.astype(np.int64))
    return column if holds_numbers(column) else as_series(pd.to_numeric(column), name)


def _like_times(fitted: pd.Series[Any], column: pd.Series[Any], name: str) -> pd.Series[Any]:
    zone = fitted.dt.tz
    times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=bool(zone))
    good = (times.notna() | column.isna()).to_numpy() & (not holds_numbers(column))
    require_rows(good, name, "hold dates, as it did in the fit", column.astype(object))
    first = column.dropna()[:1].tolist()
    if first and (pd.Timestamp(first[0]).tz is None) != (zone is None):
        raise ValueError(f"{name} must have {'a' if zone else 'no'} time zone, as it had in the fit")
    return times.dt.tz_convert(zone) if zone else times


def require_comparable(column: pd.Series[Any], constants: tuple[Any, ...], name: str) -> None:
    """Raises if `sex == 'M'` would miss rows that are "m", or if `code == 1` is asked of the text "1"."""
    if not constants or column.dtype.kind in "mM":
        return
    if holds_numbers(column):
        if texts := [constant for constant in constants if isinstance(constant, str)]:
            raise ValueError(f"{name} holds numbers, but is compared with the text {shown(texts)}")
        return
    known = factorize(column, name, sort=False, missing=True)[1]
    labels = known.tolist()
    for constant in (constant for constant in constants if constant not in labels):
        if is_categorical(column) and constant in column.cat.categories:
            continue
        (code,), _ = match([constant], known, f"the comparison with {name}")
        if code < len(labels):
            raise ValueError(f"{name} has {labels[code]!r}, but is compared with {constant!r} instead")


def require_ranked(column: pd.Series[Any], constants: tuple[Any, ...], name: str) -> None:
    """Raises if `stage >= 'mid'` would go by the alphabet, which is right only for ISO dates."""
    if pd.api.types.infer_dtype(column) != "string":
        return
    for word in (constant for constant in constants if isinstance(constant, str)):
        if not re.fullmatch(r"[0-9]{4}-[0-9]{2}.*", word):
            raise ValueError(
                f"{name} is text, so its order beside {word!r} would be the alphabet's; make it numbers, or "
                "a pd.Categorical(..., categories=[...], ordered=True)"
            )
