"""MoTeC's own log, `.ld`, which many sims' plugins also write.

MoTeC doesn't publish its layout. It is a linked list of channels, each with its own rate.
"""

from collections.abc import Iterator, Sequence
from struct import Struct
from typing import NamedTuple

from seatloop.errors import InputError
from seatloop.inputs.car.loggers import open_car_log
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import ByteReader, Source
from seatloop.inputs.tables.channels import CHANNELS, Channels
from seatloop.inputs.tables.table import Column, Table, key

MAX_BYTES = 1 << 30

_MAGIC = b"\x40\0\0\0"
_FIRST_CHANNEL = Struct("<8x I")
_CHANNEL = Struct("<4x 3I 2x 3H 4h 32s 8s 12s")
_MOST_CHANNELS = 10_000
_TYPES = {(kind, size): f"<i{size}" for kind in (0, 3, 5) for size in (2, 4)}
_TYPES |= {(7, 2): "<f2", (7, 4): "<f4"}
_KNOWN_UNITS = {unit for channel in CHANNELS.values() for unit in channel.units}


class _Channel(NamedTuple):
    next_at: int
    data_at: int
    values: int
    kind: int
    value_bytes: int
    rate_hz: int
    shift: int
    multiplier: int
    scale: int
    decimals: int
    name: bytes
    short_name: bytes
    unit: bytes


def open_motec(source: Source) -> Recording | None:
    if not source.head.startswith(_MAGIC) or len(source.head) < _FIRST_CHANNEL.size:
        return None
    content = ByteReader(source).take(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise _unreadable(source, f"it is over {MAX_BYTES >> 30} GiB, which is the limit")
    channels = [channel for channel in _channels(source, content) if channel.values]
    names = [_text(channel.name) for channel in channels]
    table = Table(
        source, "", 0, names, list(map(key, names)), list(map(_unit, channels)), [""] * len(names)
    )

    def rows(columns: list[Column]) -> Iterator[Sequence[float]]:
        if not columns:
            raise _unreadable(source, "it has no speed or acceleration under a name that is known")
        return _rows(source, content, [(channels[c.index], c.scale) for c in columns])

    return open_car_log(Channels(table), "MoTeC log", {}, read=rows)


def _channels(source: Source, content: bytes) -> Iterator[_Channel]:
    (at,) = _FIRST_CHANNEL.unpack_from(content)
    seen: set[int] = set()
    while at:
        if at in seen or at + _CHANNEL.size > len(content) or len(seen) == _MOST_CHANNELS:
            raise _unreadable(source, "its list of channels is damaged or cut short")
        seen.add(at)
        yield (channel := _Channel(*_CHANNEL.unpack_from(content, at)))
        at = channel.next_at


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("cp1252", "replace").strip()


def _unit(channel: _Channel) -> str:
    """Some writers put it in the place of the short name."""
    short_name = key(_text(channel.short_name))
    return key(_text(channel.unit)) or (short_name if short_name in _KNOWN_UNITS else "")


def _rows(
    source: Source, content: bytes, wanted: list[tuple[_Channel, float]]
) -> Iterator[Sequence[float]]:
    """At the rate of the fastest of the speed and the accelerations. A slower channel is held."""
    import numpy as np  # late, since it is slow to import

    traces = []
    for channel, size in wanted:
        kind = _TYPES.get((channel.kind, channel.value_bytes))
        if not (kind and channel.rate_hz and channel.scale and abs(channel.decimals) < 20):
            raise _unreadable(source, f"{_text(channel.name)!r} is stored in an unknown way")
        count = min(channel.values, (len(content) - channel.data_at) // channel.value_bytes)
        if count <= 0:
            raise _unreadable(source, f"it is cut short before {_text(channel.name)!r}")
        if count < channel.values:
            source.warn_of_cut()
        with np.errstate(invalid="ignore"):  # a float may be a signalling NaN
            raw = np.frombuffer(content, kind, count, channel.data_at).astype(float)
            scaled = raw / channel.scale / 10.0**channel.decimals + channel.shift
            traces.append((scaled * channel.multiplier * size, channel.rate_hz))
    rate_hz = max(each_hz for _, each_hz in traces[:3])
    for row in range(min(len(values) * rate_hz // each_hz for values, each_hz in traces[:3])):
        yield [
            row / rate_hz,
            *(values[min(row * each_hz // rate_hz, len(values) - 1)] for values, each_hz in traces),
        ]


def _unreadable(source: Source, why: str) -> InputError:
    return InputError(
        f"{source.name} is a MoTeC .ld file that can't be read: {why}. Open it in MoTeC i2, and "
        "export it as CSV with the speed and the longitudinal and lateral G."
    )
