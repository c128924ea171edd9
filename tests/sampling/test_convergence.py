import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

import gibbous
from gibbous import ConvergenceWarning
from gibbous.sampling.convergence import (
    column_summaries,
    convergence_problem,
    diagnostics_table,
    summary_table,
)


def ar1(rho, n_chains=4, length=1000, columns=1, seed=0):
    """Stationary chains, of shape (chain, draw, column)."""
    noise = np.random.default_rng(seed).standard_normal((n_chains, length, columns))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=1)


def stacked(chains):
    return chains.reshape(-1, chains.shape[2])


def problem(chains):
    return convergence_problem(stacked(chains), len(chains), lambda column: f"x[{column}]")


@pytest.mark.parametrize(("n_chains", "length"), [(4, 1000), (2, 333), (3, 4), (2, 7), (2, 13), (2, 5000)])
def test_diagnostics_match_arviz(n_chains, length):
    x = np.concatenate([ar1(rho, n_chains, length, 2) for rho in (-0.7, 0, 0.8, 0.9999)], axis=2)
    apart = np.arange(n_chains)[:, None, None]
    x = np.concatenate([x, np.round(3 * x) + apart % 2, np.exp(9 * x), x + apart, x * (1 + apart)], axis=2)
    table = diagnostics_table(stacked(x), n_chains, range(x.shape[2]))
    axes = {"chain_axis": 0, "draw_axis": 1}
    with np.errstate(all="ignore"):
        rhat = array_stats.rhat(x, **axes)
    comparable = rhat < 1e6  # where no half chain varies, rounding decides between huge and infinite
    np.testing.assert_allclose(table.rhat[comparable], rhat[comparable], rtol=1e-7)
    np.testing.assert_allclose(table.ess_bulk, array_stats.ess(x, **axes), rtol=1e-6)
    tail = array_stats.ess(x, method="tail", prob=(0.05, 0.95), **axes)
    np.testing.assert_allclose(table.ess_tail, tail, rtol=1e-6)


def test_one_chain_gets_the_split_rhat():
    x = ar1(0, 1, 1000, 2)
    x[0, 500:, 1] += 2
    rhat = diagnostics_table(stacked(x), 1, ["steady", "drifting"]).rhat
    assert rhat.steady < 1.01 < 1.3 < rhat.drifting


def test_undefined_diagnostics_are_nan():
    x = stacked(ar1(0, columns=4))
    x[:, 0], x[7, 1], x[9, 2] = 0.1, np.nan, np.inf
    assert diagnostics_table(x, 4, list("abcd")).isna().sum(axis=1).tolist() == [3, 3, 3, 0]
    assert diagnostics_table(x[:12], 4, list("abcd")).isna().all(axis=None)
    with pytest.raises(ValueError, match="do not divide into 7 chains"):
        diagnostics_table(x, 7, list("abcd"))


def test_layout_and_threads_change_nothing():
    x = stacked(ar1(0.5, length=101, columns=70))
    expected = diagnostics_table(x, 4, range(70), n_threads=1)
    for same in (np.asfortranarray(x), np.repeat(x, 2, axis=1)[:, ::2], x[::-1].copy()[::-1]):
        assert diagnostics_table(same, 4, range(70), n_threads=3).equals(expected)


@pytest.mark.parametrize("n", [2, 3, 40, 4001])
def test_summaries_match_numpy(n):
    x = np.random.default_rng(n).standard_normal((n, 3))
    x = np.column_stack([x, np.round(x), np.exp(20 * x), 1e9 + x, np.full(n, 0.1), x[:, 0] * 1e-320])
    probabilities = [0.975, 0, 0.025, 0.5, 1]
    mean, sd, quantiles = column_summaries(x, probabilities)
    np.testing.assert_allclose(mean, x.mean(axis=0), rtol=1e-11, atol=1e-14)
    np.testing.assert_allclose(sd, x.std(axis=0, ddof=1), rtol=1e-8, atol=1e-13)
    np.testing.assert_allclose(quantiles, np.quantile(x, probabilities, axis=0), rtol=1e-11, atol=1e-300)


def test_summaries_of_values_that_are_not_finite():
    table = summary_table(np.array([[1, 1], [2, np.nan], [np.inf, 3]]), ["a", "b"])
    assert table.loc["a", ["mean", "median"]].tolist() == [np.inf, 2]
    assert table.loc["b"].isna().all()
    with pytest.raises(ValueError, match="level"):
        summary_table(np.ones((3, 1)), ["a"], level=95)


def test_thousands_of_sound_columns_raise_no_alarm():
    x = ar1(0.65, columns=3000)  # an ESS of 850
    x[:, :, 5] = 0.1
    assert problem(x) is None
    assert diagnostics_table(stacked(x), 4, range(3000)).rhat.max() > 1.01


def shift_one_chain(x):
    x[0] += 0.6


def widen_one_chain(x):
    x[0] *= 2


def mix_slowly(x):
    x[:] = ar1(0.95)[:, :, 0]


def mix_slowly_under_outliers(x):
    x[:] = ar1(0.97)[:, :, 0]
    x[:, ::400] = 1e4 * np.random.default_rng(0).standard_normal((4, 3))


def stick_in_a_tail(x):
    x[2, 300:480] = -2


def never_move(x):
    x[:] = np.arange(4)[:, None]


def overflow(x):
    x[1, 17] = np.inf


@pytest.mark.parametrize(
    "spoil",
    [
        shift_one_chain,
        widen_one_chain,
        mix_slowly,
        mix_slowly_under_outliers,
        stick_in_a_tail,
        never_move,
        overflow,
    ],
)
def test_one_bad_column_among_many_is_named(spoil):
    x = ar1(0.3, columns=600, seed=1)
    spoil(x[:, :, 555])
    assert "converged: x[555] (" in problem(x)
    assert problem(x).count("x[") == 1


def test_the_warning_points_at_the_caller_and_says_what_to_change():
    data = gibbous.datasets.nc_sids()
    with pytest.warns(ConvergenceWarning, match=r"R-hat .* and at least 2 more.*extend.*n_iter") as caught:
        gibbous.glmm(
            "deaths ~ births + nonwhite_births + deaths79 + (1 | county)", data, "poisson", n_iter=40, seed=1
        )
    assert caught[0].filename == __file__
    assert "fewer than four draws" in problem(ar1(0, length=3))
