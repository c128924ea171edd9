"""The one reader of labels: levels of factors, groups, areas and units, in fitted rows and in new ones.

Two spellings of one label are never two levels: they are joined where only their types differ, as 2 and "02"
in a new row, and are otherwise an error. A categorical column is taken as it is.
"""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Ints, require_rows
from gibbous.series import LARGEST_EXACT, as_series, is_categorical, require_complete
from gibbous.spellings import is_blank, meaning, odd_among_numbers

_AS_IT_IS = "or make the column categorical if they are meant to differ"


def factorize(
    values: Any, name: str, *, sort: bool = True, as_is: bool = False, missing: bool = False
) -> tuple[Ints, pd.Index[Any]]:
    """Each row's position among the distinct labels, and those labels. 2.0 becomes 2.

    `as_is` takes them as a categorical's are taken, however they are spelt. With `missing`, a row without a
    label gets -1.
    """
    column = as_series(values, name)
    if not missing:
        require_complete(column, name)
    try:
        codes, distinct = pd.factorize(column, sort=sort)
    except TypeError as error:
        raise TypeError(f"{name} must hold labels of one kind, such as text or numbers: {error}") from None
    if isinstance(distinct, pd.CategoricalIndex):
        distinct, as_is = distinct.categories[distinct.codes], True
    if distinct.dtype.kind == "f" and ((distinct % 1 == 0) & (np.abs(distinct) < LARGEST_EXACT)).all():
        distinct = distinct.astype(np.int64)
    if not as_is:
        _require_exact_ids(distinct, codes, name)
        _require_one_spelling(distinct, np.arange(len(distinct)), codes, name)
    return codes.astype(np.int64, copy=False), distinct.rename(None)


def as_ids(values: Any, name: str) -> pd.Index[Any]:
    """Labels that must all differ, in their given order. They are declared, so "a" may stand beside "A"."""
    codes, distinct = factorize(values, name, sort=False, as_is=True)
    if len(distinct) < len(codes):
        repeated = codes[np.argmax(codes != np.arange(len(codes)))]
        raise ValueError(f"{name} must not repeat, but {distinct.tolist()[repeated]!r} does")
    first: dict[str, Any] = {}
    for label in distinct.tolist() if distinct.dtype.kind == "O" else []:
        if (other := first.setdefault(str(label).strip(), label)) is not label:
            raise ValueError(f"{name} has both {other!r} and {label!r}; use one spelling")
    return distinct


def match(values: Any, known: pd.Index[Any], name: str, *, missing: bool = False) -> tuple[Ints, list[Any]]:
    """Each row's position in `known`, and the labels that are not there, which are numbered on from its end.

    With `missing`, a row without a label gets -1.
    """
    column = as_series(values, name)
    codes, distinct = factorize(column, name, sort=False, as_is=True, missing=missing)
    if distinct.dtype == known.dtype:
        positions = known.get_indexer(distinct).astype(np.int64)
    else:
        position_of = {label: position for position, label in enumerate(known.tolist())}
        positions = np.array([position_of.get(label, -1) for label in distinct.tolist()], np.int64)
    if not is_categorical(column) and known.dtype.kind != "f":
        _require_exact_ids(distinct, codes, name)
    if (positions < 0).any() and not (distinct.dtype == known.dtype and known.dtype.kind in "biumM"):
        _match_spellings(distinct.tolist(), known.tolist(), positions, name, as_is=is_categorical(column))
    new = np.flatnonzero(positions < 0)
    if not is_categorical(column):
        _require_one_spelling(distinct, new, codes, name)
    positions[new] = len(known) + np.arange(len(new))
    return np.append(positions, -1)[codes], distinct[new].tolist()


def match_known(values: Any, known: pd.Index[Any], name: str, rule: str, *, missing: bool = False) -> Ints:
    """As `match`, but a label that is not known is an error: "`name` must `rule`"."""
    codes, new = match(values, known, name, missing=missing)
    if new:
        require_rows(codes < len(known), name, rule, as_series(values, name).astype(object))
    return codes


