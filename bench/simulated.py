"""Maps, series and tables that several scripts simulate."""

from itertools import accumulate

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay
from scipy.special import expit


def lattice(side: int) -> np.ndarray:
    """The pairs of neighbours on a square, whose cells are numbered row by row."""
    cells = np.arange(side**2).reshape(side, side)
    return np.vstack([np.column_stack([c[:-1].ravel(), c[1:].ravel()]) for c in (cells, cells.T)])


def random_map(n_areas: int, rng: np.random.Generator, first: int = 0) -> np.ndarray:
    """The pairs of neighbours among random points, numbered from `first`."""
    triangles = Delaunay(rng.random((n_areas, 2))).simplices + first
    return np.unique(np.sort(np.vstack([triangles[:, pair] for pair in ([0, 1], [1, 2], [0, 2])])), axis=0)


def surface(east: np.ndarray, north: np.ndarray) -> np.ndarray:
    """Smooth, between -1 and 1, and with hills some 20 units wide."""
    return np.sin(east / 5) * np.cos(north / 7)


def ar1(n_times: int, rho: float, sigma: float, rng: np.random.Generator) -> np.ndarray:
    return np.fromiter(
        accumulate(rng.normal(0, sigma, n_times), lambda last, shock: rho * last + shock), float
    )


def overdispersed(eta: np.ndarray, r: float, rng: np.random.Generator) -> np.ndarray:
    """Negative-binomial counts with mean exp(eta)."""
    return rng.poisson(rng.gamma(r, np.exp(eta) / r))


def grouped(n_rows: int, n_groups: int) -> pd.DataFrame:
    """Rows in groups `g`, each with a place. `event` and `count` depend on `x` and `g`, through `eta`."""
    rng = np.random.default_rng(1)
    g = rng.permutation(n_rows) % n_groups
    table = pd.DataFrame({"g": g, "x": rng.normal(size=n_rows), "z": rng.normal(size=n_rows)})
    table["kind"], table["year"] = rng.choice(list("abcd"), n_rows), rng.integers(2000, 2020, n_rows)
    table[["east", "north"]] = rng.random((n_groups, 2))[g]
    table["eta"] = eta = 0.5 * table.x + rng.normal(0, 0.6, n_groups)[g]
    return table.assign(event=rng.binomial(1, expit(eta)), count=overdispersed(eta, 3, rng))
