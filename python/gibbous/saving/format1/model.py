"""Format 1's mixed model."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "Model": as_record("model"),
}
