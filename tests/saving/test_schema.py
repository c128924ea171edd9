"""The records' tags and fields are the file format, so no change to them may go unnoticed.

`python tests/saving/test_schema.py` rewrites schema.txt. Once a format is released, its records may be
added to, but a change to one needs a new format number and an upgrade.
"""

from pathlib import Path

import pytest

import gibbous
from gibbous.saving.records import record_of, schema

WRITTEN = Path(__file__).with_name("schema.txt")


def schema_text():
    return "\n".join(f"{tag}: {' '.join(fields)}\n" for tag, fields in schema().items())


def test_the_records_are_those_written_down():
    assert schema_text() == WRITTEN.read_text()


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
