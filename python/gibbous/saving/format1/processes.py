"""Format 1's partition processes."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record

STEPS: dict[str, Step] = {
    "DirichletProcess": as_record("dirichlet_process"),
    "PitmanYor": as_record("pitman_yor"),
    "NGGP": as_record("nggp"),
}
