"""iRacing's telemetry files. Variables are found by name, since each car logs its own set."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import cos, hypot, isfinite, radians
from struct import Struct

from seatloop.errors import InputError
from seatloop.games.chassis import Chassis
from seatloop.games.motion import LONGEST_STEP_S, overshot
from seatloop.inputs.recording import Recording, recording
from seatloop.inputs.source import ByteReader, Source
from seatloop.rotations import from_angles, rotate
from seatloop.samples import Interruption, Surface, TelemetrySample, Vector

MAX_VARIABLES = 4096
MAX_RECORD_BYTES = 1 << 16
MAX_PREAMBLE_BYTES = 16 << 20

_HEADER = Struct("<i 4x i 12x 2i 4x i 12x i 84x i")
_VARIABLE = Struct("<2i 8x 32s 96x")
_TYPES = tuple(Struct("<" + code) for code in "B?iIfd")
_VERSIONS = (1, 2)
_REQUIRED = ("SessionTime", "VelocityX", "VelocityY", "VelocityZ", "Roll", "Pitch", "Yaw")
_RATES = ("RollRate", "PitchRate", "YawRate")
_PLACE = ("Lat", "Lon", "Alt")
_OTHERS = ("Throttle", "Brake", "HandbrakeRaw", "IsOnTrack", "PlayerCarTowTime")
_WHEELS = ("LF", "RF", "LR", "RR")
_DAMPERS = tuple(f"{wheel}shockDefl" for wheel in _WHEELS)
_RUMBLES = tuple(f"Tire{wheel}_RumblePitch" for wheel in _WHEELS)
_CHASSIS = ("Gear", "RPM", "PlayerTrackSurfaceMaterial", *_DAMPERS, *_RUMBLES)
_LOOSE = (7, 8, *range(15, 26))
_METRES_A_DEGREE = 111_200

Record = dict[str, float]


@dataclass(frozen=True, slots=True)
class _Layout:
    tick_s: float
    start: int
    record_bytes: int
    record_count: int
    variables: dict[str, tuple[Struct, int]]


def open_ibt(source: Source) -> Recording | None:
    if len(source.head) < _HEADER.size:
        return None
    version, rate_hz, variable_count, *_ = _HEADER.unpack_from(source.head)
    if version not in _VERSIONS or not 0 < rate_hz <= 1000 or variable_count <= 0:
        return None
    layout = _layout(source)
    return recording(
        source, "iRacing telemetry file", "telemetry", lambda: _samples(source, layout), "iracing"
    )


def _layout(source: Source) -> _Layout:
    _, rate_hz, count, table_at, record_bytes, start, records = _HEADER.unpack_from(source.head)
    table_end = table_at + count * _VARIABLE.size
    if not (
        count <= MAX_VARIABLES
        and 0 < record_bytes <= MAX_RECORD_BYTES
        and 0 < table_at < table_end <= start <= MAX_PREAMBLE_BYTES
    ):
        raise _damaged(source, f"its header claims {count:,} variables in {record_bytes:,} bytes")
    table = ByteReader(source).take(table_end)[table_at:]
    if len(table) < table_end - table_at:
        raise _damaged(source, "it ends before its first sample")
    variables = {}
    for type_code, offset, padded_name in _VARIABLE.iter_unpack(table):
        name = padded_name.partition(b"\0")[0].decode("latin-1")
        if name in _REQUIRED + _RATES + _PLACE + _OTHERS + _CHASSIS:
            known = 0 <= type_code < len(_TYPES)
            if not known or not 0 <= offset <= record_bytes - _TYPES[type_code].size:
                raise _damaged(source, f"{name} lies outside its records")
            variables[name] = (_TYPES[type_code], offset)
    if missing := [name for name in _REQUIRED if name not in variables]:
        raise _damaged(source, f"it lacks {', '.join(missing)}")
    return _Layout(1 / rate_hz, start, record_bytes, records, variables)


def _records(source: Source, layout: _Layout) -> Iterator[Record]:
    reader = ByteReader(source)
    reader.take(layout.start)
    count = 0
    # The count is written last, so it is 0 in the file of a game that crashed.
    while not 0 < layout.record_count == count:
        content = reader.take(layout.record_bytes)
        if len(content) < layout.record_bytes:
            if content or count < layout.record_count:
                source.warn_of_cut()
            return
        count += 1
        record = {
            name: float(field.unpack_from(content, offset)[0])
            for name, (field, offset) in layout.variables.items()
        }
        record = {k: value for k, value in record.items() if k not in _CHASSIS or isfinite(value)}
        if isfinite(sum(record.values())):
            yield record
        else:
            source.warn("Records with a non-finite value were skipped.")


def _samples(source: Source, layout: _Layout) -> Iterator[TelemetrySample]:
    previous, time_s = None, 0.0
    for record in _records(source, layout):
        interruption = _state(record)
        if previous:
            step_s = record["SessionTime"] - previous["SessionTime"]
            if step_s == 0:
                continue
            time_s += step_s if step_s > 0 else layout.tick_s
            interruption = interruption or _break_between(previous, record, step_s)
        previous = record
        _, vx, vy, vz, roll, pitch, yaw = (record[name] for name in _REQUIRED)
        yield TelemetrySample(
            time_s=time_s,
            velocity_mps=rotate(from_angles(roll, pitch, yaw), (vx, vy, vz)),
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
            rates_radps=_vector(record, _RATES),
            throttle=record.get("Throttle"),
            brake=record.get("Brake"),
            handbrake=record.get("HandbrakeRaw"),
            interruption=interruption,
            **_chassis(record),
        )


def _chassis(record: Record) -> Chassis:
    chassis = Chassis(rpm=record.get("RPM"))
    if "Gear" in record:
        chassis["gear"] = round(record["Gear"])
    if record.keys() >= set(_DAMPERS):
        chassis["suspension_m"] = tuple(record[name] for name in _DAMPERS)
    if material := record.get("PlayerTrackSurfaceMaterial"):
        ground = Surface.LOOSE if material in _LOOSE else Surface.ROAD
        chassis["surface"] = tuple(Surface.KERB if record.get(n) else ground for n in _RUMBLES)
    return chassis


def _state(record: Record) -> Interruption | None:
    if record.get("PlayerCarTowTime", 0) > 0:
        return Interruption.RECOVERY
    return None if record.get("IsOnTrack", True) else Interruption.MENU


def _break_between(before: Record, after: Record, step_s: float) -> Interruption | None:
    if step_s < 0:
        return Interruption.RESTART
    if step_s > LONGEST_STEP_S:
        return Interruption.GAP
    start, end = _vector(before, _PLACE), _vector(after, _PLACE)
    if start is None or end is None:
        return None
    north_m = (end[0] - start[0]) * _METRES_A_DEGREE
    east_m = (end[1] - start[1]) * _METRES_A_DEGREE * cos(radians(start[0]))
    speed_mps = max(hypot(r["VelocityX"], r["VelocityY"], r["VelocityZ"]) for r in (before, after))
    moved = overshot((0.0, 0.0, start[2]), (east_m, north_m, end[2]), speed_mps, step_s)
    return Interruption.RECOVERY if moved else None


def _vector(record: Record, names: tuple[str, str, str]) -> Vector | None:
    x, y, z = (record.get(name) for name in names)
    return None if x is None or y is None or z is None else (x, y, z)


def _damaged(source: Source, cause: str) -> InputError:
    return InputError(
        f"{source.name} looks like an iRacing file, but {cause}. "
        "Copy it again once the session has ended."
    )
