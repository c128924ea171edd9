"""Runs each sampler on each case, and measures its draws with the acceptance folder's ESS."""

import tempfile
import time
from argparse import Namespace
from pathlib import Path

import numpy as np

from .problems import CASES
from .store import Record, Results, in_subprocess

PROBABILITIES = (0.1, 0.5, 0.9)
EFFECTS_COMPARED = 12


def quantiles_and_errors(draws: np.ndarray) -> tuple[list[float], list[float]]:
    """Each column's quantiles, and their Monte Carlo standard errors (Vehtari et al. 2021)."""
    from measures import ess

    values, errors = [], []
    for column in np.split(draws, draws.shape[2], axis=2):
        for p in PROBABILITIES:
            values.append(np.quantile(column, p))
            spread = np.sqrt(p * (1 - p) / ess(column <= values[-1])[0])
            low, high = np.quantile(column, np.clip([p - 2 * spread, p + 2 * spread], 0, 1))
            errors.append((high - low) / 4)
    return values, errors


def run_once(case: str, sampler: str, seed: int, options: Namespace) -> Record:
    from measures import smallest_ess

    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder) / "draws.npz", time.perf_counter()
        record = in_subprocess("run", case, sampler, seed, options.data, options.acceptance, path)
        record["elapsed"] = time.perf_counter() - start
        with np.load(path) as saved:
            draws, is_effect = saved["draws"], saved["is_effect"]
    if len(is_effect) != draws.shape[2]:
        raise ValueError(f"{sampler} reports {draws.shape[2]} columns on {case}, not {len(is_effect)}")
    effects = np.flatnonzero(is_effect)
    compared = np.r_[np.flatnonzero(~is_effect), effects[:: -(len(effects) // -EFFECTS_COMPARED)]]
    record["ess"], record["worst_column"] = smallest_ess(draws)
    record["quantiles"], record["errors"] = quantiles_and_errors(draws[:, :, compared])
    return record | {"chains": len(draws)}


def measure(results: Results, options: Namespace) -> None:
    """gibbous's record is its median run of three seeds; a peer's is its one run."""
    for name in options.chosen(CASES):
        for sampler in ("gibbous", *CASES[name].peers):
            asked = not options.samplers or {sampler, sampler.partition(":")[0]} & set(options.samplers)
            if asked and results.wants("peers", name, sampler):
                seeds = (1, 2, 3) if sampler == "gibbous" else (1,)
                runs = sorted((run_once(name, sampler, seed, options) for seed in seeds), key=rate)
                results.add("peers", name, runs[len(runs) // 2] | {"rates": list(map(rate, runs))}, sampler)


def rate(record: Record) -> float:
    return record["ess"] / record["seconds"]


def seconds_to_400(record: Record) -> float:
    """Start-up, and then as much of the run as gives an ESS of 400: at least one whole chain."""
    return record["start_up"] + record["seconds"] * max(400 / record["ess"], 1 / record["chains"])


def largest_gap(one: Record, other: Record) -> float:
    """Between two runs' quantiles, in Monte Carlo standard errors."""
    gaps = np.subtract(one["quantiles"], other["quantiles"]) / np.hypot(one["errors"], other["errors"])
    return float(np.abs(gaps).max())
