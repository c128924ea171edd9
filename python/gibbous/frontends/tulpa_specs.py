"""The `spatial` and `temporal` arguments of `tulpa_gibbs`: dicts that describe terms."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbous import terms
from gibbous.checks import Floats, as_positions, one_of
from gibbous.graphs import Graph, as_graph
from gibbous.labels import match
from gibbous.priors import (
    Prior,
    prior_exponential,
    prior_gamma,
    prior_half_cauchy,
    prior_half_normal,
    prior_normal,
    prior_uniform,
)
from gibbous.terms.base import Priors, Term, with_scale_prior

_AREAL_SCALE = prior_gamma(1, 0.01).on_power(-2)
_GP_SCALE = prior_exponential(-math.log(0.01))  # P(sigma > 1) = 0.01
_BYM2_SCALE = prior_half_normal(2.5)
_TEMPORAL_SCALE = prior_half_cauchy(1)
_RANGE_BOUNDS = {"whole": (0.01, 10), "local": (0.01, 1), "regional": (1, 10)}  # times the sites' spread

_AREAL_KEYS = ["adjacency", "spatial_idx"], ["priors"]
_GP_KEYS = ["coords"], ["cov", "nu", "nn", "lonlat", "range", "priors"]
#: The required and the optional keys of each type.
_SPATIAL_KEYS = {
    "icar": _AREAL_KEYS,
    "bym2": _AREAL_KEYS,
    "rsr": (["adjacency", "spatial_idx"], ["priors", "rsr_projection"]),
    "gp": _GP_KEYS,
    "nngp": _GP_KEYS,
    "multiscale_gp": (
        ["coords"],
        ["cov", "nu", "nn_local", "nn_regional", "lonlat", "range_local", "range_regional", "priors"],
    ),
}


class Block(NamedTuple):
    """A term's stored columns: `first` summaries, its effects under each of `stems`, and `last` summaries.
    A summary is its stored name and scale."""

    term: Term
    first: list[tuple[str, str]]
    stems: list[str]
    last: tuple[tuple[str, str], ...] = ()


def spatial_gp(
    coords: Any,
    cov: str = "exponential",
    nu: float = 1.5,
    nn: int = 15,
    *,
    lonlat: bool | None = None,
    range: Any = None,
    priors: Priors = None,
    type: str = "gp",
) -> dict[str, Any]:
    """A nearest-neighbour Gaussian process, with a row of `coords` for each row of data.

    `cov` is "exponential", or "matern" with `nu` 1.5 or 2.5. `range` gives the bounds of the range's uniform
    prior, in the coordinates' units (km with `lonlat`). `priors` may set "sigma" and "range".
    """
    spec = {"type": one_of(type, "type", ["gp", "nngp"]), "coords": coords, "cov": cov, "nu": nu, "nn": nn}
    spec |= {"lonlat": lonlat, "range": range, "priors": priors}
    spatial_blocks(spec, None)
    return spec


def spatial_multiscale(
    coords: Any,
    nn_local: int = 10,
    nn_regional: int = 30,
    range_local: Any = None,
    range_regional: Any = None,
    *,
    cov: str = "exponential",
    nu: float = 1.5,
    lonlat: bool | None = None,
    priors: Prior | Mapping[str, Priors] | None = None,
) -> dict[str, Any]:
    """The sum of a local and a regional `spatial_gp`. `priors` may have the keys "local" and "regional"."""
    spec = {"type": "multiscale_gp", "coords": coords, "nn_local": nn_local, "nn_regional": nn_regional}
    spec |= {"range_local": range_local, "range_regional": range_regional}
    spec |= {"cov": cov, "nu": nu, "lonlat": lonlat, "priors": priors}
    spatial_blocks(spec, None)
    return spec


def temporal_multiscale(
    time: Any,
    trend: str | None = "rw1",
    seasonal: int | None = None,
    short_term: str | None = "ar1",
    *,
    step: Any = None,
    priors: Mapping[str, Priors] | None = None,
) -> dict[str, Any]:
    """A trend ("rw1" or "rw2"), a cycle of `seasonal` steps and a short term ("ar1" or "iid").

    `time` has an entry for each row. None or "none" leaves a part out. `priors` may have the keys "trend",
    "seasonal" and "short_term".
    """
    spec = {"time": time, "trend": trend, "seasonal": seasonal, "short_term": short_term}
    spec |= {"step": step, "priors": priors}
    temporal_blocks(spec)
    return spec


def _read(spec: Any, argument: str, required: list[str], optional: list[str]) -> dict[str, Any]:
    for key in spec:
        one_of(key, f"key of {argument}", required + optional)
    for key in required:
        if spec.get(key) is None:
            raise ValueError(f"{argument} must have the key {key!r}")
    return dict(spec)


def spatial_blocks(spec: Any, X: Floats | None) -> list[Block]:
    """`X` is the design, which only areal fields need."""
    if not isinstance(spec, Mapping):
        raise TypeError(
            "spatial must be a dict with type, adjacency and spatial_idx, or come from spatial_gp or "
            f"spatial_multiscale, but is a {type(spec).__name__}"
        )
    kind = one_of(spec.get("type"), "spatial type", _SPATIAL_KEYS)
    required, optional = _SPATIAL_KEYS[kind]
    given = _read(spec, "spatial", ["type", *required], optional)
    del given["type"]
    if "adjacency" in given:
        return [_areal_block(kind, given, X)]
    priors = given.pop("priors", None)
    if kind != "multiscale_gp":
        field = terms.GP(
            **given, default_range=_range_prior, name="gp", priors=with_scale_prior(priors, _GP_SCALE)
        )
        return [Block(field, [("log_sigma2_gp", "log_square"), ("log_phi_gp", "log")], ["gp_w"])]
    own = dict(priors) if isinstance(priors, Mapping) else {"local": priors, "regional": priors}
    own |= {key: with_scale_prior(own.get(key), _GP_SCALE) for key in ("local", "regional")}
    return [
        Block(
            field,
            [(f"log_sigma2_{field.name}", "log_square"), (f"log_phi_{field.name}", "log")],
            [field.name],
        )
        for field in terms.multiscale_gp(**given, default_range=_range_prior, priors=own)
    ]


def _range_prior(sites: Floats, spread: float, part: str = "whole") -> Prior:
    return prior_uniform(*(spread * bound for bound in _RANGE_BOUNDS[part]))


def _areal_block(kind: str, given: dict[str, Any], X: Floats | None) -> Block:
    graph = _numbered_from_one(as_graph(given["adjacency"]))
    length = None if X is None else len(X)
    unit = as_positions(given["spatial_idx"], "spatial_idx", graph.n_nodes, length=length) + 1
    if kind == "bym2":
        field = terms.BYM2(
            unit, graph, parts=True, name="spatial", priors=with_scale_prior(given.get("priors"), _BYM2_SCALE)
        )
        summaries = [("log_sigma_spatial", "log"), ("logit_rho_bym2", "logit")]
        return Block(field, summaries, ["phi_spatial", "theta_spatial"])
    options: dict[str, Any] = {
        "name": "spatial",
        "priors": with_scale_prior(given.get("priors"), _AREAL_SCALE),
    }
    if kind == "rsr":
        options |= {"X": X, "projection": given.get("rsr_projection")}
    make = terms.RSR if kind == "rsr" else terms.ICAR
    return Block(make(unit, graph, **options), [("log_tau_spatial", "log_precision")], ["phi_spatial"])


def _numbered_from_one(graph: Graph) -> Graph:
    """Unit u is the graph's u-th node, unless its IDs number the nodes (from 0 or 1) in another order."""
    units = pd.RangeIndex(1, graph.n_nodes + 1)
    if graph.ids is None:
        return graph.renumbered(np.arange(graph.n_nodes), units)
    for numbers in (units - 1, units):
        position, unknown = match(graph.ids, numbers, "the graph's IDs")
        if not unknown:
            return graph.renumbered(position, units)
    if len(unknown) < graph.n_nodes:
        raise ValueError(
            f"the graph's IDs look like unit numbers, but {unknown[0]!r} is not among 1 to {graph.n_nodes}, "
            "so spatial_idx could mean IDs or positions; list every unit, islands too, in the graph's ids"
        )
    return graph.renumbered(np.arange(graph.n_nodes), units)


