"""What every term promises the sampler and the fit, against dense algebra."""

import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from field_cases import FIELD_CASES
from numpy.testing import assert_allclose
from scipy import linalg, stats
from term_cases import CASES, N_ROWS, icar_covariance, laplacian, lattice, pseudo_inverse, scaled_by_sigma

import gibbous
from gibbous import _core, terms

every_term = pytest.mark.parametrize("case", (CASES | FIELD_CASES).values(), ids=CASES | FIELD_CASES)


def densely(case, seed):
    """The compiled term at random hyperparameters, as dense matrices."""
    built = case.term.build()
    parts = _core.term_structure(built)
    rng = np.random.default_rng(seed)
    hyper = np.array([prior.constrain(rng.normal(-0.5, 0.6)) for prior in parts["priors"]])
    n_sparse, size = parts["n_sparse"], parts["n_sparse"] + parts["border"].shape[1]

    design = np.zeros((N_ROWS, size))
    design[:, n_sparse:] = parts["border"].reshape(N_ROWS, -1)
    for index, weight in parts["indexed"]:
        assert not design[np.arange(N_ROWS), index].any()
        design[np.arange(N_ROWS), index] = weight if len(weight) else 1
    constraints = np.zeros((len(parts["constraints"]), size))
    for row, (index, weight) in zip(constraints, parts["constraints"], strict=True):
        row[index] = weight
    entries, log_determinant = _core.term_precision(built, hyper)
    lower = np.zeros((size, size))
    np.add.at(lower, parts["pattern"], entries)
    assert not np.triu(lower, 1).any()
    precision = lower + np.tril(lower, -1).T
    free = linalg.null_space(constraints) if len(constraints) else np.eye(size)

    def report(x):
        return _core.term_report(built, hyper, x)

    return SimpleNamespace(**locals())


def assert_reports_its_prior(case):
    for seed in range(3):
        dense = densely(case, seed)
        first = len(case.term.summary_names)
        mean = dense.report(np.zeros(dense.size))[first:]
        to_effects = np.column_stack([dense.report(x)[first:] - mean for x in dense.free.T])
        covariance = to_effects @ np.linalg.inv(dense.free.T @ dense.precision @ dense.free) @ to_effects.T
        assert_allclose(mean, case.mean, atol=1e-12)
        assert_allclose(covariance, case.covariance(dense.hyper), rtol=1e-6, atol=1e-7)


@every_term
def test_precision_and_constraints_give_the_stated_prior(case):
    assert_reports_its_prior(case)


def test_a_wrongly_scaled_field_is_caught():
    with pytest.raises(AssertionError):
        assert_reports_its_prior(
            replace(CASES["icar"], covariance=scaled_by_sigma(icar_covariance(scaled=True)))
        )


@every_term
def test_log_determinant_is_right_up_to_a_constant(case):
    gaps = []
    for dense in (densely(case, seed) for seed in range(4)):
        gaps.append(dense.log_determinant - np.linalg.slogdet(dense.free.T @ dense.precision @ dense.free)[1])
    assert np.ptp(gaps) < 1e-8


@every_term
def test_constraints_are_independent_and_anchors_suffice(case):
    dense = densely(case, 0)
    sparse = slice(dense.n_sparse)
    assert len(dense.constraints) == 0 or np.linalg.matrix_rank(dense.constraints[:, sparse]) == len(
        dense.constraints
    )
    pinned = dense.precision[sparse, sparse].copy()
    pinned[dense.parts["anchors"], dense.parts["anchors"]] += 1
    assert (np.linalg.eigvalsh(pinned) > 1e-6).all()


@every_term
def test_the_sampler_and_the_predictor_agree_on_eta(case):
    dense = densely(case, 1)
    x = dense.free @ dense.rng.normal(size=dense.free.shape[1])
    draw = dense.report(x)
    design = case.design(dense.hyper) if callable(case.design) else case.design
    eta = design @ draw[len(case.term.summary_names) :]
    offset = dense.parts["offset"]
    assert_allclose(dense.design @ x + (offset if offset.size else 0), eta, atol=1e-10)
    for new in ((), case.new):
        assert_allclose(case.term.predictor(draw[None], *new)(slice(3, None)), [eta[3:]], atol=1e-10)


