"""Gaussian processes over coordinates."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, Ints, as_floats, as_integer, one_of
from gibbous.priors import Prior, prior_uniform
from gibbous.saving.records import record
from gibbous.terms.base import Predictor, Priors, Span, Term, choose_priors, look_up
from gibbous.terms.coordinates import in_degrees, points_of, warn_of_other_units
from gibbous.terms.fixed import as_design

MOST_NEIGHBOURS = 200
_MATERN = {0.5: "exponential", 1.5: "matern32", 2.5: "matern52"}


@dataclass(frozen=True)
class Kriged:
    """A GP's predictor for new rows. Their values are independent given the sites that it knows."""

    kriging: _core.Kriging
    points: Floats
    n_sites: int  # fitted ones

    def __call__(self, rows: Span) -> Floats:
        return self.kriging.draw(self.points[rows])

    def knowing(self, rows: Ints, most: int) -> Kriged:
        """The same field, with up to `most` points that cover these rows evenly drawn jointly and kept."""
        return replace(self, kriging=self.kriging.with_joint_draws(self.points[rows], most))


@record("gp", "covariance nn lonlat axes codes coords sites")
class GP(Term):
    """A nearest-neighbour Gaussian process with covariance sigma^2 k(distance / range).

    `coords` has a row for each row of data, and one to three columns; with `lonlat`, longitude and latitude
    in degrees, and distances are chordal kilometres. Columns that are named like degrees need `lonlat` to be
    True or False. Rows at one location share a value. `cov` is "exponential", or "matern" with `nu` 0.5, 1.5
    or 2.5. `range` gives the bounds of a uniform prior, in the units of distance; without it the
    range's prior is `default_range` of the locations and their spread.
    """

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
        self.codes = np.zeros(len(points), np.int64)
        for axis in points.T:
            self.codes = pd.factorize(self.codes * len(points) + pd.factorize(axis + 0.0)[0])[0]
        first_rows = np.unique(self.codes, return_index=True)[1]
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

    def build(self) -> _core.Term:
        sigma, distance = self._built_priors()
        covariance = getattr(_core.Covariance, self.covariance)
        return _core.NearestNeighbourGP(
            self.name, self.codes, self.sites, covariance, self.nn, sigma, distance
        )

    @property
    def labels(self) -> pd.Index[Any]:
        """The distinct locations, in the order of their first rows."""
        return pd.MultiIndex.from_arrays(list(self.coords.T), names=self.axes)

    @property
    def n_effects(self) -> int:
        return len(self.sites)

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{site + 1}]" for site in range(len(self.sites))]

    def notes(self) -> list[str]:
        unit = "km" if self.lonlat else "the units of the coordinates"
        return [
            f"{self.name}: {len(self.sites):,} locations, {self.nn} neighbours, {self.covariance}; range "
            f"in {unit}"
        ]

    def _kriging(self, sites: Floats, draws: Floats, seed: int) -> _core.Kriging:
        return _core.Kriging(sites, getattr(_core.Covariance, self.covariance), self.nn, draws, seed)

    def draw_prior(self, n_draws: int, rng: np.random.Generator) -> Floats:
        hyper = self._draw_hyperparameters(n_draws, rng)
        kriging = self._kriging(self.sites[:0], hyper, int(rng.integers(2**63)))
        return np.hstack([hyper, kriging.with_joint_draws(self.sites).draw(self.sites)])

    def predictor(self, draws: Floats, *new: Any, seed: int = 0) -> Predictor:
        if not new:
            return look_up(self.effects(draws), self.codes)
        points = points_of(as_design(new[0], "coords", self.axes)[0], self.lonlat)
        warn_of_other_units(points, self.sites, self.name)
        return Kriged(self._kriging(self.sites, draws, seed), points, len(self.sites))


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
