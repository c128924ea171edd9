"""Multilevel regression and poststratification on a simulated poll, which misses three of 30 states.

Writes states.png to the current folder.
"""

import numpy as np
import pandas as pd

import gibbous

AGES = pd.CategoricalIndex(["18-29", "30-44", "45-59", "60-74", "75+"], ordered=True)


def simulate(rng):
    """The census table, the poll, and each state's true support."""
    levels = {"state": [f"S{k:02}" for k in range(30)], "age": AGES, "edu": range(1, 5), "female": [0, 1]}
    census = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    state, age = pd.factorize(census["state"])[0], census["age"].cat.codes
    census = census.assign(region=state % 5, last_vote=rng.uniform(0.35, 0.65, 30)[state])
    census["people"] = rng.integers(1000, 20_000, len(census))
    eta = 4 * (census["last_vote"] - 0.5) + rng.normal(0, 0.2, 30)[state] + rng.normal(0, 0.2, 5)[state % 5]
    support = 1 / (1 + np.exp(-eta - 0.2 * (age - 2) + 0.15 * (census["edu"] - 2.5) + 0.2 * census["female"]))

    # The young answer less often, so the raw shares are biased.
    poll = census.sample(
        4000, replace=True, weights=census["people"] * (1 + age) * (state > 2), random_state=rng
    )
    poll = poll.drop(columns="people").assign(yes=rng.binomial(1, support[poll.index]))
    people = census.groupby("state")["people"].sum()
    return census, poll, (support * census["people"]).groupby(census["state"]).sum() / people


census, poll, truth = simulate(np.random.default_rng(1))

fit = gibbous.glmm(
    "yes ~ female + last_vote + rw1(age) + (1 | edu) + (1 | age:edu) + (1 | region) + (1 | state)",
    poll,
    seed=1,
)
print(fit)

states = fit.predict(census, by="state", weights="people")
states = states.assign(raw=poll.groupby("state")["yes"].mean(), truth=truth)
print(states.round(3))
fit.plot_forest("state").figure.savefig("states.png")
