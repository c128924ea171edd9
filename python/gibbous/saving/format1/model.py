"""Format 1's mixed model."""

from __future__ import annotations

from typing import Any

from gibbous.saving.format1.steps import Step
from gibbous.saving.records import Record


def _model(old: dict[str, Any]) -> Record:
    """It had one predictor, a logit link wherever there were trials, and a prior of r even without an r."""
    name = old["family"]
    likelihood = {
        "name": name,
        "link": "logit" if name == "binomial" else "log",
        "priors": {"r": old["size_prior"]} if name == "neg_binomial_2" else {},
        **dict.fromkeys(["categories", "zeros"]),
        **dict.fromkeys(["has_dispersion", "is_censored", "cuts_at_means"], False),
    }
    observations = {"y": old["y"], "trials": old["trials"], **dict.fromkeys(["upper", "weights", "units"])}
    fields = {
        "likelihood": Record("likelihood", likelihood),
        "observations": Record("observations", observations),
        "predictors": [Record("linear_predictor", {"offset": old["offset"], "terms": old["terms"]})],
        "moves": old["moves"],
    }
    return Record("model", fields)


STEPS: dict[str, Step] = {"Model": _model}
