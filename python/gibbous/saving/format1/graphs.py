"""Format 1's graphs and grids of times."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "Graph": as_record("graph", add={"was_standardised": False}),
    "TimeGrid": as_record("time_grid"),
}
