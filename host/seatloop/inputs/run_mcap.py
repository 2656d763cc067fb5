"""The input of an earlier run, from its run.mcap."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from seatloop.errors import InputError
from seatloop.inputs.recording import Carriage, Kind, Recording, recording
from seatloop.inputs.source import ByteReader, Source
from seatloop.samples import ImuSample, Interruption, Sample, Surface, TelemetrySample

RUN_VERSION = 1
METADATA = "seatloop"
GAME_METADATA = "seatloop-game"
TOPICS: dict[type, str] = {TelemetrySample: "/telemetry", ImuSample: "/imu"}

_MAGIC = b"\x89MCAP0\r\n"
_MAX_RECORD_BYTES = 16 << 20
_MAX_ZIPPED_BYTES = 64 << 20


def open_run(source: Source) -> Recording | None:
    source = _unzipped(source)
    if not source.head.startswith(_MAGIC):
        return None
    facts = _facts(source)
    first = next(_samples(source), None)
    if first is None:
        raise InputError(
            f"{source.name} holds no telemetry or IMU input to replay. Its run was driven by "
            "actuator positions, or stopped before any input came."
        )
    kind: Kind = "imu" if isinstance(first, ImuSample) else "telemetry"
    game = facts.get("game") or None
    opened = recording(source, "seatloop run", kind, lambda: _samples(source), game)
    return replace(opened, carriage=_carriage(source)) if kind == "imu" else opened


def recorded_rig(path: Path) -> dict[str, Any] | None:
    """The tables of a run's profile that don't belong to its board. None for any other file."""
    source = _unzipped(Source(path))
    if not source.head.startswith(_MAGIC):
        return None
    return _rig_in(source, _facts(source))


def recorded_games(path: Path) -> dict[str, dict[str, Any]]:
    """The same for each game, of a drive that followed the driver from one to the next."""
    from mcap.records import Metadata

    source = _unzipped(Source(path))
    records = _records(source, opens_chunks=False) if source.head.startswith(_MAGIC) else ()
    return {
        record.metadata.get("game", ""): _rig_in(source, record.metadata)
        for record in records
        if isinstance(record, Metadata) and record.name == GAME_METADATA
    }


def _rig_in(source: Source, facts: dict[str, str]) -> dict[str, Any]:
    with _profile_of(source, facts) as profile:
        names = ["rig", "actuators", "cueing", "estimator", "crash", "safety", "plant"]
        names += [name for name in ("effects", "extras", "motor", "payload") if name in profile]
        return {name: profile[name] for name in names}


def _unzipped(source: Source) -> Source:
    """The run in a selftest.zip. Any other source is returned as it is."""
    if not source.head.startswith(b"PK") or "summary.json" not in source.files:
        return source
    if "run.mcap" not in source.files:
        raise InputError(
            f"{source.name} holds no run.mcap to replay, as its test ended before the lap. Unzip "
            "it, and open report.html."
        )
    return source.files["run.mcap"]


def _carriage(source: Source) -> Carriage:
    """As the run took it. One that names none had the hand's filter."""
    with _profile_of(source, _facts(source)) as profile:
        imu = profile["imu"]
        return (
            Carriage("car", bool(imu["level"]))
            if imu.get("carried_by") == "car"
            else Carriage("hand")
        )


@contextmanager
def _profile_of(source: Source, facts: dict[str, str]) -> Iterator[Any]:
    try:
        yield json.loads(facts["profile"])
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"The profile in {source.name} is damaged. Name one with --rig.") from None


def _facts(source: Source) -> dict[str, str]:
    from mcap.records import Message, Metadata

    for record in _records(source):
        if isinstance(record, Metadata) and record.name == METADATA:
            version = record.metadata.get("version")
            if version != str(RUN_VERSION):
                raise InputError(
                    f"{source.name} is a version {version} recording, and this seatloop reads "
                    f"version {RUN_VERSION}. Upgrade seatloop."
                )
            return record.metadata
        if isinstance(record, Message):
            break
    raise InputError(f"{source.name} is an MCAP file, but not one that seatloop wrote.")


def _samples(source: Source) -> Iterator[Sample]:
    from mcap.records import Channel, Message

    kinds = {topic: kind for kind, topic in TOPICS.items()}
    channels: dict[int, type | None] = {}
    first_kind, start_s = None, None
    for record in _records(source):
        if isinstance(record, Channel):
            channels[record.id] = kinds.get(record.topic)
        elif isinstance(record, Message) and (kind := channels.get(record.channel_id)):
            first_kind = first_kind or kind
            try:
                values = {name: _revived(name, v) for name, v in json.loads(record.data).items()}
                start_s = values["time_s"] if start_s is None else start_s
                sample = kind(**values | {"time_s": values["time_s"] - start_s})
            except (AttributeError, KeyError, TypeError, ValueError, RecursionError, OverflowError):
                raise InputError(
                    f"{source.name} holds a damaged sample. Use another copy."
                ) from None
            if kind is first_kind:
                yield sample


def _revived(name: str, value: Any) -> Any:
    if name == "interruption":
        return Interruption(value)
    if name == "touching":
        return tuple(map(str, value))
    if name == "damage_is_partial":
        return bool(value)
    if name in ("car", "game"):
        return str(value)
    if name == "gear":
        return int(value)
    if name == "surface":
        return tuple(Surface(part) for part in _four(value))
    if name in ("suspension_m", "slip"):
        return tuple(map(float, _four(value)))
    if name.endswith(("_mps2", "_radps", "velocity_mps", "position_m")):
        x, y, z = map(float, value)
        return (x, y, z)
    return float(value)


def _four(values: Any) -> tuple[Any, ...]:
    front_left, front_right, rear_left, rear_right = values
    return front_left, front_right, rear_left, rear_right


def _records(source: Source, *, opens_chunks: bool = True) -> Iterator[object]:
    from mcap.records import Chunk
    from mcap.stream_reader import StreamReader, breakup_chunk

    try:
        with _opened(source) as file:
            reader = StreamReader(file, emit_chunks=True, record_size_limit=_MAX_RECORD_BYTES)
            for record in reader.records:
                if not (opens_chunks and isinstance(record, Chunk)):
                    yield record
                elif _is_modest(record):
                    yield from breakup_chunk(record, validate_crc=True)
                else:
                    raise InputError(
                        f"{source.name} has a chunk that unpacks to over {_MAX_RECORD_BYTES >> 20} "
                        "MB, or in a way that seatloop never writes. Use another copy."
                    )
    except InputError:
        raise
    except Exception:  # the library and its decompressor raise many kinds
        source.warn("The recording is cut short or damaged, and was read up to that point.")


def _opened(source: Source) -> IO[bytes]:
    if source.member is None:
        return source.path.open("rb")
    content = ByteReader(source).take(_MAX_ZIPPED_BYTES + 1)
    if len(content) > _MAX_ZIPPED_BYTES:
        raise InputError(f"{source.name} is over {_MAX_ZIPPED_BYTES >> 20} MB. Unzip it first.")
    return io.BytesIO(content)


def _is_modest(chunk: Any) -> bool:
    import zstandard

    if chunk.compression != "zstd":
        return not chunk.compression
    size: int = max(chunk.uncompressed_size, zstandard.frame_content_size(chunk.data))
    return size <= _MAX_RECORD_BYTES
