"""Saves every fit of tests/support/saved_cases.py, with what it gives, in saved/format-N.

    python tests/saving/make_fixtures.py

Run it once for each format, with the first release that writes it. It never overwrites a file.
"""

import json
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from saved_cases import CASES, FORMAT_1_CASES, posterior_draws, printed_model, results

LONG_RUN = 10_000


def rounded(values, digits):
    return [float(f"{value:.{digits}g}") for value in values]


def remembered(name, fit):
    """The printout's model, the exact results, and the shares of a long run below three cuts of each draw."""
    exact = {
        topic: {"labels": list(map(str, values.index)), "values": rounded(values, 10)}
        for topic, values in results(name, fit).items()
    }
    posterior = {}
    if name != "python_module":
        for quantity, draws in posterior_draws(name, fit.extend(LONG_RUN)).items():
            cuts = rounded(np.quantile(draws, [0.1, 0.5, 0.9]) + 1e-3 * draws.std(), 5)
            posterior[quantity] = {"cuts": cuts, "below": rounded([(draws <= c).mean() for c in cuts], 3)}
    return {"printed": printed_model(fit), "results": exact, "posterior": posterior}


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        CASES["tulpa"]().save(probe := Path(scratch) / "fit")
        with zipfile.ZipFile(probe) as archive:
            number = json.loads(archive.read("gibbous.json"))["format"]
    folder = Path(__file__).parent / "saved" / f"format-{number}"
    folder.mkdir(exist_ok=True)
    for name, make in (CASES | (FORMAT_1_CASES if number == 1 else {})).items():
        if not (path := folder / f"{name}.gibbous").exists():
            fit = make()
            path.with_suffix(".json").write_text(json.dumps(remembered(name, fit)) + "\n")
            fit.save(path)
            print(path.name, flush=True)


if __name__ == "__main__":
    main()
