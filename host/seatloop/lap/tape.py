"""A lap as the board's cueing would hear it, tick by tick. No setting of the cueing changes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from typing import cast

import numpy as np
from numpy.typing import NDArray

from seatloop.board.frames import imu_fields
from seatloop.board.thinning import Thinner, most_samples_hz
from seatloop.effects.reader import RigReader
from seatloop.inputs import Recording
from seatloop.inputs.timing import one_per_tick, part_of
from seatloop.judge.cue.rows import CarWatch
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.reference.motion import Motion
from seatloop.run.summary import InputFacts
from seatloop.samples import ImuSample, TelemetrySample
from seatloop.ticks import RunStart, TickInputs
from seatloop.ticks.readings import Reading
from seatloop.ticks.states import Source
from seatloop_fw import wire

Tape = NDArray[np.void]

CHUNK_S = 8

_SINGLES = ("is_fresh", "is_broken", "in_impact", "in_crash", "blend", "scale")
_TICK = np.dtype(
    [
        *((name, float) for name in ("time_s", "is_counted", "age_s")),
        ("car", float, 6),
        ("effects", float, 3),
        ("extras", float, wire.MAX_EXTRAS),
        *((name, float) for name in _SINGLES),
    ]
)
_Taken = tuple[TickInputs, Reading | None]


@dataclass(frozen=True, kw_only=True)
class LapFacts(InputFacts):
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Lap:
    recording: Recording
    start_s: float
    end_s: float
    """From `span_of`."""

    @property
    def facts(self) -> LapFacts:
        source, span = self.recording, {"start_s": self.start_s, "end_s": self.end_s}
        return LapFacts(source.name, source.format, source.game, **span)

    def tapes(self, profile: Profile) -> Iterator[Tape]:
        """`CHUNK_S` at a time, from the start, where the rig is armed."""
        ticks = self._ticks(profile)
        while rows := list(islice(ticks, profile.ticks(CHUNK_S))):
            yield np.array(rows, float).view(_TICK)[:, 0]

    def _ticks(self, profile: Profile) -> Iterator[tuple[float, ...]]:
        rate_hz = profile.board.rate_hz
        samples = part_of(self.recording.samples(), self.start_s, self.end_s)
        if self.recording.kind == "imu":
            source = Source.INJECTED_IMU
            ticks = _imu_ticks(profile, cast(Iterator[ImuSample], samples), self.start_s)
        else:
            source = Source.TELEMETRY
            ticks = _telemetry_ticks(
                profile, cast(Iterator[TelemetrySample], samples), self.start_s
            )
        board = _Hearing(profile, RunStart(source=source, outputs_enabled=True), lambda _: None)
        board.loop, watch = None, CarWatch(rate_hz)  # there are no pots to read
        board.step(-1 / rate_hz, TickInputs(0, wire.ARM, 0, None, ()), None)
        for number, (inputs, reading) in enumerate(ticks):
            board.is_fresh = board.is_broken = False
            board.step(number / rate_hz, inputs, reading)
            yield (
                *watch.row_of(self.start_s + number / rate_hz, board, is_heeded=True),
                *((reading and reading.effects) or (0, 0, 0)),
                *board.extras,
                *(board.is_fresh, board.is_broken, board.detector.in_impact),
                *(
                    watch.upset_rows > 0,
                    board.supervisor.blend,
                    reading.cue_scale if reading else 1,
                ),
            )


class _Hearing(ReferenceBoard):
    """The board as far as its cueing, with its belts and slides as far as their limits."""

    is_fresh = is_broken = False
    extras = (0.0,) * wire.MAX_EXTRAS

    def _follow(self, motion: Motion) -> None:
        super()._follow(motion)
        self.is_fresh, self.is_broken = self.car is motion, motion.broken

    def _move(self, inputs: TickInputs) -> None:
        if self._extras:
            self.washout.step()  # for the crash softening
            positions = self._extras.step(self.washout.level)
            self.extras = (*positions, *self.extras[len(positions) :])


def _telemetry_ticks(
    profile: Profile, samples: Iterator[TelemetrySample], start_s: float
) -> Iterator[_Taken]:
    reader = RigReader(profile)
    readings = map(Thinner(most_samples_hz(profile)).take, map(reader.read, samples))
    idle = (TickInputs(0, 0, 0, None, ()), None)
    next_tick = 0
    for sequence, reading in enumerate(filter(None, readings), 1):
        tick = max(next_tick, round((reading.time_s - start_s) * profile.board.rate_hz))
        yield from repeat(idle, tick - next_tick)
        yield TickInputs(wire.SAMPLE_TAKEN, 0, sequence, None, ()), reading
        next_tick = tick + 1


def _imu_ticks(profile: Profile, samples: Iterator[ImuSample], start_s: float) -> Iterator[_Taken]:
    for sample in one_per_tick(samples, start_s, 1 / profile.board.rate_hz):
        yield TickInputs(wire.IMU_READ, 0, 0, None, imu_fields(sample)), None