def require_not_numbers(column: pd.Series[Any], name: str, *, codes: bool = False) -> None:
    """Raises if a column that would become a factor holds numbers as text. `codes` allows "1", "2", "3"."""
    if is_categorical(column):
        return
    rows, distinct = factorize(column, name, sort=False, as_is=True, missing=True)
    labels = distinct.tolist()
    odd = odd_among_numbers(labels, np.bincount(rows[rows >= 0]).tolist(), codes=codes)
    if odd is None:
        return
    fault = f"holds numbers as text, such as {next((x for x in labels if isinstance(x, str)), labels[0])!r}"
    if odd:
        row = np.argmax(rows == labels.index(odd[0]))
        fault = f"holds numbers as text, and also {shown(odd)}, first in row {row} (counting from 0)"
    raise ValueError(
        f"{name} {fault}; convert it with pd.to_numeric, or for a factor make it categorical "
        "(in a formula, C() does that)"
    )


def as_text(labels: pd.Index[Any]) -> list[str]:
    """How labels are spelt in the names of parameters. Bytes, such as binary IDs, need not be UTF-8."""
    if labels.dtype == object:
        return [x.decode(errors="backslashreplace") if isinstance(x, bytes) else str(x) for x in labels]
    return list(labels.astype(str).tolist())


def shown(labels: list[Any], most: int = 8) -> str:
    """The first few labels, for a message."""
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(repr, labels[:most])) + more


def _require_exact_ids(distinct: pd.Index[Any], codes: Ints, name: str) -> None:
    if distinct.dtype.kind == "f" and (rounded := np.abs(distinct.to_numpy()) >= LARGEST_EXACT).any():
        rule = "hold long IDs as integers, text or categories, since a float keeps only 15 digits"
        require_rows(~np.append(rounded, False)[codes], name, rule, distinct.to_numpy()[codes])


def _require_one_spelling(distinct: pd.Index[Any], chosen: Ints, codes: Ints, name: str) -> None:
    """Raises if any of the `chosen` labels is blank, or if two spell the same."""
    if distinct.dtype.kind in "biumM":
        return
    first: dict[Hashable, Any] = {}
    for code, label in zip(chosen.tolist(), distinct[chosen].tolist(), strict=True):
        if is_blank(label):
            require_rows(codes != code, name, "not be missing or blank", distinct.to_numpy()[codes])
        if (other := first.setdefault(meaning(label), label)) is not label:
            raise ValueError(
                f"{name} has both {other!r} and {label!r}, the latter in row {np.argmax(codes == code)} "
                f"(counting from 0); use one spelling, {_AS_IT_IS}"
            )


def _match_spellings(labels: list[Any], known: list[Any], positions: Ints, name: str, as_is: bool) -> None:
    """Fills in the positions of labels that are known under another type."""
    candidates = defaultdict(list)
    for position, label in enumerate(known):
        candidates[meaning(label)].append(position)
    kinds = {_kind_of_time(key) for key in candidates}
    text_at = {
        at: label for at, label in zip(positions.tolist(), labels, strict=True) if isinstance(label, str)
    }
    for k in np.flatnonzero(positions < 0).tolist():
        label, is_text = labels[k], isinstance(labels[k], str)
        found = candidates.get(meaning(label), [])
        if respelt := [at for at in found if is_text and isinstance(known[at], str)]:
            if as_is:
                continue
            raise ValueError(
                f"{name} has {label!r} where {known[respelt[0]]!r} is known; use one spelling, {_AS_IT_IS}"
            )
        if len(found) > 1:
            raise ValueError(
                f"{name} has {label!r}, which could be {known[found[0]]!r} or {known[found[1]]!r}; give it "
                f"as text"
            )
        if found and is_text and text_at.setdefault(found[0], label) != label:
            raise ValueError(
                f"{name} has both {text_at[found[0]]!r} and {label!r} for {known[found[0]]!r}; use one "
                f"spelling"
            )
        # A time in another form could be any of the known ones. A plain word is a new label.
        is_word = is_text and not any(map(str.isdigit, label))
        if found:
            positions[k] = found[0]
        elif known and not is_word and _kind_of_time(meaning(label)) not in kinds:
            raise ValueError(
                f"{name} has {label!r}, but its known labels are such as {known[0]!r}; give times in one form"
            )


def _kind_of_time(key: Hashable) -> str | None:
    if not isinstance(key, datetime.datetime):
        return None
    return "naive" if key.tzinfo is None else "zoned"
