"""Format 1's priors."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "Prior": as_record("prior"),
    "Normal": as_record("normal_prior"),
    "LKJ": as_record("lkj_prior"),
}
