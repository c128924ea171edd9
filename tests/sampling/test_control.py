import numpy as np
import pytest

from gibbous.sampling.control import Control


def test_defaults_and_their_overrides():
    control = Control.parse(None)
    assert (control.ess, control.settles, control.thin, control.n_chains) == (1000, True, 1, 4)
    assert not Control.parse({"warmup": 300}).settles
    fixed = Control.parse(None, n_iter=2000)
    assert (fixed.ess, fixed.n_iter, fixed.warmup) == (None, 2000, 1000)
    assert Control.parse({"ess": 400}, n_iter=2000).ess == 400
    assert Control.parse({"n_iter": 500}).warmup == 250
    assert Control.parse({"n_iter": 5000}).warmup == 1000
    assert Control.parse({}, n_chains=1).n_chains == 1
    assert Control.parse({"n_chains": 3.0}, n_chains=1).n_chains == 3


def test_saved_draws_round_up():
    control = Control.parse({"n_iter": 110, "warmup": 10, "thin": 3})
    assert control.n_saved == control.to_core().n_saved == 34


def test_every_kind_of_seed_repeats():
    assert Control.parse({"seed": 7}).seed == 7
    assert Control.parse({"seed": 2**100}).seed == Control.parse({"seed": 2**100}).seed < 2**64
    first, second = (Control.parse({"seed": np.random.default_rng(1)}).seed for _ in range(2))
    assert first == second
    seeds = []
    for global_seed in (1, 1, 2):
        np.random.seed(global_seed)  # noqa: NPY002
        seeds.append(Control.parse({}).seed)
    assert seeds[0] == seeds[1] != seeds[2]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"n_iters": 5}, ValueError, "Did you mean 'n_iter'"),
        ({"n_iter": 100, "warmup": 100}, ValueError, "less than n_iter"),
        ({"thin": 0}, ValueError, "thin"),
        ({"n_iter": 2.5}, ValueError, "whole number"),
        ({"n_iter": 10**400}, ValueError, "n_iter"),
        ({"n_iter": float("nan")}, ValueError, "n_iter"),
        ({"n_chains": True}, TypeError, "n_chains"),
        ({"seed": -1}, ValueError, "negative"),
        ({"seed": "a"}, TypeError, "seed"),
        ({"verbose": "no"}, TypeError, "verbose"),
        ({"executor": 4}, TypeError, "Executor"),
        ([], TypeError, "dict"),
    ],
)
def test_bad_settings_are_named(settings, error, message):
    with pytest.raises(error, match=message):
        Control.parse(settings)
