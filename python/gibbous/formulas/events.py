"""Which of a response's two labels is the event. The alphabet never decides."""

from __future__ import annotations

import re
from typing import Any

import pandas as pd

from gibbous.checks import one_of
from gibbous.labels import factorize, match, shown
from gibbous.series import ORDER_OF_APPEARANCE, holds_numbers, is_categorical
from gibbous.spellings import folded, odd_among_numbers

_YES_TO_NO = {
    **{"y": "n", "yes": "no", "t": "f", "true": "false", "1": "0", "success": "failure", "case": "control"},
    **{"present": "absent", "presence": "absence", "positive": "negative", "pos": "neg", "+": "-"},
}
_DENIAL = re.compile(r"(?:not|non|no|un|never|did not)[ _-]?(.+)")


def holds_labels(values: pd.Series[Any]) -> bool:
    """False for numbers, be they held as text, and even with an odd value among them."""
    if holds_numbers(values):
        return False
    labels = factorize(values, "the response", sort=False, as_is=True, missing=True)[1]
    odd = odd_among_numbers(labels.tolist(), [1] * len(labels), codes=False)
    numerals = pd.to_numeric(pd.Series(labels.astype(object)), errors="coerce").notna()
    return not (numerals.all() or (odd is not None and len(labels) > 2))


def failure_and_success(values: pd.Series[Any], text: str, success: Any) -> tuple[Any, Any]:
    """By `success`, else by words that leave no doubt, else by a categorical's order. The failure is None if
    no row has it and nothing names it."""
    seen = factorize(values, f"the response {text}", missing=True, sort=is_categorical(values))[1]
    if len(seen) > 2:
        raise ValueError(f"the response {text} must hold counts or two labels, not {shown(seen.tolist())}")
    declared = values.cat.categories if is_categorical(values) else seen
    labels = (declared if len(declared) == 2 else seen).tolist()
    success = _by_words(labels) if success is None else _given(success, labels, declared)
    if success is None and len(labels) == 2 and _has_chosen_order(values):
        success = labels[1]
    if success is None and len(labels) == 2:
        raise ValueError(
            f"the response {text} has the labels {labels[0]!r} and {labels[1]!r}; say which is the event, "
            f"with success={labels[0]!r} or success={labels[1]!r}"
        )
    if success is None:
        raise ValueError(f"the response {text} has only the labels {labels}; code it as 0 and 1")
    return next((label for label in labels if label != success), None), success


def _given(success: Any, labels: list[Any], declared: pd.Index[Any]) -> Any:
    if not pd.api.types.is_scalar(success):
        raise TypeError(f"success must be one label, not {success!r}")
    (code,), _ = match([success], declared, "success")
    found = declared.tolist()[code] if code < len(declared) else None
    if found in labels or (len(labels) < 2 and found is not None):
        return found
    only_failures = len(labels) == 1 and _by_words(labels) not in (None, labels[0])
    return success if only_failures else one_of(success, "success level", labels)


def _by_words(labels: list[Any]) -> Any:
    """The "yes" of "yes" and "no", or the "Detected" of "Detected" and "Not detected"; else None."""
    words = {folded(str(label)): label for label in labels}
    for word, label in words.items():
        others = [other for other in words if other != word]
        denied = [found[1] for other in others if (found := _DENIAL.fullmatch(other))]
        if denied == [word] or (word in _YES_TO_NO and set(others) <= set(_YES_TO_NO.values())):
            return label
    # A lone "F" could as well be "female", but is the failure either way.
    return next((yes for yes, no in _YES_TO_NO.items() if list(words) == [no]), None)


def _has_chosen_order(values: pd.Series[Any]) -> bool:
    """`astype("category")` sorts the labels, so a sorted order says nothing unless marked as ordered."""
    if not is_categorical(values):
        return False
    by_chance = values.cat.categories.is_monotonic_increasing or ORDER_OF_APPEARANCE in values.attrs
    return bool(values.cat.ordered) or not by_chance
