"""When two labels are the same label, and when text is really numbers."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

_NUMERAL = re.compile(r"[+-]?[0-9]{1,30}(\.[0-9]{0,30})?(e\+[0-9]{1,2})?")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_DURATION = re.compile(r"[0-9]{1,4} days( [0-9]{2}:[0-9]{2}:[0-9]{2})?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_TRUTHS = {"true": 1, "false": 0}

#: A number as people write it: 1.5, .5, 1e-3, 1,5, 1,200, $12 or 45%.
_WRITTEN_NUMBER = re.compile(r"[+\u2212-]?[$€£]? ?[.,]?[0-9]+([.,' ][0-9]+)*\.?(e[+-]?[0-9]+)? ?%?")
#: What stands among numbers for one that is missing, or beyond what could be measured.
_NO_NUMBER = re.compile(
    r"\W*|[<>≤≥#].*|\.[a-z]|-?inf|n[./]?[ad]\.?|nan|null|none|nil|missing|unknown|refused|b?[dl]o?[dlq]|trace"
)
_MOST_CODES = 12


def number_in(label: Any) -> Any:
    """The exact number that a label is or spells, else None."""
    if isinstance(label, str):
        return Decimal(label) if _NUMERAL.fullmatch(label) else None
    return Decimal(str(label)) if isinstance(label, Real) and not isinstance(label, bool) else None


def folded(text: str) -> str:
    """Text less its case, stray spaces, invisible marks and choice of Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(text.casefold().split())


def meaning(label: Any) -> Hashable:
    """Equal for all spellings of one label: "A" and "a ", 2 and "02", True and 1, a date and its text."""
    if isinstance(label, Integral):
        return int(label)
    if isinstance(label, float):
        return _decimal_of(label)
    if isinstance(label, datetime.datetime | datetime.timedelta):
        return label
    text = folded(label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label))
    if (number := number_in(text)) is not None:
        return Decimal(number)
    if _ISO_DATE.match(text):
        with suppress(ValueError):
            return datetime.datetime.fromisoformat(text.upper())
    if _DURATION.fullmatch(text):
        return pd.Timedelta(text)
    return _TRUTHS.get(text, text)


def _decimal_of(number: float) -> Decimal:
    """The decimal that was meant: 0.3 for 0.1 + 0.2, and for 0.3 stored in single precision."""
    if number.is_integer():
        return Decimal(number)
    is_single = float(np.float32(number)) == number
    return Decimal(str(np.float32(number)) if is_single else f"{number:.14g}")


def is_blank(label: Any) -> bool:
    """Whether a label is what a missing value becomes in text."""
    return isinstance(label, str) and (label in ("nan", "NaN", "NaT", "<NA>") or not label.strip())


def odd_among_numbers(labels: list[Any], counts: list[int], *, codes: bool) -> list[Any] | None:
    """None if these labels, on so many rows each, read as a factor's levels. Otherwise they are numbers held
    as text, and this gives those that are no number.

    "0", "1", "2", "3+" are levels, and so are "01", "02". With `codes`, so are "1", "2", "3".
    """
    texts = [folded(str(label)) for label in labels]
    numbers = [text for text in texts if _WRITTEN_NUMBER.fullmatch(text)]
    odd = [k for k, text in enumerate(texts) if not _WRITTEN_NUMBER.fullmatch(text)]
    if 2 * len(numbers) < len(labels) and 2 * sum(counts[k] for k in odd) > sum(counts):
        return None
    if all(text.isdecimal() and len(text) < 20 for text in numbers):
        padded = len(set(map(len, numbers))) == 1 and any(t[0] == "0" and len(t) > 1 for t in numbers)
        few = len(numbers) <= _MOST_CODES
        named = any(counts[k] > 1 and not _NO_NUMBER.fullmatch(texts[k]) for k in odd)
        counted = not odd and max(map(int, numbers), default=0) <= (len(numbers) if codes else 1)
        if padded or (few and (named or counted)):
            return None
    return [labels[k] for k in odd]
