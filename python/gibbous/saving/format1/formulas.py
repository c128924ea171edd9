"""Format 1's formulas and their readers."""

from __future__ import annotations

from gibbous.saving.format1.steps import Step, as_record
from gibbous.saving.records import Record

STEPS: dict[str, Step] = {
    "Source": as_record("source", drop="origin caller"),
    "Labels": as_record("labels_reader"),
    "Numbers": as_record("numbers_reader"),
    "Matrix": as_record("matrix_reader"),
    "Frame": as_record("frame_reader", add={"computed": []}),
    "Response": as_record("response", add=dict.fromkeys(["upper", "weights", "site", "categories"])),
    "Design": lambda old: Record("design", old | {"further": {}, "offsets": {"offset": old["offsets"]}}),
}
