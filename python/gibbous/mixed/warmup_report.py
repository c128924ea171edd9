"""What each chain's warm-up chose, as a table."""

from __future__ import annotations

from typing import TypeAlias

import pandas as pd

#: One block of terms that are drawn jointly, with a value for each of `_COLUMNS`.
WarmupBlock: TypeAlias = tuple[list[str], bool, bool, float, float, float, float, int]

_COLUMNS = [
    *("terms", "incomplete_factor", "rescales", "polya_gamma_share", "step_size"),
    *("trajectory_acceptance", "hyperparameter_acceptance", "sweeps"),
]


def warmup_table(warmups: list[list[WarmupBlock]]) -> pd.DataFrame:
    """`warmups` has each chain's blocks."""
    rows = [
        (chain, number, ", ".join(dict.fromkeys(terms)), *rest)
        for chain, blocks in enumerate(warmups, 1)
        for number, (terms, *rest) in enumerate(blocks, 1)
    ]
    return pd.DataFrame(rows, columns=["chain", "block", *_COLUMNS]).set_index(["chain", "block"])
