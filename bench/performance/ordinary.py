"""The models of bench/sweep.py, each fitted at the defaults."""

import sweep

from .store import Job, Record

SEED = 1
JOBS = [Job("ordinary", term) for term in sweep.TERMS]


def measure(term: str, _sampler: str) -> Record:
    fits = [(model, sweep.measure(*model, SEED)) for model in sweep.models(SEED) if model[1] == term]
    return {
        "fits": [
            {"family": family, "rows": n_rows} | {key: fit[key] for key in ("seconds", "ns", "warns")}
            for (family, _, n_rows), fit in fits
        ]
    }
