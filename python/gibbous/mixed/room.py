"""Refuses arrays of draws that would not fit in memory."""

import numpy as np

from gibbous import _core
from gibbous.checks import Floats


def allocate(n_draws: int, n_columns: int) -> Floats:
    """Zeros, or a quick error if they would not fit in memory."""
    require_room(n_draws, n_columns)
    return np.zeros((n_draws, n_columns), order="F")


def require_room(n_draws: int, n_columns: int) -> None:
    single = _core.Control()
    single.n_iter, single.warmup, single.n_chains = n_draws, 0, 1
    try:
        _core.check_draws_fit(single, 8 * n_columns)
    except ValueError:
        raise ValueError(
            f"{n_draws:,} draws of {n_columns:,} values would take {8e-9 * n_draws * n_columns:.1f} GB, "
            "more than half of the usable memory; ask for fewer with n_draws=, or for fewer rows"
        ) from None
