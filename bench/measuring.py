"""What the scripts measure, and how they print it."""

import re
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def timed(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    """What the call returns, and its CPU seconds."""
    start = time.process_time()
    return call(*arguments, **keywords), time.process_time() - start


def heard(
    category: type[Warning], call: Callable[..., Any], *arguments: Any, **keywords: Any
) -> tuple[Any, list[str]]:
    """What the call returns, and the messages of its warnings of this category. Others are dropped."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call(*arguments, **keywords)
    return result, [str(warning.message) for warning in caught if warning.category is category]


def megabytes(field: str = "VmHWM") -> float:
    """This process's peak resident memory on Linux, or with "VmRSS" its present one."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def markdown(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
