"""Numbers the user's labels (groups, area IDs), and finds labels among known ones."""

from __future__ import annotations

import re
from collections import defaultdict
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Ints, require_rows
from gibbous.tables import as_series

_NUMERAL = re.compile(r"[+-]?[0-9]{1,30}(\.[0-9]{0,30})?(e\+[0-9]{1,2})?")


def factorize(values: Any, name: str, *, sort: bool = True) -> tuple[Ints, pd.Index[Any]]:
    """Each row's position among the distinct labels, and those labels. 2.0 becomes 2."""
    column = as_series(values, name)
    present = np.isfinite(column.to_numpy()) if column.dtype.kind == "f" else column.notna().to_numpy()
    if not present.all():
        require_rows(present, name, "be finite and not missing", column.astype(object))
    try:
        codes, distinct = pd.factorize(column, sort=sort)
    except TypeError as error:
        raise TypeError(f"{name} must hold labels of one kind, such as text or numbers: {error}") from None
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories[distinct.codes]
    if distinct.dtype.kind == "f" and ((distinct % 1 == 0) & (np.abs(distinct) < 2**53)).all():
        distinct = distinct.astype(np.int64)
    return codes.astype(np.int64, copy=False), distinct.rename(None)


def as_ids(values: Any, name: str) -> pd.Index[Any]:
    """Labels that must all differ, in their given order."""
    codes, distinct = factorize(values, name, sort=False)
    if len(distinct) < len(codes):
        repeated = codes[np.argmax(codes != np.arange(len(codes)))]
        raise ValueError(f"{name} must not repeat, but {distinct.tolist()[repeated]!r} does")
    return distinct


def number_in(label: Any) -> Any:
    """The exact number that a label is or spells, else None."""
    if isinstance(label, str):
        return Decimal(label) if _NUMERAL.fullmatch(label) else None
    return Decimal(str(label)) if isinstance(label, Real) and not isinstance(label, bool) else None


def match(values: Any, known: pd.Index[Any], name: str) -> tuple[Ints, list[Any]]:
    """Each row's position in `known`, and the labels that are not there, which are numbered on from its end.

    A number matches text that spells it, as 2 does "02", unless that is ambiguous. Text matches only equal
    text.
    """
    codes, distinct = factorize(values, name, sort=False)
    if distinct.dtype == known.dtype:
        positions = known.get_indexer(distinct).astype(np.int64)
    else:
        position_of = {label: position for position, label in enumerate(known.tolist())}
        positions = np.array([position_of.get(label, -1) for label in distinct.tolist()], np.int64)
    if (positions < 0).any() and (distinct.dtype != known.dtype or known.dtype == object):
        _match_numerals(distinct.tolist(), known.tolist(), positions, name)
    new = np.flatnonzero(positions < 0)
    positions[new] = len(known) + np.arange(len(new))
    return positions[codes], distinct[new].tolist()


def _match_numerals(labels: list[Any], known: list[Any], positions: Ints, name: str) -> None:
    candidates = defaultdict(list)
    for position, label in enumerate(known):
        if (number := number_in(label)) is not None:
            candidates[number, isinstance(label, str)].append(position)
    text_at = {
        at: label for at, label in zip(positions.tolist(), labels, strict=True) if isinstance(label, str)
    }
    for k in np.flatnonzero(positions < 0).tolist():
        label = labels[k]
        found = candidates.get((number_in(label), not isinstance(label, str)), [])
        if len(found) > 1:
            raise ValueError(
                f"{name} has {label!r}, which could be {known[found[0]]!r} or {known[found[1]]!r}; give it "
                f"as text"
            )
        if found and isinstance(label, str) and text_at.setdefault(found[0], label) != label:
            raise ValueError(
                f"{name} has both {text_at[found[0]]!r} and {label!r} for {known[found[0]]!r}; use one "
                f"spelling"
            )
        positions[k] = found[0] if found else -1


def shown(labels: list[Any], most: int = 8) -> str:
    """The first few labels, for a message."""
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(repr, labels[:most])) + more
