"""Pólya-Gamma random variates."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gibbous import _core
from gibbous.checks import Floats, as_floats, as_integer, require_rows
from gibbous.sampling.control import resolve_seed


def random_polyagamma(
    b: ArrayLike,
    z: ArrayLike,
    size: int | Sequence[int] | None = None,
    *,
    seed: int | np.random.Generator | None = None,
) -> Any:
    """Draws from PG(b, z), for any finite b >= 0 and z.

    `b` and `z` broadcast against each other and to `size`, as in NumPy's generators: the result is an array,
    or a float if both are scalars and there is no `size`. Draws are exact for b < 10, and within Kolmogorov
    distance 1e-9 of exact from there up. Without a `seed`, one is taken from NumPy's global generator.
    """
    shapes, tilts = _argument(b, "b"), _argument(z, "z")
    require_rows(shapes >= 0, "b", "not be negative", shapes)
    shape = _result_shape(np.shape(b), np.shape(z), size)
    spread = [x if x.size == 1 else np.broadcast_to(x, shape) for x in (shapes, tilts)]
    draws = _core.polya_gamma(spread[0], spread[1], math.prod(shape), resolve_seed(seed))
    return float(draws[0]) if size is None and not shape else draws.reshape(shape)


def _argument(values: Any, name: str) -> Floats:
    values = np.atleast_1d(values)
    return as_floats(values, name, ndim=values.ndim)


def _result_shape(b: tuple[int, ...], z: tuple[int, ...], size: Any) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(b, z)
    except ValueError:
        raise ValueError(f"b and z must broadcast together, but their shapes are {b} and {z}") from None
    if size is None:
        return shape
    wanted = tuple(as_integer(n, "size", 0, 2**48) for n in (size if np.ndim(size) else [size]))
    if math.prod(wanted) > 2**48:
        raise ValueError(f"size {wanted} asks for more than 2**48 draws")
    pairs = zip(reversed(shape), reversed(wanted), strict=False)
    if len(shape) > len(wanted) or any(have not in (1, want) for have, want in pairs):
        raise ValueError(f"b and z, of shapes {b} and {z}, do not broadcast to size {wanted}")
    return wanted
