"""The results file, a JSON record a line, and the subprocess that each measurement runs in."""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    "NPROC": "1",  # the size of XLA's thread pools
}

Record = dict[str, Any]


class Results:
    """Records by (part, case, sampler). A later record replaces an earlier one."""

    def __init__(self, path: Path, again: bool = False) -> None:
        self.path, self.again = path, again

    def of(self, part: str) -> dict[tuple[str, str], Record]:
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return {(r["case"], r["sampler"]): r for r in map(json.loads, lines) if r["part"] == part}

    def wants(self, part: str, case: str, sampler: str = "gibbous") -> bool:
        return self.again or (case, sampler) not in self.of(part)

    def add(self, part: str, case: str, figures: Record, sampler: str = "gibbous") -> None:
        record = {"part": part, "case": case, "sampler": sampler, **figures}
        rounded = json.loads(json.dumps(record), parse_float=lambda text: float(f"{float(text):.6g}"))
        with self.path.open("a") as file:
            print(json.dumps(rounded | {"machine": machine()}, separators=(",", ":")), file=file)
        print(*(f"{key}={value}" for key, value in rounded.items() if len(str(value)) < 120), flush=True)


def machine() -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return f"{processor[0]}, {os.cpu_count()} cores, Python {platform.python_version()}"


def in_subprocess(module: str, *arguments: object) -> Record:
    """Runs a module of this package in a new interpreter, and reads the record that it prints last."""
    command = [sys.executable, "-m", f"{__package__}.{module}", *map(str, arguments)]
    output = subprocess.check_output(command, cwd=ROOT, env=os.environ | ONE_THREAD, text=True)
    return json.loads(output.splitlines()[-1])


def cpu_seconds() -> float:
    """Of this process since it started, with the compilers that it ran."""
    return sum(os.times()[:4])


def megabytes(field: str = "VmHWM") -> float:
    """This process's peak resident memory, or with "VmRSS" its present one."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
