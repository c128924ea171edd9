"""Example data. Both sets are in the public domain (CC0); each function gives the credit."""

from __future__ import annotations

import json
from importlib import resources
from typing import Any

import pandas as pd

from gibbous.checks import one_of

__all__ = ["nc_sids", "nc_sids_edges", "nc_sids_shapes", "penguins"]

_EDGE_FILES = {"contiguity": "nc_sids_edges", "30mi": "nc_sids_edges_30mi"}


def _read(name: str) -> pd.DataFrame:
    with (resources.files(__name__) / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)


def nc_sids() -> pd.DataFrame:
    """Sudden infant deaths in the 100 counties of North Carolina.

    `births`, `deaths` and `nonwhite_births` are for 1974-78, `births79` and `deaths79` for 1979-84, and
    `unit` numbers the counties from 1. From Cressie and Read (1985) and Cressie and Chan (1989), by way of
    the R package spData.
    """
    return _read("nc_sids")


def nc_sids_edges(neighbours: str = "contiguity") -> pd.DataFrame:
    """Pairs of neighbouring counties of `nc_sids`, by name.

    "contiguity" joins counties that touch. "30mi" joins those within 30 miles, which leaves two islands.
    """
    edges = _read(_EDGE_FILES[one_of(neighbours, "neighbours", _EDGE_FILES)])
    names = nc_sids().set_index("unit")["county"]
    return pd.DataFrame({"county1": edges["unit1"].map(names), "county2": edges["unit2"].map(names)})


def nc_sids_shapes() -> dict[str, Any]:
    """The outlines of the counties of `nc_sids`, as a GeoJSON FeatureCollection for `plot_map`.

    A county's name is its feature's "id", and its property "county". The coordinates are degrees (NAD27),
    rounded to 0.001. From the R package spData.
    """
    shapes: dict[str, Any] = json.loads((resources.files(__name__) / "nc_sids.geojson").read_bytes())
    return shapes


def penguins() -> pd.DataFrame:
    """344 penguins of the Palmer Archipelago, some with missing values.

    From Gorman, Williams and Fraser (2014), by way of the R package palmerpenguins.
    """
    return _read("penguins")
