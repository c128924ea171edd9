"""BYM2's two parts, from draws of their sum.

The data see only the sum, so given it and the hyperparameters, the parts follow their prior. Drawing them
from that is exact, and a fit need not store them.
"""

from __future__ import annotations

import numpy as np

from gibbous import _core
from gibbous.checks import Floats, one_of
from gibbous.terms.base import Term
from gibbous.terms.field import FieldTerm, subseed

PARTS = ("structured", "unstructured")
_ENTRIES_AT_ONCE = 2**22


def part_of(term: Term, draws: Floats, part: str, seed: int) -> Floats:
    """Draws by labels. With one seed, the two parts add up to the term's effects."""
    one_of(part, "part", PARTS)
    if not isinstance(term, FieldTerm) or not term.has_parts:
        raise ValueError(f"{term.name} has no parts; only a bym2 term has, alone or with by=")
    structured = term.stored_part(draws)
    if structured is None:
        structured = _draw_first_layer(term, draws, seed)
    return structured if part == PARTS[0] else term.values(draws) - structured


def _draw_first_layer(term: FieldTerm, draws: Floats, seed: int) -> Floats:
    """The second layer's precision is a diagonal D. Given the sum b, the first has its own precision plus D,
    and the linear term D b."""
    built, size = term.build(), term.n_levels
    structure = _core.term_structure(built)
    pattern = np.column_stack(structure["pattern"])
    diagonal = np.flatnonzero(pattern[:, 0] >= size)
    diagonal = diagonal[np.argsort(pattern[diagonal, 0])]
    gaussian = _core.SparseGaussian(
        [False] * size, pattern % size, structure["constraints"], structure["anchors"]
    )
    result, step = np.empty((len(draws), size)), max(1, _ENTRIES_AT_ONCE // len(pattern))
    for first in range(0, len(draws), step):
        own = draws[first : first + step]
        entries = _core.term_precisions(built, np.ascontiguousarray(own[:, : len(term.priors)]))
        linear = np.ascontiguousarray(entries[:, diagonal] * term.values(own))
        result[first : first + step] = gaussian.solve(entries, linear, subseed(seed, first))
    return result
