"""What a model is checked against: the covariates, places and times of its rows.

Each is what the user names, or else what the model's own terms hold.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbous import terms
from gibbous.analysis.columns import columns_read, positions_on_axis
from gibbous.checks import Floats, Ints
from gibbous.formulas.design import Design
from gibbous.graphs import Graph, as_graph
from gibbous.labels import factorize
from gibbous.mixed.model import Model
from gibbous.mixed.predicting_fit import Predictive
from gibbous.mixed.rows import offset_names
from gibbous.series import require_complete
from gibbous.tables import Table, as_names
from gibbous.terms.areal import ArealTerm
from gibbous.terms.base import Term
from gibbous.terms.coordinates import in_degrees, points_of
from gibbous.terms.fixed import as_design
from gibbous.terms.temporal import TemporalTerm

_MOST_LEVELS = 30  # of a factor that is checked unasked
_NEAREST = 8


class Links(NamedTuple):
    """Rows fall into cells, and some pairs of cells are neighbours, with a weight."""

    cell_of_row: Ints
    first: Ints
    second: Ints
    weights: Floats


@dataclass(frozen=True)
class Places:
    """The areas of a graph, or points."""

    codes: Ints  #: of each row
    graph: Graph | None = None
    points: Floats | None = None

    def links(self, rows: Ints, layers: Ints) -> Links:
        """Among these rows' places, within each of their layers. A point has its nearest as neighbours."""
        cell_of_row, layer, place = _cells(layers, self.codes[rows])
        if self.graph is not None:
            from scipy.sparse import coo_array

            around = coo_array(self.graph.to_sparse()[place])
            size, keys = self.graph.n_nodes, layer * self.graph.n_nodes + place
            second = pd.Index(keys).get_indexer(pd.Index(layer[around.row] * size + around.col))
            return Links(cell_of_row, around.row[second >= 0], second[second >= 0], around.data[second >= 0])
        from scipy.spatial import KDTree

        assert self.points is not None
        points = self.points[place] - self.points.min(axis=0)
        reach = 2 * float(np.linalg.norm(points.max(axis=0))) + 1e-300
        apart = np.column_stack([points / reach, layer])
        found = KDTree(apart).query(apart, range(2, _NEAREST + 2), distance_upper_bound=0.9)[1]
        first, rank = np.nonzero(found < len(apart))
        return Links(cell_of_row, first, found[first, rank], np.ones(len(first)))


def links_in_time(times: Ints, series: Ints) -> Links:
    """Between each time of a series and its next."""
    cell_of_row, own, _ = _cells(series, times)
    first = np.flatnonzero(np.diff(own) == 0)
    return Links(cell_of_row, first, first + 1, np.ones(len(first)))


def _cells(outer: Ints, inner: Ints) -> tuple[Ints, Ints, Ints]:
    """Each row's cell, and the two codes of each cell, in their order."""
    size = int(inner.max()) + 1
    keys, cell_of_row = np.unique(outer.astype(np.int64) * size + inner, return_inverse=True)
    return cell_of_row, keys // size, keys % size


@dataclass(frozen=True)
class Layout:
    covariates: dict[str, pd.Series[Any]]
    places: Places | None
    times: Ints | None  #: each row's rank
    series: Ints | None  #: which rows follow one another in time

    @classmethod
    def read(
        cls,
        fit: Predictive,
        covariates: Any,
        graph: Any,
        area: Any,
        coords: Any,
        lonlat: bool | None,
        time: Any,
        series: Any,
    ) -> Layout:
        table, fields = fit._table(None), list(_plain_fields(fit._draws.model.terms))
        if covariates is None:
            columns = _own_covariates(fit)
        else:
            names = list(covariates) if isinstance(covariates, dict) else as_names(covariates, "covariates")
            given = covariates if isinstance(covariates, dict) else dict(zip(names, names, strict=True))
            columns = {
                name: require_complete(table.column_of(given[name], str(name)), str(name)) for name in names
            }
        places = _given_places(table, graph, area, coords, lonlat) or _own_places(fields)
        times = _own_times(fields, columns) if time is None else _ranks(table.column_of(time, "time"))
        if series is None:
            return cls(columns, places, times, None if places is None else places.codes)
        if times is None:
            raise ValueError("series= says which rows follow one another in time, so it needs time= too")
        return cls(columns, places, times, factorize(table.column_of(series, "series"), "series")[0])


def _plain_fields(given: list[Term]) -> Iterator[Term]:
    for term in given:
        yield from _plain_fields(term.components) if term.components else [term]


