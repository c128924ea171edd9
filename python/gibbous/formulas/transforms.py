"""The functions that any expression can call without an import."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sized
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import as_floats
from gibbous.formulas.values import Factor, unwrapped
from gibbous.series import as_series

MOST_COLUMNS = 2000
#: Of columns that are zero outside one level or cell.
MOST_DUMMIES = 100_000
_HIGHEST_DEGREE = 100


def as_factor(
    data: Any, contrasts: Any = None, *, levels: Any = None, spans_intercept: bool = True
) -> Factor:
    """C() in a formula."""
    if isinstance(contrasts, type):
        contrasts = contrasts()
    if contrasts is not None and not hasattr(contrasts, "get_coding_matrix"):
        if isinstance(contrasts, str | Real):
            raise TypeError(f"to choose the baseline, write C(column, Treatment({contrasts!r}))")
        contrasts = from_formulaic("contr").custom(contrasts)
    if isinstance(levels, Sized):
        _require_at_most(len(levels), MOST_DUMMIES, "the number of levels")
    labels = data.labels if isinstance(data, Factor) else as_series(unwrapped(data), "the argument of C()")
    return Factor(labels, contrasts, None if levels is None else list(levels), spans_intercept)


def _hashed(data: Any, levels: int, contrasts: Any = None, *, spans_intercept: bool = False) -> Factor:
    _require_at_most(levels, MOST_DUMMIES, "the number of levels")
    buckets = from_formulaic("hashed")(data, levels)
    return as_factor(buckets, contrasts, levels=range(levels), spans_intercept=spans_intercept)


_UFUNCS = {name: value for name, value in vars(np).items() if isinstance(value, np.ufunc)}

BUILT_IN: dict[str, Any] = {
    **{
        name: _UFUNCS[name] for name in ("log", "log2", "log10", "log1p", "exp", "exp2", "sqrt", "sin", "cos")
    },
    **{function.__name__: function for function in (abs, round, bool, int, float, str, list, range)},
    "exp10": lambda x: np.power(10.0, x),
    "I": lambda x: x,
    "C": as_factor,
    "hashed": _hashed,
    "np": np,
}
#: What formulaic adds. It is imported only for a formula that names one of these.
FORMULAIC = frozenset(
    "bs cc center contr cr cs poly scale standardize Treatment Sum Helmert Diff Poly".split()  # noqa: SIM905
)
#: The NumPy names that a saved formula may refer to under a name of the user's.
NUMPY_VALUES: dict[str, Any] = {"np": np, **_UFUNCS, "where": np.where, "clip": np.clip}


def from_formulaic(name: str) -> Any:
    from formulaic.transforms import TRANSFORMS

    return TRANSFORMS[name]


def call_with_state(transform: Callable[..., Any], state: dict[str, Any], *args: Any, **options: Any) -> Any:
    """Calls a transform such as `bs`, which fills an empty `state` from its data and otherwise follows it."""
    given = inspect.signature(transform).bind(*args, **options).arguments
    _require_at_most(given.get("df"), MOST_COLUMNS, "df")
    _require_at_most(given.get("degree"), _HIGHEST_DEGREE, "the degree")
    if isinstance(given.get("knots"), Sized):
        _require_at_most(len(given["knots"]), MOST_COLUMNS, "the number of knots")
    if args and transform.__module__.startswith(("formulaic", "functools")) and np.ndim(args[0]) == 1:
        args = (as_floats(args[0], "its argument", finite=False), *args[1:])
        if not state and 0 < (missing := np.isnan(args[0])).sum() < len(missing):
            transform(args[0][~missing], *args[1:], _state=state, **options)
    result = transform(*args, _state=state, **options)
    return pd.Series(result) if type(result) is np.ndarray and result.ndim == 1 else result


def require_enough_values(transform: Callable[..., Any], *args: Any, **options: Any) -> None:
    """Past one less than the number of distinct values, an orthogonal polynomial is rounding noise."""
    given = inspect.signature(transform).bind(*args, **options).arguments
    if transform.__name__ == "poly" and args and not given.get("raw"):
        _require_at_most(given.get("degree"), len(np.unique(args[0])) - 1, "for these values, the degree")


def _require_at_most(size: Any, most: int, what: str) -> None:
    if isinstance(size, Real) and float(size) > most:
        raise ValueError(f"{what} must be at most {most:,}, not {size:,}")
