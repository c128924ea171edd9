"""Simulation-based calibration (Talts and others 2018) of every family, wrapper and term.

It rewrites docs/calibration.md and its picture, and exits with 1 unless all is well. Ranks are kept under
build/, for each build of the extension, so a run that was stopped goes on where it was.
"""

import argparse
import hashlib
import json
import sys
import time
from pathlib import Path

import cases
import page
import ranks

import gibbous

ROOT = Path(__file__).parents[2]
IN_A_ROUND = 10  # replicates of each case


def store_path():
    sources = (Path(module.__file__).read_bytes() for module in (gibbous._core, cases, ranks))
    return ROOT / "build" / f"calibration-{hashlib.sha256(b''.join(sources)).hexdigest()[:12]}.jsonl"


def run(store, n_rounds, most_seconds):
    """A record for each case and round. It starts no round that seems not to fit in the time."""
    records = [json.loads(line) for line in store.read_text().splitlines()] if store.exists() else []
    done = {(record["case"], record["round"]) for record in records}
    for number in range(n_rounds):
        spent = sum(record["seconds"] for record in records if record["round"] < number)
        if number and spent * (number + 2) / number > most_seconds:
            break
        print(f"round {number + 1} of {n_rounds}, after {spent / 60:.1f} CPU minutes", flush=True)
        for case in cases.MODELS + cases.CONTROLS:
            if (case.name, number) in done:
                continue
            start, fits = time.process_time(), list(ranks.replicates(case, IN_A_ROUND // case.rarity, number))
            seconds = time.process_time() - start
            records.append({"case": case.name, "round": number, "seconds": seconds, "fits": fits})
            with store.open("a") as file:
                print(json.dumps(records[-1]), file=file)
    return [record for record in records if record["round"] < n_rounds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=400, help="the most of each model")
    parser.add_argument("--minutes", type=float, default=17, help="of CPU time, in which the fits must end")
    parser.add_argument("--output", type=Path, default=ROOT / "docs")
    options, store = parser.parse_args(), store_path()
    store.parent.mkdir(exist_ok=True)
    records = run(store, -(-options.replicates // IN_A_ROUND), 60 * options.minutes)
    return int(not page.write(records, options.output))


if __name__ == "__main__":
    sys.exit(main())
