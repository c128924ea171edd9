"""For each row, the directions in which the latent values can move its predictor and no other row's.

A direction is e - G C e. The sparse part e moves values that only this row reaches, and carries along the
values nearby that no row reaches. That breaks a constraint such as a sum to zero, which G mends: it lowers
the whole field, and raises the intercept to match. Any directions give the right answer. Better ones leave
less to importance sampling.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from gibbous.checks import Floats, Ints
from gibbous.mixed.own_effects.latent import JointLatent, Latent

_MOST_DIRECTIONS = 16  # of a row
_MOST_SHARING, _MOST_SHARED = 8, 32  # the rows of a group, and the values that they have to themselves
_MOST_PULLING = 16  # rows' own values that border one stretch of values without rows


def _ranks_within(groups: Ints) -> Ints:
    """Numbers the members of each group from 0."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def sparse_parts(latent: Latent) -> tuple[Ints, list[Any]]:
    """The rows that have directions, and matrices whose columns are each such row's first e, second e, and
    so on. A row with fewer has zeros."""
    design, precision = latent.design.tocsc(), latent.matrix(latent.typical)
    reach = np.diff(design.indptr)
    values = np.flatnonzero(reach == 1)
    rows = design.indices[design.indptr[values]]
    shared_rows, shared_values, shared_weights = _within_groups(design, reach, precision.diagonal())
    needed = ~np.isin(shared_rows, rows)

    slots = np.hstack([_ranks_within(rows), np.zeros(needed.sum(), np.int64)])
    weights = np.hstack([np.ones(len(values)), shared_weights[needed]])
    values = np.hstack([values, shared_values[needed]])
    owners, columns = np.unique(np.hstack([rows, shared_rows[needed]]), return_inverse=True)
    if len(owners) == 0:
        return owners, []
    carry = _carrying(precision, np.flatnonzero(reach == 0), np.unique(values))
    shape = latent.size, len(owners)
    chosen = [slots == slot for slot in range(min(slots.max() + 1, _MOST_DIRECTIONS))]
    return owners, [carry @ sparse.csr_array((weights[k], (values[k], columns[k])), shape) for k in chosen]


def _within_groups(design: Any, reach: Ints, precisions: Floats) -> tuple[Ints, Ints, Floats]:
    """(row, value, weight) of the directions in groups with as many values as rows, such as an intercept and
    a slope for two visits: the columns of the pseudo-inverse of the group's design."""
    local = np.flatnonzero((reach > 0) & (reach <= _MOST_SHARING) & (precisions > 0))
    scales = precisions[local] ** -0.5
    links = design[:, local].tocoo()
    n_groups, group = connected_components(
        sparse.block_array([[None, links], [links.T, None]]), directed=False
    )
    of_row, of_value = np.split(group, [design.shape[0]])
    n_rows, n_values = np.bincount(of_row, minlength=n_groups), np.bincount(of_value, minlength=n_groups)
    fits = (n_rows > 1) & (n_rows <= np.minimum(n_values, _MOST_SHARING)) & (n_values <= _MOST_SHARED)
    if not fits.any():
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)

    row, value, weight = (part[fits[of_row[links.row]]] for part in (links.row, links.col, links.data))
    block, down, across = (
        np.cumsum(fits)[of_row[row]] - 1,
        _ranks_within(of_row)[row],
        _ranks_within(of_value)[value],
    )
    blocks = np.zeros((fits.sum(), n_rows[fits].max(), n_values[fits].max()))
    row_at, value_at = np.zeros(blocks.shape[:2], np.int64), np.zeros(blocks.shape[::2], np.int64)
    blocks[block, down, across] = weight * scales[value]
    row_at[block, down], value_at[block, across] = row, value
    inverses = np.linalg.pinv(blocks, 1e-6)
    alone = np.abs(blocks @ inverses - np.eye(blocks.shape[1])).max(axis=1) < 1e-10
    block, across, down = np.nonzero(alone[:, None, :] & np.expand_dims(blocks.any(axis=1), 2))
    value = value_at[block, across]
    return row_at[block, down], local[value], inverses[block, across, down] * scales[value]


def _carrying(precision: Any, free: Ints, moved: Ints) -> Any:
    """The identity, except that each `moved` value takes the `free` ones along to their conditional mean: so
    a time is known only as well as the nearest times with data tell, not the empty ones beside it."""
    identity = sparse.eye_array(precision.shape[0], format="csr")
    among, pulls = precision[free][:, free], precision[free][:, moved].tocoo()
    if pulls.nnz == 0:
        return identity
    n_stretches, stretch = connected_components(among, directed=False)
    pairs, pair = np.unique(np.column_stack([stretch[pulls.row], pulls.col]), axis=0, return_inverse=True)
    # Stretches are independent, so one solve serves the k-th value that borders each of them.
    counts, turn = np.bincount(pairs[:, 0], minlength=n_stretches), _ranks_within(pairs[:, 0])
    kept = np.flatnonzero(((counts > 0) & (counts <= _MOST_PULLING))[stretch])
    if len(kept) == 0:
        return identity
    width = counts[stretch[kept]].max()
    right = sparse.csr_array((-pulls.data, (pulls.row, turn[pair.ravel()])), (len(free), counts.max()))
    among = among[kept][:, kept]
    carried = splu((among + sparse.diags_array(1e-12 * among.diagonal())).tocsc()).solve(
        right[kept][:, :width].toarray()
    )
    value, column = np.nonzero(carried)
    source = moved[pairs[(np.cumsum(counts) - counts)[stretch[kept[value]]] + column, 1]]
    return identity + sparse.csr_array((carried[value, column], (free[kept[value]], source)), identity.shape)


def mending(latent: JointLatent, constraints: Ints) -> Floats:
    """G: for each of these constraints, a column g that changes it by one and the others not at all. Of those
    it changes the rows' predictors least, and then costs the least under the prior."""
    sums = latent.constraints
    unit = np.zeros((sums.shape[0], len(constraints)))
    unit[constraints, np.arange(len(constraints))] = 1
    columns = np.asarray(sums.T @ splu((sums @ sums.T).tocsc()).solve(unit))
    # An unconstrained term with a dense precision, such as a Gaussian process, would cost more than it helps.
    helping = [term for term in latent.terms if term.constraints.nnz or len(term.pattern) <= 10 * term.size]
    joint, values = JointLatent(helping), latent.values_of(helping)
    slopes = -(joint.matrix(joint.typical) @ columns[values]).T
    change = joint.solve_pinned(joint.typical[None], -(joint.design @ columns[values]).T, slopes, None)
    columns[values] += np.nan_to_num(change.T)  # if the factor fails, the first columns are valid too
    return columns
