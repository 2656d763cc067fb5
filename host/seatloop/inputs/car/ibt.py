"""iRacing's telemetry files."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from math import cos, hypot, isfinite, radians
from struct import Struct

from seatloop.errors import InputError
from seatloop.games.fields import JunkError
from seatloop.games.maps import FileMap
from seatloop.games.motion import LONGEST_STEP_S, overshot
from seatloop.games.titles import iracing_records as records
from seatloop.games.titles.iracing_records import Record, Variables
from seatloop.inputs.recording import Recording, recording, without_glitches
from seatloop.inputs.source import ByteReader, Source
from seatloop.rotations import from_angles, rotate
from seatloop.samples import Interruption, TelemetrySample, Vector

MAX_PREAMBLE_BYTES = 16 << 20

_HEADER = Struct("<i 4x i 12x 4i 12x i 84x i")
_VERSIONS = (1, 2)
_REQUIRED = ("SessionTime", "VelocityX", "VelocityY", "VelocityZ", "Roll", "Pitch", "Yaw")
_RATES = ("RollRate", "PitchRate", "YawRate")
_PLACE = ("Lat", "Lon", "Alt")
_METRES_A_DEGREE = 111_200


@dataclass(frozen=True, slots=True)
class _Layout:
    tick_s: float
    start: int
    record_bytes: int
    record_count: int
    variables: Variables


def open_ibt(source: Source) -> Recording | None:
    if len(source.head) < _HEADER.size:
        return None
    version, rate_hz, variable_count, _, buffers, *_ = _HEADER.unpack_from(source.head)
    if version not in _VERSIONS or not 0 < rate_hz <= 1000 or variable_count <= 0:
        return None
    if buffers > 1:
        return recording(
            source, "copy of iRacing's live map", "telemetry", lambda: _ticks(source), "iracing"
        )
    layout = _layout(source)

    def samples() -> Iterator[TelemetrySample]:
        return without_glitches(_samples(source, layout), source)

    return recording(source, "iRacing telemetry file", "telemetry", samples, "iracing")


def _ticks(source: Source) -> Iterator[TelemetrySample]:
    """The few that a map holds, which are enough to show whether it can be read."""
    # Late, since they bring in pydantic.
    from seatloop.games.settings import shipped_settings
    from seatloop.games.titles.iracing import IRacingDecoder

    decoder = IRacingDecoder(source.game_settings.get("iracing") or shipped_settings("iracing"))
    with closing(FileMap(source.path)) as memory, suppress(JunkError):
        for packet in decoder.copy([memory], is_at_rest=True):
            yield from decoder.feed(packet, 0.0)
    yield from decoder.flush()


def _layout(source: Source) -> _Layout:
    _, rate_hz, count, table_at, _, record_bytes, start, total = _HEADER.unpack_from(source.head)
    table_end = table_at + count * records.VARIABLE.size
    if not (
        count <= records.MAX_VARIABLES
        and 0 < record_bytes <= records.MAX_RECORD_BYTES
        and 0 < table_at < table_end <= start <= MAX_PREAMBLE_BYTES
    ):
        raise _damaged(source, f"its header claims {count:,} variables in {record_bytes:,} bytes")
    table = ByteReader(source).take(table_end)[table_at:]
    if len(table) < table_end - table_at:
        raise _damaged(source, "it ends before its first sample")
    try:
        variables = records.variables_in(table, record_bytes, _REQUIRED + _RATES + _PLACE)
    except ValueError as error:
        raise _damaged(source, str(error)) from None
    if missing := [name for name in _REQUIRED if name not in variables]:
        raise _damaged(source, f"it lacks {', '.join(missing)}")
    return _Layout(1 / rate_hz, start, record_bytes, total, variables)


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
        record = records.record_from(content, layout.variables)
        if isfinite(sum(record.values())):
            yield record
        else:
            source.warn("Records with a non-finite value were skipped.")


def _samples(source: Source, layout: _Layout) -> Iterator[TelemetrySample]:
    previous, time_s = None, 0.0
    for record in _records(source, layout):
        interruption = records.state_of(record)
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
            interruption=interruption,
            **records.details_of(record),
        )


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
