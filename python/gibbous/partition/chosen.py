"""The one partition that a summary or plot describes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbous.checks import Ints
from gibbous.labels import factorize
from gibbous.tables import Table, index_of


def by_item(values: Any, items: pd.Index[Any], name: str) -> Any:
    """In the items' order. A pandas object is joined by its index, unless that only counts rows."""
    index, rows = index_of(values), pd.RangeIndex(len(items))
    if index is None or (index.equals(rows) and not items.isin(rows).all()):
        return values
    return Table(pd.DataFrame({"item": rows}, index=items), "the fit").aligned(values, name)


@dataclass(frozen=True)
class Chosen:
    """Each item's cluster, as a position in `names`."""

    codes: Ints
    names: pd.Index[Any]

    @classmethod
    def numbered(cls, codes: Ints) -> Chosen:
        return cls(codes, pd.RangeIndex(codes.max() + 1, name="cluster"))

    @classmethod
    def read(cls, partition: Any, items: pd.Index[Any]) -> Chosen:
        """From a label for each item. A Series is joined by its index."""
        if isinstance(partition, str):
            raise TypeError(f"partition must hold a label for each item, such as frame[{partition!r}]")
        codes, names = factorize(by_item(partition, items, "partition"), "partition")
        if len(codes) != len(items):
            raise ValueError(f"partition has {len(codes):,} labels, but the fit has {len(items):,} items")
        return cls(codes, names.rename("cluster"))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    def renamed(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of memberships, with names in its `cluster` and its `p_0`, `p_1`, ...; -1 stays."""
        if self.names.dtype.kind == "i" and self.names.equals(pd.RangeIndex(len(self.names))):
            return table
        named = pd.Series([*self.names, -1]).to_numpy()[table["cluster"]]
        return table.assign(cluster=named).rename(
            columns={f"p_{k}": f"p_{name}" for k, name in enumerate(self.names)}
        )
