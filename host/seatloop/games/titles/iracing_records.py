"""iRacing's variables, which its map and its files lay out alike.

They are found by name, since each car has its own set.
"""

from collections.abc import Collection, Mapping
from math import isfinite
from struct import Struct
from typing import Any

from seatloop.games.chassis import Chassis
from seatloop.samples import Interruption, Surface

MAX_VARIABLES = 4096
MAX_RECORD_BYTES = 1 << 16
VARIABLE = Struct("<3i 4x 32s 96x")
SUBSTEPS = 6
"""A variable whose name ends in `_ST` has this many values, at 360 Hz and oldest first."""

_TYPES = "B?iIfd"
_WHEELS = ("LF", "RF", "LR", "RR")
_DAMPERS = tuple(f"{wheel}shockDefl" for wheel in _WHEELS)
_RUMBLES = tuple(f"Tire{wheel}_RumblePitch" for wheel in _WHEELS)
_CHASSIS = ("Gear", "RPM", "PlayerTrackSurfaceMaterial", *_DAMPERS, *_RUMBLES)
_STATE = ("IsOnTrack", "PlayerCarTowTime", "IsReplayPlaying", "IsInGarage")
_PEDALS = {"throttle": "Throttle", "brake": "Brake", "handbrake": "HandbrakeRaw"}
_LOOSE = (7, 8, *range(15, 26))

Record = dict[str, float]
Variables = Mapping[str, tuple[Struct, int]]


def variables_in(table: bytes, record_bytes: int, motion: Collection[str]) -> Variables:
    """Where `motion` and what this module reads lie in a record. Raises ValueError with a cause.

    The values of an array are named like `LatAccel_ST[0]`.
    """
    variables: dict[str, tuple[Struct, int]] = {}
    for type_code, offset, count, padded_name in VARIABLE.iter_unpack(table):
        name = padded_name.partition(b"\0")[0].decode("latin-1")
        if name not in (*motion, *_CHASSIS, *_STATE, *_PEDALS.values()):
            continue
        names = [f"{name}[{index}]" for index in range(SUBSTEPS)] if count == SUBSTEPS else [name]
        field = Struct("<" + _TYPES[type_code]) if 0 <= type_code < len(_TYPES) else None
        if not field or not 0 <= offset <= record_bytes - field.size * len(names):
            raise ValueError(f"{name} lies outside its records")
        variables |= {each: (field, offset + i * field.size) for i, each in enumerate(names)}
    return variables


def record_from(content: bytes, variables: Variables) -> Record:
    """A bad number in the chassis is left out, so that it costs the effects and not the motion."""
    values = ((name, field.unpack_from(content, at)[0]) for name, (field, at) in variables.items())
    return {name: float(value) for name, value in values if name not in _CHASSIS or isfinite(value)}


def state_of(record: Record) -> Interruption | None:
    if record.get("PlayerCarTowTime", 0) > 0:
        return Interruption.RECOVERY
    if record.get("IsReplayPlaying"):
        return Interruption.REPLAY
    is_driving = record.get("IsOnTrack", True) and not record.get("IsInGarage")
    return None if is_driving else Interruption.MENU


def details_of(record: Record) -> dict[str, Any]:
    """A sample's pedals, and the fields that road effects use."""
    chassis = Chassis(rpm=record.get("RPM"))
    if "Gear" in record:
        chassis["gear"] = round(record["Gear"])
    if record.keys() >= set(_DAMPERS):
        chassis["suspension_m"] = tuple(record[name] for name in _DAMPERS)
    if material := record.get("PlayerTrackSurfaceMaterial"):
        ground = Surface.LOOSE if material in _LOOSE else Surface.ROAD
        chassis["surface"] = tuple(Surface.KERB if record.get(n) else ground for n in _RUMBLES)
    return {**{field: record.get(name) for field, name in _PEDALS.items()}, **chassis}
