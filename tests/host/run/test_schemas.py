"""Every field of run.mcap is declared, by a plain type."""

import json

import jsonschema
import pytest
from mcap.reader import NonSeekingReader

from seatloop.inputs import open_recording
from support.commands import seatloop


def closed(schema):
    """So that a field which it doesn't declare is an error."""
    assert schema.keys() <= {"type", "properties", "items"}
    if schema["type"] != "object":
        return schema
    fields = {name: closed(field) for name, field in schema["properties"].items()}
    return schema | {"properties": fields, "additionalProperties": False}


@pytest.mark.slow
def test_each_message_of_a_run_with_a_crash_and_a_stop_fits_its_schema(tmp_path):
    span = ("--start", 2, "--end", 9, "--fault", "emergency-stop@8.6", "--set", "board.rate_hz=250")
    seatloop("check", "car:wall-hit", *span, "--out", tmp_path)
    seen = set()
    with (tmp_path / "run.mcap").open("rb") as file:
        for schema, channel, message in NonSeekingReader(file).iter_messages():
            content = json.loads(message.data)
            if (kind := content.get("kind", channel.topic)) not in seen:
                jsonschema.validate(content, closed(json.loads(schema.data)))
                seen.add(kind)
    assert seen == {"/telemetry", "/trace", "crash", "stop"}
    assert open_recording(str(tmp_path / "run.mcap")).kind == "telemetry"
