"""Products and copies at new levels, against dense Gaussian conditioning."""

from itertools import product

import numpy as np
import pytest
from field_cases import FIELD_CASES
from normal_draws import ALL, assert_normal, repeated_draw
from numpy.testing import assert_allclose
from term_cases import (
    CASES,
    GROUP,
    SIGMA,
    SITES,
    ar1_covariance,
    gp_covariance,
    icar_covariance,
    walk_covariance,
)

from gibbous import terms

POINTS = np.array([[0.5, 0.5], [0.55, 0.45]])


def walk(order):
    """On times -2 to 9, less its fit to the free polynomials on the fitted times, 0 to 6."""
    free, fitted = np.vander(np.arange(12.0), order), np.eye(12)[2:9]
    centre = np.eye(12) - free @ np.linalg.pinv(fitted @ free) @ fitted
    return centre @ walk_covariance(order, 12) @ centre.T


def series(name, covariance):
    return CASES[name].term, covariance, np.arange(2, 9), np.array([9, -2, 3, 7]), np.array([11, 0, 5, 9])


_GP = terms.GP(SITES[np.arange(14) % 6], priors=CASES["gp"].term.priors)
#: The term; its unit-scale covariance on more levels; the fitted ones; new rows' data, and their levels.
AXES = {
    "icar": (CASES["icar"].term, lambda h: icar_covariance(), np.arange(9), np.array([6, 5, 0]), [6, 5, 0]),
    "iid": (CASES["intercept"].term, lambda h: np.eye(7), np.arange(5), np.array([8, 1, 9]), [5, 1, 6]),
    "rw1": series("rw1", lambda h: walk(1)),
    "rw2": series("rw2", lambda h: walk(2)),
    "ar1": series("ar1", lambda h: ar1_covariance([1, *h], 12)),
    "gp": (
        _GP,
        lambda h: gp_covariance([1, *h], 0.5, np.vstack([SITES, POINTS])),
        np.arange(6),
        np.vstack([POINTS, SITES[2]]),
        [6, 7, 2],
    ),
}


def assert_conditional(sample, covariance, known, values, wanted):
    inverse = np.linalg.pinv(covariance[np.ix_(known, known)], rtol=1e-11, hermitian=True)
    weights = covariance[np.ix_(wanted, known)] @ inverse
    left = covariance[np.ix_(wanted, wanted)] - weights @ covariance[np.ix_(known, wanted)]
    fitted = np.isin(wanted, known)
    assert_allclose(sample[0, fitted], (weights @ values)[fitted], atol=1e-6)
    assert_normal(sample[:, ~fitted], (weights @ values)[~fitted], left[np.ix_(~fitted, ~fitted)])


def check_product(first, second, *, tie=True):
    (a, covariance_a, known_a, new_a, levels_a), (b, covariance_b, known_b, new_b, levels_b) = first, second
    term = terms.Product(a, b, priors=SIGMA)
    draws = repeated_draw(term)
    sigma, hyper_a, hyper_b, values = np.split(draws[0], [1, len(a.priors), len(term.priors)])
    of_b = covariance_b(hyper_b)
    i, j = np.array(list(product(range(len(new_a)), range(len(new_b))))).T
    share = term.predictor(draws, new_a[i], new_b[j], seed=1)
    assert_conditional(
        (share.knowing(np.arange(len(i)), 99) if tie else share)(ALL),
        sigma**2 * np.kron(covariance_a(hyper_a), of_b),
        (known_a[:, None] * len(of_b) + known_b).ravel(),
        values,
        np.array(levels_a)[i] * len(of_b) + np.array(levels_b)[j],
    )


@pytest.mark.parametrize(
    "pair", ["icar:rw1", "rw2:icar", "iid:rw1", "icar:iid", "gp:ar1", "iid:gp", "rw2:ar1", "icar:gp", "gp:gp"]
)
def test_a_product_goes_on_along_either_axis(pair):
    check_product(*(AXES[name] for name in pair.split(":")))


def test_points_that_are_not_tied_together_are_caught():
    with pytest.raises(AssertionError):
        check_product(AXES["gp"], AXES["ar1"], tie=False)


@pytest.mark.parametrize("name", ["icar", "rw1", "ar1", "gp"])
def test_copies_go_on_to_new_levels_of_the_field_and_of_the_factor(name):
    """The GP's copies lie on different sites."""
    field, covariance, known, new, levels = AXES[name]
    term = terms.by(field, np.array(list("ab"))[GROUP % 2])
    draws = repeated_draw(term)
    sigma, hyper, values = np.split(draws[0], [1, len(term.priors)])
    one = covariance(hyper)
    held = [known[::2], known[1::2]] if name == "gp" else [known, known]
    copy, row = np.array(list(product(range(4), range(len(new))))).T
    share = term.predictor(draws, new[row], np.array(list("abcd"))[copy], seed=1)
    assert_conditional(
        share.knowing(np.arange(len(row)), 99)(ALL),
        sigma**2 * np.kron(np.eye(4), one),
        np.concatenate([held[0], len(one) + held[1]]),
        values,
        copy * len(one) + np.array(levels)[row],
    )


def test_a_varying_coefficient_is_kriged_jointly_and_scaled():
    z, plain = np.array([2.0, -3.0]), repeated_draw(_GP)[:5]
    share = terms.by(_GP, np.linspace(-1, 1, 14)).predictor(plain, POINTS, z, seed=1)
    expected = _GP.predictor(plain, POINTS, seed=1).knowing(np.arange(2), 2)(ALL) * z
    assert_allclose(share.knowing(np.arange(2), 2)(ALL), expected)


@pytest.mark.parametrize(("name", "rows"), [("rw2", np.arange(7)), ("s", FIELD_CASES["s"].new[0])])
def test_a_new_copys_slope_is_like_the_fitted_ones(name, rows):
    term = FIELD_CASES[f"{name}_by_factor"].term
    draws = repeated_draw(term)

    def slopes(level):
        return np.polyfit(rows, term.predictor(draws, rows, [level] * len(rows))(ALL).T, 1)[0]

    fitted = [slopes("f")[0], slopes("m")[0]]
    assert_normal(slopes("new")[:, None], np.mean(fitted), np.var(fitted, ddof=1) * np.eye(1))


def test_the_seed_and_not_the_chunking_decides():
    rng, term = np.random.default_rng(0), FIELD_CASES["ar1:gp"].term
    term = terms.by(term, GROUP > 1)
    new = rng.integers(-3, 12, 40), rng.uniform(size=(40, 2)), rng.random(40) < 0.5
    draws = term.draw_prior(5, rng)
    whole, again, other = (term.predictor(draws, *new, seed=seed) for seed in (3, 3, 4))
    assert_allclose(np.hstack([again(slice(0, 7)), again(np.arange(7, 40))]), whole(ALL), rtol=1e-12)
    assert not np.allclose(whole(ALL), other(ALL))
