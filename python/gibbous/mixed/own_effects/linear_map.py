"""Applies a costly linear function to many long vectors that span only a few dimensions."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from gibbous.checks import Floats

_TOLERANCE = 1e-10
_SKETCH = 256


class LinearMap:
    """The function is worked out once for a basis of the `samples`, and anew for a vector outside their span.

    A field's precision is a sum of two or three fixed matrices, whatever its hyperparameters. A vector is
    known by its sketch: a few random sums of its entries. `weights` are 0 for the entries that the function
    ignores, and else undo their usual sizes.
    """

    def __init__(
        self, function: Callable[[Floats], Floats], samples: Iterable[Floats], weights: Floats
    ) -> None:
        used = np.flatnonzero(weights)
        mixed = weights[used] * np.random.default_rng(0).standard_normal(len(used))
        self._sketch = sparse.csc_array(
            (mixed, (np.arange(len(used)) % _SKETCH, used)), (_SKETCH, len(weights))
        )
        self._function, self._basis = function, np.empty((_SKETCH, 0))
        vectors = np.empty((len(weights), 0))  # those whose sketches are the basis
        for sample in samples:
            if self._coordinates(sample[:, None])[1][0]:
                for _ in range(2):  # a second pass keeps the basis orthogonal
                    sample = sample - vectors @ (self._basis.T @ (self._sketch @ sample))
                vectors = np.column_stack([vectors, sample / np.linalg.norm(self._sketch @ sample)])
                self._basis = self._sketch @ vectors
        self._images = np.column_stack([function(vector) for vector in vectors.T])

    def _coordinates(self, vectors: Floats) -> tuple[Floats, Floats]:
        """In the basis, and whether they miss more than rounding."""
        sketches = self._sketch @ vectors
        coordinates = self._basis.T @ sketches
        rest = np.linalg.norm(sketches - self._basis @ coordinates, axis=0)
        return coordinates, rest > _TOLERANCE * np.linalg.norm(sketches, axis=0)

    def __call__(self, vectors: Floats) -> Floats:
        """A column of the result for each column of `vectors`."""
        coordinates, missed = self._coordinates(vectors)
        images = self._images @ coordinates
        for k in np.flatnonzero(missed):
            images[:, k] = self._function(vectors[:, k])
        return images
