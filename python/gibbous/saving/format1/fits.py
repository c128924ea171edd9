"""Format 1's fits, their draws and their settings."""

from __future__ import annotations

from typing import Any

from gibbous.saving.format1.steps import Step, as_record
from gibbous.saving.records import Record


def _moving_streams(step: Step) -> Step:
    """A partition fit counted the random streams that its draws now count."""

    def moved(old: dict[str, Any]) -> Any:
        old["_draws"].fields["n_streams"] = old.pop("_n_streams")
        return step(old)

    return moved


def _risk_partition_fit(old: dict[str, Any]) -> Any:
    """The reader of new rows, which only `ppmx` made, now belongs to the model."""
    if (reader := old.pop("_reader")) is not None:
        del reader.fields["columns"]
        old["model"] = Record("ppmx_model", old["model"].fields | {"reader": reader})
    step = as_record(
        "risk_partition_fit", rename={"_name": "term"}, drop="_n_streams", add={"has_user_modules": False}
    )
    return step(old)


STEPS: dict[str, Step] = {
    "Control": as_record("control", drop="executor", add={"ess": None, "settles": False}),
    "PartitionDraws": as_record("partition_draws", add={"n_streams": 0}),
    "PartitionFit": _moving_streams(as_record("partition_fit")),
    "TablePartitionFit": _moving_streams(
        as_record("table_partition_fit", add={"distances": None, "own_modules": ()})
    ),
    "RiskPartitionFit": _risk_partition_fit,
    "Columns": as_record("stored_columns"),
    "Draws": lambda old: Record("mixed_draws", old | {"warmups": [[] for _ in old["lengths"]]}),
    "Fit": as_record("mixed_fit"),
}
