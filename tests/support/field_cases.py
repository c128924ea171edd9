"""Smooths, every field under by=, and every pair of kinds in a product, with their priors written out
densely."""

from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from scipy import interpolate, linalg
from term_cases import (
    CASES,
    N_ROWS,
    RANGE,
    SIGMA,
    SITE,
    SITES,
    TIME,
    Case,
    X,
    gp_covariance,
    laplacian,
    pseudo_inverse,
    scaled_by_sigma,
    walk_covariance,
)

import gibbous
from gibbous import terms

Z = X[:, 2] / 2
SEX = np.array(list("fmmffmfmmffmmf"))
SLOPE = gibbous.prior_normal(0.1, 0.2)


def cardinal_splines(term):
    """SciPy's splines that are 1 at one knot and 0 at the others."""
    values = np.eye(term.n_levels)
    if term.cyclic:
        return interpolate.CubicSpline(term.knots, np.vstack([values, values[0]]), bc_type="periodic")
    return interpolate.CubicSpline(term.knots, values, bc_type="natural")


def spline(cyclic=None, *, factor=False):
    """In terms of the curve at the knots, and then of the coefficients that a draw holds."""
    x = X[:, 1]
    term = terms.Smooth(x, 5, cyclic=cyclic, priors={"sigma": SIGMA} | ({} if cyclic else {"slope": SLOPE}))
    splines, knots = cardinal_splines(term), term.knots[:5]
    nodes, weights = np.polynomial.legendre.leggauss(2)
    halves = np.diff(term.knots)[:, None] / 2
    curvatures = splines((term.knots[:-1, None] + halves * (1 + nodes)).ravel(), 2)
    penalty = curvatures.T * (halves * weights).ravel() @ curvatures
    at_rows = splines(x)
    free = linalg.null_space(np.vander(x, 1 if cyclic else 2).T @ at_rows)
    curved = free @ np.linalg.inv(free.T @ penalty @ free) @ free.T
    curved /= np.trace(at_rows @ curved @ at_rows.T) / N_ROWS
    to_knots = term.weights_at(knots).T
    curved = np.linalg.solve(to_knots, np.linalg.solve(to_knots, curved).T)
    line = np.linalg.solve(to_knots, knots - x.mean()) * (not cyclic)
    if factor and not cyclic:
        curved, line = (curved + np.outer(line, line) / x.var()) / 2, 0 * line
    return Case(
        term, lambda h: h[0] ** 2 * curved + 0.04 * np.outer(line, line), at_rows @ to_knots, (x,), 0.1 * line
    )


def fractional_season():
    """Three seasons on a ring of 3.4 steps."""
    design = np.column_stack([np.interp(TIME * 3 / 3.4, range(3), own, period=3) for own in np.eye(3)])
    ring = laplacian([(0, 1, 1), (1, 2, 1), (2, 0, 1)], 3)
    return Case(
        terms.Seasonal(TIME, 3.4, priors=SIGMA), scaled_by_sigma(pseudo_inverse(ring)), design, (TIME,)
    )


def row_products(first, second):
    return (first[:, :, None] * second[:, None, :]).reshape(N_ROWS, -1)


def varying(case):
    term = terms.by(case.term, Z, priors={"slope": case.term.slope} if case.term.slope else None)
    return replace(case, term=term, design=Z[:, None] * case.design, new=(*case.new, Z))


def copies(case, group=SEX):
    return Case(
        terms.by(case.term, group),
        lambda hyper: np.kron(np.eye(2), case.covariance(hyper)),
        row_products(np.eye(2)[1 * (group == "m")], case.design),
        (*case.new, group),
        np.tile(case.mean, 2) if np.ndim(case.mean) else 0.0,
    )


def copies_on_their_own_sites():
    group = np.where((SITE < 2) | (np.arange(N_ROWS) == 8), "f", "m")
    term = terms.by(terms.GP(SITES[SITE], priors={"sigma": SIGMA, "range": RANGE}), group)
    return Case(
        term,
        lambda h: linalg.block_diag(gp_covariance(h, 0.5, SITES[:3]), gp_covariance(h, 0.5, SITES[2:])),
        np.eye(7)[SITE + (group == "m")],
        (SITES[SITE], group),
    )


def product(first, second):
    cut = len(first.term.priors)

    def covariance(hyper):
        return np.kron(first.covariance(hyper[:cut]), second.covariance([1, *hyper[cut:]]))

    design = row_products(first.design, second.design)
    # The rows' variance is then about that of a single field, which keeps the joint-distribution test quick.
    middle = [
        1,
        *(
            prior.build().constrain(0) / 2
            for own in (first, second)
            for prior in [*own.term.priors.values()][1:]
        ),
    ]
    sd = np.sqrt(np.trace(design @ covariance(middle) @ design.T) / N_ROWS)
    term = terms.Product(first.term, second.term, priors=gibbous.prior_gamma(6, 10 * sd))
    return Case(term, covariance, design, (*first.new, *second.new))


FIELDS = {name: CASES[name] for name in ["icar", "bym2", "leroux", "rw1", "rw2", "seasonal", "ar1", "gp"]}
FIELDS |= {"iid": CASES["intercept"], "s": spline(), "cyclic_s": spline((0, 3.5))}
FACTORS = FIELDS | {
    "rw2": replace(FIELDS["rw2"], covariance=scaled_by_sigma(walk_covariance(2)), mean=0.0),
    "s": spline(factor=True),
}
PRODUCTS = {f"{a}:{b}": product(FACTORS[a], FACTORS[b]) for a, b in combinations_with_replacement(FACTORS, 2)}
_TAKE_BY = FIELDS | {"rsr": CASES["rsr"], "icar:rw1": PRODUCTS["icar:rw1"]}
FIELD_CASES = {
    "s": FIELDS["s"],
    "cyclic_s": FIELDS["cyclic_s"],
    "fractional_season": fractional_season(),
    "gp_by_own_sites": copies_on_their_own_sites(),
    "rw2:bym2": product(FACTORS["rw2"], FACTORS["bym2"]),
    **{f"{name}_by_number": varying(case) for name, case in _TAKE_BY.items()},
    **{
        f"{name}_by_factor": copies(case, np.where(np.arange(N_ROWS) // 6 == 1, "m", "f"))
        for name, case in _TAKE_BY.items()
    },
    **PRODUCTS,
}