def temporal_blocks(spec: Any) -> list[Block]:
    if not isinstance(spec, Mapping):
        raise TypeError(f"temporal must come from temporal_multiscale, but is a {type(spec).__name__}")
    given = _read(spec, "temporal", ["time"], ["trend", "seasonal", "short_term", "step", "priors"])
    trend = one_of(given.get("trend"), "trend", ["rw1", "rw2", "none", None])
    short_term = one_of(given.get("short_term"), "short_term", ["ar1", "iid", "none", None])
    period = given.get("seasonal")
    priors = {} if given.get("priors") is None else given["priors"]
    if not isinstance(priors, Mapping):
        raise TypeError(f"temporal priors must be a dict such as {{'trend': prior}}, not {priors!r}")

    def make(kind: Any, name: str, *arguments: Any) -> Any:
        own = with_scale_prior(priors.get(name), _TEMPORAL_SCALE)
        term = kind(given["time"], *arguments, step=given.get("step"), name=name, priors=own)
        if kind is terms.RW2 and not (isinstance(own, Mapping) and "slope" in own):
            term.slope = prior_normal(0, 2.5 / term.grid.positions.std(ddof=1))
        return term

    blocks = []
    if trend in ("rw1", "rw2"):
        walk = make(terms.RW1 if trend == "rw1" else terms.RW2, "trend")
        blocks.append(Block(walk, [("log_sigma2_trend", "log_square")], ["trend"]))
    if period is not None and not (isinstance(period, str) and period == "none"):
        cycle = make(terms.Seasonal, "seasonal", period)
        blocks.append(Block(cycle, [("log_sigma2_seasonal", "log_square")], ["seasonal"]))
    if short_term in ("ar1", "iid"):
        noise = make(terms.AR1 if short_term == "ar1" else terms.IID, "short_term")
        rho = (("logit_rho_short", "signed_logit"),) if short_term == "ar1" else ()
        blocks.append(Block(noise, [("log_sigma2_short", "log_square")], ["short_term"], rho))
    if not blocks:
        raise ValueError("temporal must have at least one of a trend, a season and a short term")
    for key in priors:
        one_of(key, "component in the temporal priors", [block.term.name for block in blocks])
    return blocks
