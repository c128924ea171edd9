"""Simulated binomial models of any size, as the arguments of PolyaGammaGibbs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

import gibbous
from gibbous import terms


@dataclass
class Simulated:
    X: np.ndarray
    y: np.ndarray
    trials: np.ndarray
    make_terms: Callable[[], list]

    def sampler(self) -> gibbous.PolyaGammaGibbs:
        return gibbous.PolyaGammaGibbs(
            "binomial", self.X, self.make_terms(), y=self.y, trials=self.trials, seed=1
        )


def _observe(effects: np.ndarray, trials: int, make_terms: Callable[[], list]) -> Simulated:
    rng = np.random.default_rng(2)
    X = np.column_stack([np.ones(len(effects)), rng.normal(size=(len(effects), 3))])
    y = rng.binomial(trials, expit(X @ [-0.5, 0.5, -0.3, 0.1] + effects))
    return Simulated(X, y, np.full(len(y), trials), make_terms)


def groups_of(n_rows: int, n_groups: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, in random order, and its effect."""
    group = rng.permutation(np.arange(n_rows) % n_groups)
    return group, rng.normal(0, 0.7, n_groups)[group]


def grouped(n_rows: int) -> Simulated:
    group, effects = groups_of(n_rows, n_rows // 100, np.random.default_rng(1))
    return _observe(effects, 1, lambda: [terms.RandomIntercept(group)])


def crossed(n_levels: int) -> Simulated:
    rng = np.random.default_rng(1)
    (a, of_a), (b, of_b) = (groups_of(20 * n_levels, n_levels, rng) for _ in range(2))
    return _observe(
        of_a + of_b, 1, lambda: [terms.RandomIntercept(a, name="a"), terms.RandomIntercept(b, name="b")]
    )


def series(n_times: int) -> Simulated:
    rng, time = np.random.default_rng(1), np.arange(n_times)
    effects = np.sin(time / 300) + 0.3 * np.sin(time * np.pi / 6) + rng.normal(0, 0.2, n_times)
    return _observe(effects, 20, lambda: [terms.RW1(time), terms.Seasonal(time, 12), terms.AR1(time)])


def _surface(points: np.ndarray) -> np.ndarray:
    return np.sin(points[:, 0] / 7) + np.cos(points[:, 1] / 5)


def sites(n_sites: int) -> Simulated:
    points = np.sqrt(n_sites) * np.random.default_rng(1).random((n_sites, 2))
    return _observe(_surface(points), 5, lambda: [terms.GP(points)])


def lattice(n_units: int) -> Simulated:
    side = round(np.sqrt(n_units))
    unit = np.arange(side * side).reshape(side, side)
    edges = np.vstack([np.column_stack([u[:-1].ravel(), u[1:].ravel()]) for u in (unit, unit.T)])
    effects = _surface(np.column_stack(np.divmod(unit.ravel(), side)))
    return _observe(effects, 20, lambda: [terms.BYM2(unit.ravel(), gibbous.Graph.from_edges(edges))])