def sampled_hyperparameters(case, draw):
    """Correlated slopes report their scales and correlations for the columns as given."""
    hyper = draw[: len(case.term.summary_names)]
    if case is not CASES["slopes"]:
        return hyper
    r12, r13, r23 = hyper[3:]
    centre = np.eye(3)
    centre[0, 1:] = case.new[1].mean(axis=0)
    root = centre * hyper[:3]
    covariance = root @ [[1, r12, r13], [r12, 1, r23], [r13, r23, 1]] @ root.T
    sd = np.sqrt(np.diag(covariance))
    r12, r13, r23 = (covariance / np.outer(sd, sd))[np.triu_indices(3, 1)]
    return np.array([*sd, r12, r13, (r23 - r12 * r13) / np.sqrt((1 - r12**2) * (1 - r13**2))])


@every_term
def test_prior_draws_follow_the_stated_prior(case):
    whitened = []
    for draw in case.term.draw_prior(400, np.random.default_rng(3)):
        values, vectors = np.linalg.eigh(case.covariance(sampled_hyperparameters(case, draw)))
        along = vectors.T @ (draw[len(case.term.summary_names) :] - case.mean)
        free = values > 1e-12 * values.max()
        assert_allclose(along[~free], 0, atol=1e-8)
        whitened.append(along[free] / np.sqrt(values[free]))
    count = len(whitened[0])
    assert stats.kstest(np.square(whitened).sum(axis=1), stats.chi2(count).cdf).pvalue > 1e-4
    assert np.abs(np.square(whitened).mean(axis=0) - 1).max() < 4.5 * np.sqrt(2 / 400)


def test_correlations_follow_lkj():
    """Under LKJ(2) on three columns, each correlation is Beta(2.5, 2.5) on (-1, 1)."""
    term = terms.RandomSlopes([1, 2, 3], np.eye(3), intercept=False)
    for correlation in term.draw_prior(4000, np.random.default_rng(0))[:, 3:6].T:
        assert stats.kstest(correlation, stats.beta(2.5, 2.5, -1, 2).cdf).pvalue > 1e-3


@every_term
def test_names_and_sizes_match_the_compiled_term(case):
    term, built = case.term, case.term.build()
    assert (built.name, len(built.summary_names), built.n_effects) == (
        term.name,
        len(term.summary_names),
        term.n_effects,
    )
    assert len(set(term.column_names())) == term.n_columns
    assert term.effects(np.ones((2, term.n_columns))).shape == (2, len(term.labels))
    assert all(" ~ " in line for line in term.describe_priors())
    assert all(note.startswith(term.name) for note in term.notes())


@every_term
def test_terms_pickle(case):
    copy = pickle.loads(pickle.dumps(case.term))
    assert_reports_its_prior(replace(case, term=copy))
    assert copy.column_names() == case.term.column_names()


def test_bym2_scale_on_a_graph_with_wide_supernodes():
    edges = lattice(22)
    variances = np.diag(pseudo_inverse(laplacian(edges, 22**2)))
    computed = _core.icar_variances(gibbous.Graph.from_edges(edges).built())
    assert_allclose(computed, np.exp(np.log(variances).mean()), rtol=1e-10)


def test_leroux_determinant_over_the_whole_range_of_rho():
    edges = lattice(12)
    graph = gibbous.Graph.from_edges(edges, ids=range(145))
    built = terms.Leroux([0], graph, priors=gibbous.prior_half_normal(1)).build()
    eigenvalues = np.linalg.eigvalsh(laplacian(edges, 145))
    eigenvalues[:2] = 0
    for rho in 1 / (1 + np.exp(np.linspace(-34, 34, 57))):
        exact = np.log(rho * eigenvalues + (1 - rho)).sum()
        assert_allclose(_core.term_precision(built, [1, rho])[1], exact, rtol=1e-11, atol=1e-10)
