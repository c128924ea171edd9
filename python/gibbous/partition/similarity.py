"""The `similarity=` argument: which columns get a module of their own, as in the classical PPMx."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from gibbous.checks import one_of

SimilarityLike: TypeAlias = str | Mapping[Any, Mapping[str, Any]] | None


@dataclass(frozen=True)
class Similarity:
    """`named` columns are classical, with these settings. The rest are as `others` says.

    That is "classical"; "joint", for one multivariate module; or "automatic", which is joint, but lets
    principal components stand for a wide table.
    """

    named: dict[Any, Mapping[str, Any]]
    others: str

    @classmethod
    def read(cls, similarity: Any, columns: list[Any], coarsen: float | None, default: str) -> Similarity:
        """`coarsen` belongs to the classical model, so it chooses that unless "joint" is asked for."""
        if isinstance(similarity, str):
            return cls({}, one_of(similarity, "similarity", ("classical", "joint")))
        wanted = "similarity must be 'classical', 'joint' or a dict such as {'age': {'v': 0.5}}"
        if not isinstance(similarity, Mapping | None):
            raise TypeError(f"{wanted}, not {similarity!r}")
        for column, settings in (similarity or {}).items():
            one_of(column, "similarity column", columns)
            if not isinstance(settings, Mapping):
                raise TypeError(f"{wanted}, but has {settings!r} for {column!r}")
        return cls(dict(similarity or {}), default if coarsen is None else "classical")

    def is_classical(self, column: Any) -> bool:
        return self.others == "classical" or column in self.named
