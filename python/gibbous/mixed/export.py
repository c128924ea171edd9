"""Hands a fit to ArviZ."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbous.checks import Floats, Ints
from gibbous.mixed.draws import Draws
from gibbous.sampling.chains import by_chain, lengths_among

Groups = dict[str, dict[str, Any]]


def groups(draws: Draws, per_row: dict[str, Floats]) -> tuple[Groups, dict[str, Any], dict[str, list[str]]]:
    """ArviZ's groups, coordinates and dimensions. `per_row` holds groups that are draws by rows, or by units.

    Effects that were not stored for every draw are left out, unless `per_row` needs their draws anyway.
    """
    model = draws.model
    terms = [term for term in model.terms if per_row or draws.has_all(term)]
    rows = draws.rows_with(terms)
    lengths = lengths_among(draws.lengths, rows)
    seen, likelihood = model.observations, model.likelihood
    observed = np.flatnonzero(seen.observed)
    posterior: dict[str, Any] = {}
    coords: dict[str, Any] = {"row": observed}
    dims = {"y": ["row"]}

    def add(name: str, values: Floats) -> str:
        key = name.replace("/", " over ")  # a DataTree reads a slash as a path
        while key in (*posterior, *coords, "y", "y_upper", "y_by_unit", "chain", "draw"):
            key += "_"
        posterior[key] = by_chain(values, lengths)
        return key

    values, names = draws.headline()
    for name, column in zip(names, values[rows].T, strict=True):
        add(name, column)
    for term in terms:
        if not term.is_fixed:
            key = add(term.name, term.effects(draws.of(term, rows)))
            dims[key], coords[f"{key}.level"] = [f"{key}.level"], _coordinate(term.labels)
    reported = _whole if likelihood.is_discrete else np.asarray
    data = {"y": reported(likelihood.as_reported(seen.y[observed]))}
    if seen.upper is not None:
        data["y_upper"], dims["y_upper"] = seen.upper[observed], ["row"]
    result: Groups = {"posterior": posterior, "observed_data": data}
    for group, matrix in per_row.items():
        if group == "posterior_predictive":
            result[group] = {"y": reported(by_chain(matrix[:, observed], lengths))}
        elif seen.units is None:
            result[group] = {"y": by_chain(matrix[:, observed], lengths)}
        else:
            visited = np.flatnonzero(seen.case_totals(seen.observed))
            result[group] = {"y_by_unit": by_chain(matrix[:, visited], lengths)}
            dims["y_by_unit"], coords["y.unit"] = ["y.unit"], visited
    return result, coords, dims


def _whole(values: Floats) -> Floats | Ints:
    """Counts as integers, by which ArviZ knows to plot them as discrete."""
    are_counts = ((np.abs(values) < 2**63) & (values == np.trunc(values))).all()
    return values.astype(np.int64) if are_counts else values


def _coordinate(labels: pd.Index[Any]) -> NDArray[Any]:
    """Labels that netCDF can hold: numbers and times without a zone as they are, and all others as text."""
    if labels.nlevels > 1:
        return np.array([",".join(map(str, parts)) for parts in labels], object)
    plain = labels.to_numpy()
    return plain if plain.dtype.kind in "biufmM" else np.array(list(map(str, labels)), object)


def to_arviz(groups: Groups, coords: dict[str, Any], dims: dict[str, list[str]]) -> Any:
    try:
        import arviz
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install 'gibbous[arviz]'") from error
    from_dict: Any = arviz.from_dict
    if arviz.__version__.startswith("0."):
        return from_dict(**groups, coords=coords, dims=dims)
    return from_dict(groups, coords=coords, dims=dims)
