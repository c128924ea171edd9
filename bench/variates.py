"""Times random_polyagamma beside the polyagamma package: pip install polyagamma; python bench/variates.py"""

import numpy as np
import polyagamma
from measuring import markdown, timed

import gibbous

SIZE = 100_000


def nanoseconds(repeats, draw, *arguments, **keywords):
    """CPU time a draw, in the best of several calls."""
    return min(timed(draw, *arguments, **keywords)[1] for _ in range(repeats)) / SIZE * 1e9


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
    lines = []
    for label, b in shapes.items():
        ours = nanoseconds(20, gibbous.random_polyagamma, b, z, seed=rng)
        theirs = nanoseconds(3, polyagamma.random_polyagamma, b, z, random_state=rng)
        lines.append([label, f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.1f}"])
    print(f"Nanoseconds a draw, on {gibbous._core.instruction_set}\n")
    print(markdown(["b", "gibbous", f"polyagamma {polyagamma.__version__}", "Ratio"], lines))


if __name__ == "__main__":
    main()
