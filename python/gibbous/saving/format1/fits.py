"""Format 1's fits, their draws and their settings."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "Control": as_record("control", drop="executor"),
    "PartitionDraws": as_record("partition_draws"),
    "PartitionFit": as_record("partition_fit"),
    "TablePartitionFit": as_record("table_partition_fit"),
    "RiskPartitionFit": as_record(
        "risk_partition_fit", rename={"_name": "term"}, add={"has_user_modules": False}
    ),
    "Columns": as_record("stored_columns"),
    "Draws": as_record("mixed_draws"),
    "Fit": as_record("mixed_fit"),
}
