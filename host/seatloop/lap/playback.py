"""Plays a recording through the reference alone, as `check` plays it through a board."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import cast

from seatloop.board.frames import imu_fields
from seatloop.board.thinning import Thinner, most_samples_hz
from seatloop.effects.mixer import mixer_for
from seatloop.inputs.timing import one_per_tick
from seatloop.profile import Profile
from seatloop.profile.extras import ExtrasSettings
from seatloop.reference.board import ReferenceBoard
from seatloop.reference.cueing import Pose
from seatloop.reference.kinematics import Kinematics
from seatloop.reference.limiter import Limiter
from seatloop.samples import ImuSample, Sample, TelemetrySample
from seatloop.ticks import RunStart, TickInputs
from seatloop.ticks.readings import Reader, Reading
from seatloop.ticks.states import Source
from seatloop_fw import wire

CHUNK_TICKS = 4000
"""Ticks are analysed this many at a time, so that memory use stays constant."""

_Taken = tuple[TickInputs, Reading | None]


@dataclass(slots=True)
class Tick:
    """Positions are in the rig's units, from neutral."""

    pose: Sequence[float]
    """What the cueing asks for, ahead of any limit."""
    wanted: Sequence[float]
    """The positions for that pose."""
    commanded: Sequence[float]
    """What the board's limits let through."""
    at_travel_limit: bool = False
    at_speed_limit: bool = False
    out_of_reach: bool = False
    board: ReferenceBoard | None = None
    """The reference's state after this tick. It is valid only until the next tick."""


class _WatchedLimiter(Limiter):
    """Notes what the limiter was asked for."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile, [0.0] * profile.actuator_count)
        self.targets: Sequence[float] = self.positions
        self.strain = 0.0

    def rest(self, positions: Sequence[float]) -> None:
        """The lap begins at neutral, even on a rig that homes."""

    def move(self, targets: Sequence[float], strain: float, offset: float, parking: float) -> None:
        super().move(targets, strain, offset, parking)
        self.targets, self.strain = targets, strain


def play(profile: Profile, kind: str, samples: Iterator[Sample], start_s: float) -> Iterator[Tick]:
    """Every tick from `start_s`, where the rig is armed, to the last sample."""
    rate_hz, travel = profile.board.rate_hz, profile.rig.travel
    if kind == "imu":
        source = Source.INJECTED_IMU
        ticks = _imu_ticks(profile, cast(Iterator[ImuSample], samples), start_s)
    else:
        source = Source.TELEMETRY
        ticks = _telemetry_ticks(profile, cast(Iterator[TelemetrySample], samples), start_s)
    profile = profile.model_copy(update={"extras": ExtrasSettings()})  # only legs are sized
    board = ReferenceBoard(profile, RunStart(source=source, outputs_enabled=True), lambda _: None)
    board.loop = None  # there are no pots to read; the candidate models the motors' loops
    board.limiter = limiter = _WatchedLimiter(profile)
    kinematics = Kinematics(profile.rig)
    board.step(-1 / rate_hz, TickInputs(0, wire.ARM, 0, None, ()), None)

    for number, (inputs, reading) in enumerate(ticks):
        scale = limiter.scale
        board.step(number / rate_hz, inputs, reading)
        if scale == 1:
            pose, strain = board.pose, limiter.strain
            wanted = [target * travel for target in limiter.targets]
        else:  # the limiter has shrunk the pose
            pose = cast(Pose, tuple(part / scale for part in board.pose))
            wanted, strain = kinematics.solve(pose)
        commanded = [position * travel for position in limiter.positions]
        yield Tick(
            pose,
            wanted,
            commanded,
            limiter.is_at_travel_limit,
            limiter.is_at_speed_limit,
            strain > 1,
            board,
        )


def _telemetry_ticks(
    profile: Profile, samples: Iterator[TelemetrySample], start_s: float
) -> Iterator[_Taken]:
    reader = Reader(mixer_for(profile))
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
