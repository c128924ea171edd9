"""The joining of chains, which both kinds of fit share."""

import numpy as np

from gibbous.sampling.chains import Chains, Stack, join, lengths_among


def chains(*draws):
    """Each chain's state is its list of draws."""
    values = np.array([value for own in draws for value in own])
    return Chains({"values": Stack(values, list(map(len, draws)))}, list(draws))


def test_each_chain_is_followed_by_its_own_continuation():
    joined = join(chains([1, 2], [3], [4]), {0: chains([5]), 1: chains([]), 2: chains([6, 7])}, 6)
    assert [own.tolist() for own in joined.stacks["values"].split()] == [[1, 2, 5], [3], [4, 6, 7]]
    assert (joined.last, joined.n_streams) == ([[5], [3], [6, 7]], 6)


def test_chains_without_draws_are_left_out_and_a_lone_run_is_not_copied():
    run = chains([], [1, 2], [3])
    joined = join(None, {0: run}, 3)
    assert (joined.lengths, joined.last) == ([2, 1], [[1, 2], [3]])
    assert joined.stacks["values"].values is run.stacks["values"].values
    assert join(None, {0: chains([], [])}, 2) is None


def test_only_the_filled_rows_of_a_run_are_kept():
    assert Stack.filled(np.arange(9), [2, 0, 3]).values.tolist() == [0, 1, 6, 7, 8]
    assert lengths_among([2, 3, 1], np.array([0, 2, 4])) == [1, 2, 0]
