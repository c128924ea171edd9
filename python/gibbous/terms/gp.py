"""Gaussian processes, which make nearby locations alike; fields/gp/nngp.hpp has the method and its papers."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints, as_floats, as_integer, one_of
from gibbous.priors import Prior, prior_uniform
from gibbous.saving.records import record
from gibbous.terms.base import Priors, choose_priors
from gibbous.terms.coordinates import in_degrees, points_of, warn_of_other_units
from gibbous.terms.field import FieldTerm, Loading, Spelling
from gibbous.terms.fixed import as_design
from gibbous.terms.shares import Kriged, Share

MOST_NEIGHBOURS = 200
_MATERN = {0.5: "exponential", 1.0: "matern1", 1.5: "matern32", 2.5: "matern52"}


def _kriged(kriging: _core.Kriging, points: Floats, n_sites: int) -> Share:
    def tie(rows: Ints, most: int) -> Share:
        return _kriged(kriging.with_joint_draws(points[rows], most), points, n_sites)

    return Share(lambda rows: kriging.draw(points[rows]), Kriged(points, n_sites, 1, tie))


def _number_locations(points: Floats) -> tuple[Ints, Ints]:
    """Each row's location, numbered by first appearance, and each location's first row."""
    codes = np.zeros(len(points), np.int64)
    for axis in points.T:
        codes = pd.factorize(codes * len(points) + pd.factorize(axis + 0.0)[0])[0]
    return codes, np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


@record("gp", "covariance nn lonlat axes codes coords sites")
class GP(FieldTerm):
    """A nearest-neighbour Gaussian process with covariance sigma^2 k(distance / range).

    Args:
        coords: a row for each row of data, and one to three columns. Rows at one location share a value.
        cov: "exponential" or "matern".
        nu: the Matérn smoothness: 0.5, 1, 1.5 or 2.5.
        nn: the number of neighbours.
        lonlat: whether `coords` are longitude and latitude in degrees; distances are then chordal kilometres.
            Columns that are named like degrees need it to be True or False.
        range: the bounds of a uniform prior, in the units of distance.
        default_range: without `range`, makes the range's prior from the locations and their spread.
    """

    kind, spelling = "gp", Spelling(most_numbers=3)
    role = "space"
    _largest_copy = 0

    def __init__(
        self,
        coords: Any,
        *,
        cov: str = "exponential",
        nu: float = 1.5,
        nn: int = 15,
        lonlat: bool | None = None,
        range: Any = None,
        default_range: Callable[[Floats, float], Prior] = default_priors.gp_range,
        name: str = "gp",
        priors: Priors = None,
    ) -> None:
        one_of(cov, "cov", ["exponential", "matern", "matern32", "matern52"])
        self.covariance = _MATERN[one_of(nu, "nu", _MATERN)] if cov == "matern" else cov
        self.nn = as_integer(nn, "nn", 1, 2**31 - 1)
        matrix, axes = as_design(coords, "coords")
        self.lonlat = lonlat = in_degrees(lonlat, matrix, axes or [], name)
        if matrix.shape[1] not in ((2,) if lonlat else (1, 2, 3)):
            wanted = "two columns, longitude and latitude" if lonlat else "one to three columns"
            raise ValueError(f"coords must have {wanted}, but its shape is {matrix.shape}")
        self.axes = axes or (["lon", "lat"] if lonlat else ["x", "y", "z"][: matrix.shape[1]])

        points = points_of(matrix, lonlat)
        self.codes, first_rows = _number_locations(points)
        self.coords, self.sites = matrix[first_rows], points[first_rows]
        extent = (
            float(np.sqrt(self.sites.var(axis=0, ddof=1).sum() / len(self.axes)))
            if len(first_rows) > 1
            else 0
        )
        if not extent > 1e-100:
            raise ValueError(f"{name} needs at least two distinct locations")
        as_integer(min(self.nn, len(self.sites) - 1), "nn", 1, MOST_NEIGHBOURS)
        self.nn = min(self.nn, MOST_NEIGHBOURS)

        if range is None:
            distance = default_range(self.sites, extent)
        elif isinstance(priors, Mapping) and "range" in priors:
            raise ValueError(f"{name} has both bounds and a prior for its range; give one of them")
        elif len(bounds := as_floats(range, "range")) == 2 and 0 <= bounds[0] < bounds[1]:
            distance = prior_uniform(*bounds.tolist())
        else:
            raise ValueError(f"the range of {name} must be two increasing distances, not {range!r}")
        chosen = choose_priors(name, priors, sigma=default_priors.scale(len(self.sites)), range=distance)
        super().__init__(name, len(points), chosen)

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        covariance = getattr(_core.Covariance, self.covariance)
        return _core.fields.gp(self.sites, covariance, self.nn, *priors, self._largest_copy)

    def on_levels(self, levels: Sequence[Ints]) -> list[FieldTerm]:
        copies: list[FieldTerm] = []
        for own in levels:
            copies.append(part := copy.copy(self))
            part.sites, part.coords, part._largest_copy = (
                self.sites[own],
                self.coords[own],
                max(map(len, levels)),
            )
        return copies

    @property
    def labels(self) -> pd.Index[Any]:
        """The distinct locations, in the order of their first rows."""
        return pd.MultiIndex.from_arrays(list(self.coords.T), names=self.axes)

    @property
    def n_levels(self) -> int:
        return len(self.sites)

    def level_names(self) -> list[str]:
        return [str(site + 1) for site in range(len(self.sites))]

    def notes(self) -> list[str]:
        unit = "km" if self.lonlat else "the units of the coordinates"
        return [
            f"{self.name}: {len(self.sites):,} locations, {self.nn} neighbours, {self.covariance}; range "
            f"in {unit}"
        ]

    def loading(self, *new: Any) -> Loading:
        if not new:
            return Loading.of(self.codes)
        points = points_of(as_design(new[0], "coords", self.axes)[0], self.lonlat)
        warn_of_other_units(points, self.sites, self.name)
        codes, first_rows = _number_locations(np.vstack([self.sites, points]))
        return Loading.of(codes[self.n_levels :], points[first_rows[self.n_levels :] - self.n_levels], points)

    def _kriging(self, hyper: Floats, values: Floats, seed: int) -> _core.Kriging:
        covariance = getattr(_core.Covariance, self.covariance)
        return _core.Kriging(self.sites, covariance, self.nn, np.hstack([hyper, values]), seed)

    def extend(self, hyper: Floats, values: Floats, new: Any, shocks: Floats) -> Floats:
        return self._kriging(np.hstack([np.ones_like(hyper), hyper]), values, 0).colour(new, shocks)

    def share_at(self, loading: Loading, hyper: Floats, values: Floats, seed: int) -> Share:
        if loading.points is None:
            return loading.share(values)
        return _kriged(self._kriging(hyper, values, seed), loading.points, self.n_levels)


def multiscale_gp(
    coords: Any,
    *,
    nn_local: int = 10,
    nn_regional: int = 30,
    range_local: Any = None,
    range_regional: Any = None,
    cov: str = "exponential",
    nu: float = 1.5,
    lonlat: bool | None = None,
    default_range: Callable[..., Prior] = default_priors.gp_range,
    name: str = "gp",
    priors: Prior | Mapping[str, Priors] | None = None,
) -> list[GP]:
    """Two fields, named name_local and name_regional, whose priors favour a short and a long range.

    `priors` is one prior for both scales, or {"local": ..., "regional": ...}.
    """
    fields = {
        "local": (nn_local, range_local),
        "regional": (nn_regional, range_regional),
    }
    own = priors if isinstance(priors, Mapping) else dict.fromkeys(fields, priors)
    for key in own:
        one_of(key, f"field in the priors of {name}", fields)
    return [
        GP(
            coords,
            cov=cov,
            nu=nu,
            nn=nn,
            lonlat=lonlat,
            range=bounds,
            default_range=partial(default_range, part=key),
            name=f"{name}_{key}",
            priors=own.get(key),
        )
        for key, (nn, bounds) in fields.items()
    ]