def _own_covariates(fit: Predictive) -> dict[str, pd.Series[Any]]:
    model, design = fit._draws.model, fit._design
    if design is None:
        fixed = model.predictors[0].fixed
        if fixed is None or fixed.n_effects > _MOST_LEVELS:
            return {}
        return {name: pd.Series(column) for name, column in zip(fixed.names, fixed.X.T, strict=True)}
    shaped = [term for term in model.terms if term.is_fixed or term.is_smooth]
    columns = {
        name: design.source.columns[name] for name in columns_read(design, shaped, offset_names(model))
    }
    return {
        name: own
        for name, own in columns.items()
        if positions_on_axis(own) is not None or own.nunique() <= _MOST_LEVELS
    }


def _given_places(table: Table, graph: Any, area: Any, coords: Any, lonlat: bool | None) -> Places | None:
    if (graph is None) != (area is None):
        raise ValueError("graph= and area= go together: area is the column that names each row's node")
    if graph is not None and coords is not None:
        raise ValueError("give either graph= and area=, or coords=")
    if graph is not None:
        graph = as_graph(graph)
        return Places(graph.locate(table.column_of(area, "area"), "area"), graph=graph)
    if coords is None:
        return None
    points, codes = np.unique(coordinates(table, coords, lonlat, "coords"), axis=0, return_inverse=True)
    return Places(codes.ravel(), points=points)


def coordinates(table: Table, given: Any, lonlat: bool | None, name: str) -> Floats:
    """Each row's point, from the names of columns or from a matrix. `lonlat` is as for a GP."""
    if isinstance(given, str) or (
        isinstance(given, list | tuple) and all(isinstance(own, str) for own in given)
    ):
        given = table.frame(as_names(given, name))
    matrix, axes = as_design(table.aligned(given, name), name)
    if len(matrix) != len(table) or not 1 <= matrix.shape[1] <= 3:
        raise ValueError(
            f"{name} must have one to three columns and {len(table):,} rows, but its shape is {matrix.shape}"
        )
    return points_of(matrix, in_degrees(lonlat, matrix, axes or [], name))


def _own_places(fields: list[Term]) -> Places | None:
    for field in fields:
        if isinstance(field, ArealTerm):
            return Places(field.codes, graph=field.graph)
        if isinstance(field, terms.GP):
            return Places(field.codes, points=field.sites)
    return None


def has_spatial_term(model: Model) -> bool:
    return _own_places(list(_plain_fields(model.terms))) is not None


def _own_times(fields: list[Term], covariates: dict[str, pd.Series[Any]]) -> Ints | None:
    """The finest of the model's grids, or else a covariate that holds dates."""
    grids = [field.grid for field in fields if isinstance(field, TemporalTerm)]
    if grids:
        return max(grids, key=lambda grid: grid.size).positions
    return next((_ranks(own) for own in covariates.values() if own.dtype.kind == "M"), None)


def _ranks(times: pd.Series[Any]) -> Ints:
    if positions_on_axis(times) is None and not (
        isinstance(times.dtype, pd.CategoricalDtype) and times.cat.ordered
    ):
        raise TypeError(
            f"time must hold numbers, dates or ordered categories, not values such as {times.iloc[0]!r}; "
            "pd.to_datetime reads dates from text"
        )
    return np.asarray(pd.factorize(require_complete(times, "time"), sort=True)[0], np.int64)


def time_axis(model: Model, design: Design | None, term: Term) -> tuple[str, pd.Index[Any] | None]:
    """What to call the axis along which a term's last labels run, and where on it the observed rows lie."""
    fields = list(_plain_fields([term]))
    place = max(range(len(fields)), key=lambda k: (fields[k].role == "time", k))
    field, observed = fields[place], model.observations.observed
    if isinstance(field, terms.GP | ArealTerm):
        raise ValueError(f"{term.name} has no single axis to lie on; use plot_forest or plot_map")
    name = "time"
    if design is not None:  # which has a reader for each field in turn
        row = design.source.fitted_row(0)
        design.readers[term.name][place].read(design.source, row)
        name = str(next(iter(row.columns_read), name))
    if isinstance(field, terms.Smooth):
        return name, field.in_users_units(field.x[observed])
    if not isinstance(field, TemporalTerm):
        return name, None
    rug = field.labels[np.unique(field.loading().columns[0][0][observed])]
    return f"season of {name}" if isinstance(field, terms.Seasonal) else name, rug
