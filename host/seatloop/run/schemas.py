"""The JSON schemas of run.mcap. A plotter offers only the fields that they declare."""

from typing import Any

from pydantic import TypeAdapter

from seatloop.board.records import EventRecord
from seatloop.profile.cueing import CueingSettings

Schema = dict[str, Any]
NUMBER, TEXT = {"type": "number"}, {"type": "string"}


def fields_of(record: type) -> Schema:
    """A record's fields, each with one plain type. Plotters don't follow `anyOf` or `$ref`."""
    schema = TypeAdapter(record).json_schema()

    def plain(part: Schema) -> Schema:
        if "anyOf" in part:  # an optional field
            return plain(part["anyOf"][0])
        if "$ref" in part:
            return plain(schema["$defs"][part["$ref"].rpartition("/")[2]])
        if part["type"] == "array":
            return {"type": "array", "items": plain(part.get("items") or part["prefixItems"][0])}
        if part["type"] == "object":
            fields = {name: plain(field) for name, field in part["properties"].items()}
            return {"type": "object", "properties": fields}
        return {"type": part["type"]}

    fields: Schema = plain(schema)["properties"]
    return fields


def event_fields() -> Schema:
    """The fields of crash, stop and tuning events together."""
    crash = {"event": {"type": "object", "properties": fields_of(EventRecord)}}
    stop = {"name": TEXT, "message": TEXT}
    return {"time_s": NUMBER, "kind": TEXT} | crash | stop | fields_of(CueingSettings)
