"""Times random_polyagamma beside the polyagamma package: pip install polyagamma; python bench/variates.py"""

import time
import timeit
from functools import partial

import numpy as np
import polyagamma

import gibbous

SIZE = 100_000


def nanoseconds(draw, repeats):
    """CPU time a draw, in the best of several calls."""
    return min(timeit.repeat(draw, timer=time.process_time, number=1, repeat=repeats)) / SIZE * 1e9


def main():
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2, SIZE)
    shapes = {
        "1": 1.0,
        "1 to 6 trials": rng.integers(1, 7, SIZE).astype(float),
        "a count of mean 2, plus 1.7": rng.negative_binomial(1.7, 1.7 / 3.7, SIZE) + 1.7,
        "a count of mean 20, plus 1.7": rng.negative_binomial(1.7, 1.7 / 21.7, SIZE) + 1.7,
        "100": 100.0,
    }
    print(f"Nanoseconds a draw, on {gibbous._core.instruction_set}\n")
    print(f"| b | gibbous | polyagamma {polyagamma.__version__} | Ratio |\n|---|---|---|---|")
    for label, b in shapes.items():
        ours = nanoseconds(partial(gibbous.random_polyagamma, b, z, seed=rng), 20)
        theirs = nanoseconds(partial(polyagamma.random_polyagamma, b, z, random_state=rng), 3)
        print(f"| {label} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
