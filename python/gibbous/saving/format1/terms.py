"""Format 1's random effects and fields."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "RandomIntercept": as_record("random_intercept"),
    "RandomSlopes": as_record("random_slopes"),
    "ICAR": as_record("icar", add={"weight_unit": 1.0}),
    "BYM2": as_record("bym2", add={"weight_unit": 1.0}),
    "Leroux": as_record("leroux", add={"weight_unit": 1.0}),
    "RSR": as_record("rsr", add={"weight_unit": 1.0}),
    "GP": as_record("gp"),
    "RW1": as_record("rw1"),
    "RW2": as_record("rw2"),
    "AR1": as_record("ar1"),
    "IID": as_record("iid"),
    "Seasonal": as_record("seasonal"),
}
