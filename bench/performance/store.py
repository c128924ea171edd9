"""The results file, a JSON record a line, and the new process that each measurement runs in."""

import json
import multiprocessing
import platform
import re
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

FILE = Path(__file__).with_name("results.jsonl")
Record = dict[str, Any]


class Job(NamedTuple):
    part: str  # the module, whose measure(case, sampler) gives the record
    case: str
    sampler: str = "gibbous"  # a package, and after a colon any options


class Results:
    """A record for each job that has run."""

    def __init__(self, path: Path = FILE) -> None:
        self.path = path

    @property
    def records(self) -> dict[Job, Record]:
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return {Job(*job): record for job, record in map(json.loads, lines)}

    def of(self, part: str) -> dict[str, dict[str, Record]]:
        """By case and sampler."""
        found: dict[str, dict[str, Record]] = {}
        for job, record in self.records.items():
            if job.part == part:
                found.setdefault(job.case, {})[job.sampler] = record
        return found

    def add(self, job: Job, record: Record) -> None:
        rounded = json.loads(json.dumps(record), parse_float=lambda text: float(f"{float(text):.5g}"))
        items = sorted((self.records | {job: rounded}).items())
        self.path.write_text("".join(json.dumps(item, separators=(",", ":")) + "\n" for item in items))


def machine() -> str:
    processor = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    name = processor.get("model name", platform.machine())
    return f"{name} (family {processor.get('cpu family', 'unknown')}), Python {platform.python_version()}"


def _measure(job: Job) -> Record:
    warnings.simplefilter("ignore")
    return import_module(f".{job.part}", __package__).measure(job.case, job.sampler)


def run(job: Job) -> Record:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, job).result() | {"machine": machine()}


def median_run(
    run_once: Callable[[int], Record], key: Callable[[Record], float], seconds: float = 10
) -> Record:
    """Of the seeds 1, 2 and 3, or only the first if that takes over `seconds`."""
    runs = [run_once(1)]
    if runs[0]["seconds"] < seconds:
        runs += map(run_once, (2, 3))
    return sorted(runs, key=key)[len(runs) // 2]
