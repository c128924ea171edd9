"""Objects that are nothing but data, and so can be saved without pickle."""

from __future__ import annotations

from functools import cached_property
from typing import Any


class Plain:
    """Attributes hold only scalars, NumPy, pandas and SciPy containers, other `Plain` objects, and lists,
    tuples or dicts of these. A class that can be saved says how with `records.record`."""

    def __getstate__(self) -> dict[str, Any]:
        """Cached properties are neither saved nor pickled."""
        cached = {key for key in vars(self) if isinstance(getattr(type(self), key, None), cached_property)}
        return {key: value for key, value in vars(self).items() if key not in cached}
