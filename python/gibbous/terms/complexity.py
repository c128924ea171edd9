"""Penalised-complexity priors (Simpson, Rue, Riebler, Martins and Sørbye 2017) for a field's own parameters.

Each is exponential in a distance from the simplest field: the root of twice the Kullback-Leibler divergence.
"""

from __future__ import annotations

import copy
import math
from typing import Any

import numpy as np

from gibbous import _core
from gibbous.checks import Floats, as_integer, as_number
from gibbous.graphs import Graph, as_graph
from gibbous.priors import Prior, as_probability, prior_exponential
from gibbous.terms.field import Loading

_LOGITS = np.linspace(-14, 12, 261)  # of rho, where its density is worked out


def prior_pc_range(lower: float, probability: float, dimensions: int = 2) -> Prior:
    """For the range of a GP on so many axes, with P(range < lower) = probability. It shrinks towards a flat
    field (Fuglstad, Simpson, Lindgren and Rue 2019). A GP with `lonlat` has two."""
    power = -as_integer(dimensions, "dimensions", 1, 3) / 2
    rate = (
        -math.log(as_probability(probability)) / as_number(lower, "a prior's lower", positive=True) ** power
    )
    return prior_exponential(rate).on_power(power)


def prior_pc_rho(upper: float, probability: float, graph: Any) -> Prior:
    """For BYM2's rho on this graph, with P(rho < upper) = probability. It shrinks towards independent areas
    (Riebler, Sørbye, Simpson and Rue 2016, who suggest 0.5 and 2 / 3)."""
    from scipy import optimize

    upper, probability = as_probability(upper, "upper"), as_probability(probability)
    rho, distance = _distances(as_graph(graph))
    slope = np.gradient(distance, np.log(rho / (1 - rho)), edge_order=2) / (rho * (1 - rho))

    def at(rate: float) -> Prior:
        densities = np.pad(slope * np.exp(-rate * distance), 1, "edge").clip(min=1e-300)
        table = {"points": [0.0, *rho.tolist(), 1.0], "densities": densities.tolist()}
        return Prior("pc_rho", {"upper": upper, "probability": probability, **table})

    highest = 600 / distance[0]
    least, most = (at(rate).build().cdf(upper) for rate in (0, highest))
    if not least < probability < most:
        raise ValueError(
            f"on this graph, a prior that shrinks towards rho = 0 has P(rho < {upper:g}) between {least:.3g} "
            f"and {most:.3g}, not {probability:g}; choose such a probability, or use prior_beta"
        )
    return at(optimize.brentq(lambda rate: at(rate).build().cdf(upper) - probability, 0, highest))


def _distances(graph: Graph) -> tuple[Floats, Floats]:
    """Values of rho, and the field's distance there. With S the scaled ICAR covariance and
    f(rho) = log det(I + rho (S - I)), its square is rho f'(0) - f(rho)."""
    sizes = np.bincount(graph.component)
    if sizes.max() < 2:
        raise ValueError("the graph has no edges, so BYM2's rho has no effect")
    scaled = copy.copy(graph)
    scaled.weights = graph.weights * _core.icar_variances(graph.built())[graph.component[graph.edges[:, 0]]]
    flat = _core.Prior.uniform(0, 1)
    leroux = _core.FieldTerm(
        "rho", _core.fields.leroux(scaled.built(), flat), Loading.of(np.zeros(1, int)).columns, flat
    )

    def f(rho: Floats) -> Floats:
        """Up to a constant. Leroux's determinant at 1 - rho has the same factors, but for each component's
        level."""
        whole = np.array([_core.term_precision(leroux, [1, share])[1] for share in 1 - rho])
        return np.asarray(whole - len(sizes) * np.log(1 - (1 - rho)) + (sizes > 1).sum() * np.log1p(-rho))

    near_zero = np.arange(1, 6) * 2e-4 / graph.n_nodes
    series = np.polynomial.Polynomial.fit(near_zero, f(near_zero), 3)
    rho = 1 / (1 + np.exp(-_LOGITS))
    squares = rho * series.deriv()(0) - (f(rho) - series(0))
    clear = squares > 1e-7 * graph.n_nodes  # of rounding error; the density is flat below that
    return rho[clear], np.sqrt(squares[clear])
