"""The records' tags and fields are the file format, so no change to them may go unnoticed.

`python tests/saving/test_schema.py` rewrites schema.txt. Once a format is released, its records may be
added to, but a change to one needs a new format number and an upgrade.
"""

import re
from pathlib import Path

import pytest

import gibbous
from gibbous.saving.records import record_of, schema

WRITTEN = Path(__file__).with_name("schema.txt")


def schema_text():
    return "\n".join(f"{tag}: {' '.join(fields)}\n" for tag, fields in schema().items())


def test_the_records_are_those_written_down():
    assert schema_text() == WRITTEN.read_text()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_record_is_in_some_saved_case(tmp_path):
    from saved_cases import CASES  # not on the path when this file is run as a script

    seen = set()
    for make in CASES.values():
        make().save(tmp_path / "fit")
        seen |= set(re.findall(rb'"record": \["(\w+)"', (tmp_path / "fit").read_bytes()))
    assert schema().keys() - {tag.decode() for tag in seen} <= {"lkj_prior"}  # a term keeps only its eta


def test_an_attribute_without_a_field_is_not_lost_in_silence():
    graph = gibbous.Graph({"a": ["b"], "b": ["a"]})
    graph.colour = "red"
    with pytest.raises(TypeError, match="no field for colour"):
        record_of(graph)


def test_a_users_subclass_is_not_saved_as_its_base():
    class Mine(gibbous.Graph):
        pass

    with pytest.raises(TypeError, match="a Mine cannot be saved"):
        record_of(Mine({"a": ["b"], "b": ["a"]}))


if __name__ == "__main__":
    WRITTEN.write_text(schema_text())
