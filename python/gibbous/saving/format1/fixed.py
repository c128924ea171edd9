"""Format 1's fixed effects."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "FixedEffects": as_record("fixed_effects"),
}
