"""A product of fields is taken apart only where the chain then mixes, and its posterior stays the same."""

import numpy as np
import pandas as pd
import pytest

import gibbous
from gibbous.terms import AR1, ICAR, RW1, Product

SIDE, YEARS = 8, 6

pytestmark = pytest.mark.filterwarnings("ignore::gibbous.ConvergenceWarning")


def fit_panel(in_time, expected, missing=0, family="poisson", moves="automatic", **control):
    rng = np.random.default_rng(1)
    cells = np.arange(SIDE**2).reshape(SIDE, SIDE)
    edges = {"a": np.r_[cells[1:].ravel(), cells[:, 1:].ravel()]}
    edges["b"] = np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()]
    graph = gibbous.Graph.from_edges(pd.DataFrame(edges), ids=range(SIDE**2))
    area, year = np.divmod(np.arange(SIDE**2 * YEARS), YEARS)
    d = pd.DataFrame({"area": area, "year": year, "x": rng.normal(size=len(area)), "expected": expected})
    walks = rng.normal(0, 0.2, (SIDE**2, YEARS)).cumsum(axis=1).ravel()
    d["y"] = rng.poisson(expected * np.exp(0.2 * d.x + 0.5 * np.sin(area // SIDE) + walks))
    d = d[rng.random(len(d)) >= missing]
    in_space = ICAR(d.area, graph)
    return gibbous.PolyaGammaGibbs(
        family,
        d[["x"]].assign(level=1),
        [in_space, RW1(d.year), Product(in_space, in_time(d.year))],
        y=d.y,
        offset=np.log(d.expected),
        moves=moves,
    ).run(**{"seed": 1, "n_chains": 1, "n_iter": 20} | control)


def is_separated(fit):
    return fit.warmup_report()["incomplete_factor"].any()


def test_a_product_is_kept_whole_where_a_main_effect_can_stand_in_for_it():
    assert not is_separated(fit_panel(AR1, expected=100))


def test_a_product_is_kept_whole_where_large_counts_have_gaps():
    assert not is_separated(fit_panel(RW1, expected=1000, missing=0.4))


def test_a_product_of_intrinsic_fields_is_separated():
    assert is_separated(fit_panel(RW1, expected=10))


@pytest.mark.slow
def test_a_separated_product_has_the_posterior_of_a_whole_one():
    separated, whole = (
        fit_panel(RW1, 3, family="neg_binomial_2", moves=moves, n_iter=n_iter, warmup=400)
        for moves, n_iter in [("automatic", 3000), ("polya_gamma", 2000)]
    )
    assert is_separated(separated)
    assert not is_separated(whole)
    one, other = separated.summary(), whole.summary()
    error = np.sqrt(one["sd"] ** 2 / one["ess_bulk"] + other["sd"] ** 2 / other["ess_bulk"])
    assert ((one["mean"] - other["mean"]).abs() < 5 * error).drop("r").all()
