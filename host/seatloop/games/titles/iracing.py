"""iRacing's live map, with the six steps of physics that each of its ticks holds.

Motion comes from its accelerometer, which feels collisions. It has no position to show a reset, so
hits are sought in the velocity only where steps are missing.
"""

import re
from contextlib import suppress
from functools import lru_cache
from math import hypot
from struct import Struct

from seatloop.games.cleaning.clocks import GameClock, LossEstimate
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.fields import LARGEST_VALUE, JunkError, require, unpack
from seatloop.games.maps import Map
from seatloop.games.memory import MemoryDecoder, bytes_in, numbers_in
from seatloop.games.settings import GameSettings
from seatloop.games.titles import iracing_records as records
from seatloop.games.titles.iracing_records import SUBSTEPS, Record, Variables
from seatloop.rotations import added, from_angles, product, rotate, scaled, to_angles
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector

_HEADER = Struct("<2i 16x 4i")
_SESSION_TEXT = Struct("<12x 3i")  # how often it has changed, its capacity and its offset
_SLOT, _SLOTS_AT, _MOST_SLOTS = Struct("<3i 4x"), 48, 4
_TABLE_BYTES = Struct("<I")
_MOST_TEXT_BYTES = 1 << 20
_VERSION, _CONNECTED = 2, 1
_SUBSTEP_S = 1 / 360
_FORCE = ("LongAccel", "LatAccel", "VertAccel")
_VELOCITY = ("VelocityX", "VelocityY", "VelocityZ")
_RATES = ("RollRate", "PitchRate", "YawRate")
_ANGLES = ("Roll", "Pitch", "Yaw")
_REQUIRED = ("SessionTime", *_FORCE, *_VELOCITY, *_RATES, *_ANGLES)
_ARRAYS = tuple(f"{name}_ST" for name in (*_FORCE, *_VELOCITY, *_RATES))


class IRacingDecoder(MemoryDecoder):
    """A packet is the length of the table of variables, that table, and one record."""

    map_names = ("IRSDKMemMapFileName",)

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = GameClock(self.counts)
        self._losses = LossEstimate(self.counts)
        self._hits = HitFinder(clock_error_s=0.0)
        self._session_text: tuple[int, ...] = ()
        self._car: str | None = None

    def counter(self, maps: list[Map]) -> bytes:
        return bytes_in(maps[0], _SLOTS_AT, _MOST_SLOTS * _SLOT.size)

    def copy(self, maps: list[Map], *, is_at_rest: bool = False) -> list[bytes]:
        """The oldest buffer is the next to be written, so it is safe only in a map at rest."""
        (memory,) = maps
        version, status, count, table_at, buffers, record_bytes = numbers_in(memory, _HEADER)
        if version != _VERSION or not status & _CONNECTED:
            return []
        require(count <= records.MAX_VARIABLES and record_bytes <= records.MAX_RECORD_BYTES)
        table = bytes_in(memory, table_at, count * records.VARIABLE.size)
        self._find_car(memory)
        slots = sorted(
            numbers_in(memory, _SLOT, _SLOTS_AT + index * _SLOT.size)
            for index in range(min(buffers, _MOST_SLOTS))
        )
        # Newer builds also write a buffer's tick before its data. Older ones leave that at 0.
        return [
            _TABLE_BYTES.pack(len(table)) + table + bytes_in(memory, offset, record_bytes)
            for tick, offset, begun_tick in (slots if is_at_rest else slots[1:] or slots)
            if tick > 0 and begun_tick in (0, tick)
        ]

    def _find_car(self, memory: Map) -> None:
        """Only the session's text names the car. It is long, so it is read once for each change."""
        before, self._session_text = self._session_text, tuple(numbers_in(memory, _SESSION_TEXT))
        _, capacity, offset = self._session_text
        if self._session_text != before and min(capacity, offset) > 0:
            with suppress(JunkError):  # a bad text costs the name, and never the motion
                self._car = _car_in(bytes_in(memory, offset, min(capacity, _MOST_TEXT_BYTES)))

    def _parse(self, packet: bytes) -> Record:
        end = _TABLE_BYTES.size + unpack(_TABLE_BYTES, packet)[0]
        table, content = packet[_TABLE_BYTES.size : end], packet[end:]
        record = records.record_from(content, _variables(table, len(content)))
        require(hypot(*record.values()) < LARGEST_VALUE)
        return record

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        record = self._parse(packet)
        moment = self._clock.place(record["SessionTime"], arrival_s)
        if moment is None:
            return []
        time_s, interval_s, interruption = moment
        if interruption := interruption or records.state_of(record):
            self._hits.forget()
            return [TelemetrySample(time_s=time_s, interruption=interruption)]
        if interval_s:
            self._losses.note(interval_s)
        has_arrays = all(f"{name}[0]" in record for name in _ARRAYS)
        count = max(1, min(SUBSTEPS, round(interval_s / _SUBSTEP_S))) if has_arrays else 1
        self.delay_s = (count - 1) * _SUBSTEP_S
        steps_s = [interval_s - self.delay_s, *[_SUBSTEP_S] * (count - 1)]
        return [
            self._sample(record, time_s, back, step_s)
            for back, step_s in zip(reversed(range(count)), steps_s, strict=True)
        ]

    def _sample(self, record: Record, time_s: float, back: int, step_s: float) -> TelemetrySample:
        """The one that came `back` steps before the record's own time."""
        suffix = f"_ST[{SUBSTEPS - 1 - back}]" if back else ""
        force, velocity, rates = (_vector(record, n, suffix) for n in (_FORCE, _VELOCITY, _RATES))
        # The angles have no arrays, so they are wound back by the rates.
        wound_back = from_angles(*scaled(rates, -back * _SUBSTEP_S))
        attitude = product(from_angles(*_vector(record, _ANGLES)), wound_back)
        roll, pitch, yaw = to_angles(attitude)
        reported_mps2 = added(force, attitude[2], -GRAVITY_MPS2)
        return TelemetrySample(
            time_s=time_s - back * _SUBSTEP_S,
            acceleration_mps2=self._hits.reconcile(
                rotate(attitude, velocity),
                attitude,
                reported_mps2,
                step_s,
                finds_hits=step_s > 1.5 * _SUBSTEP_S,
                sees_resets=False,
            ),
            forward_speed_mps=velocity[0],
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
            rates_radps=rates,
            car=self._car,
            **records.details_of(record),
        )


def _car_in(session_text: bytes) -> str | None:
    drivers = session_text.partition(b"\0")[0].partition(b"DriverInfo:")[2].decode("latin-1")
    player = re.search(r"DriverCarIdx: (\d+)", drivers)
    entry = re.search(rf"- CarIdx: {player[1]}\s", drivers) if player else None
    path = re.search(r"CarPath: ([^\r\n]{1,64})", drivers[entry.end() :]) if entry else None
    return path[1] if path else None


@lru_cache(maxsize=2)
def _variables(table: bytes, record_bytes: int) -> Variables:
    require(len(table) % records.VARIABLE.size == 0)
    try:
        variables = records.variables_in(table, record_bytes, _REQUIRED + _ARRAYS)
    except ValueError:
        raise JunkError from None
    require(variables.keys() >= set(_REQUIRED))
    return variables


def _vector(record: Record, names: tuple[str, str, str], suffix: str = "") -> Vector:
    x, y, z = (record[name + suffix] for name in names)
    return (x, y, z)


DECODER = IRacingDecoder
