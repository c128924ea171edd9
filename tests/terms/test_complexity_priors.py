"""Penalised-complexity priors against their definitions, and BYM2's parts against dense conditioning."""

import numpy as np
import pytest
from field_cases import FIELD_CASES
from normal_draws import assert_normal, repeated_draw
from numpy.testing import assert_allclose
from scipy import linalg
from term_cases import CASES, GRAPH, icar_covariance, laplacian, lattice, pseudo_inverse

from gibbous import Graph, prior_pc_range, prior_pc_rho
from gibbous.terms.layers import PARTS, part_of


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_ranges_distribution(dimensions):
    built = prior_pc_range(20, 0.05, dimensions).build()
    for value in (5, 20, 300):
        assert built.cdf(value) == pytest.approx(0.05 ** ((20 / value) ** (dimensions / 2)))


def scaled_lattice():
    covariance = pseudo_inverse(laplacian(lattice(15), 225))
    return Graph.from_edges(lattice(15)), covariance / np.exp(np.log(covariance.diagonal()).mean())


@pytest.mark.parametrize(("graph", "covariance"), [(GRAPH, icar_covariance(scaled=True)), scaled_lattice()])
def test_rho_is_exponential_in_its_distance(graph, covariance):
    built = prior_pc_rho(0.5, 2 / 3, graph).build()
    assert built.cdf(0.5) == pytest.approx(2 / 3)
    excess = np.linalg.eigvalsh(covariance) - 1

    def distance(rho):
        return np.sqrt((rho * excess - np.log1p(rho * excess)).sum())

    def density(rho):
        """Of the distance."""
        slope = (distance(rho * (1 + 1e-6)) - distance(rho)) / (1e-6 * rho)
        return np.exp(built.log_density(built.unconstrain(rho))) / (rho * (1 - rho)) / slope

    points = [0.005, 0.1, 0.3, 0.7, 0.95, 0.999]
    distances, logs = [distance(rho) for rho in points], np.log([density(rho) for rho in points])
    line = np.polyfit(distances, logs, 1)
    assert line[0] < 0
    assert_allclose(logs, np.polyval(line, distances), atol=0.01)
    masses = -np.expm1(line[0] * np.array([*distances, distance(0.5)]))
    assert_allclose([built.cdf(rho) for rho in points], masses[:-1] / masses[-1] * 2 / 3, atol=0.003)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0.5, 0.05, GRAPH), r"P\(rho < 0.5\) between"),
        ((1, 0.5, GRAPH), "upper must lie between 0 and 1"),
        ((0.5, 0.7, {"a": [], "b": []}), "no edges"),
    ],
)
def test_an_impossible_prior_of_rho_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        prior_pc_rho(*arguments)


@pytest.mark.parametrize("name", ["bym2", "bym2_by_number", "bym2_by_factor"])
def test_bym2s_parts_follow_their_prior_given_their_sum(name):
    term = (CASES | FIELD_CASES)[name].term
    draws = repeated_draw(term)
    (sigma, rho), total = draws[0, :2], draws[0, 2:]
    prior = (
        sigma**2 * rho * linalg.block_diag(*[icar_covariance(scaled=True)] * (len(total) // GRAPH.n_nodes))
    )
    weights = prior @ np.linalg.inv(prior + sigma**2 * (1 - rho) * np.eye(len(total)))
    structured, unstructured = (part_of(term, draws, part, 1) for part in PARTS)
    assert_allclose(structured + unstructured, term.effects(draws), atol=1e-12)
    assert_allclose(structured @ linalg.null_space(prior, 1e-9), 0, atol=1e-9)
    free = linalg.orth(prior, 1e-9)
    assert_normal(structured @ free, free.T @ weights @ total, free.T @ (prior - weights @ prior) @ free)
    with pytest.raises(AssertionError):  # its mean alone is no draw
        assert_normal(0 * structured @ free + free.T @ weights @ total, 0, free.T @ prior @ free)
