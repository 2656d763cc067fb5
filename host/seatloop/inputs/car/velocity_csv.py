"""Our own telemetry CSV: a car's velocity and attitude, in the world frame."""

from collections.abc import Iterator

from seatloop.inputs.car.repeats import without_repeats
from seatloop.inputs.pace import Pace
from seatloop.inputs.recording import Recording, from_zero, recording, without_glitches
from seatloop.inputs.tables.channels import Channels
from seatloop.inputs.tables.table import Column, or_nan
from seatloop.samples import Interruption, TelemetrySample

REQUIRED = ("vx", "vy", "yaw")
_MOTION = ("vz", "roll", "pitch", "x", "y", "z")
_CONTROLS = ("throttle", "brake", "handbrake", "damage", "paused")


def open_velocity_csv(channels: Channels) -> Recording:
    source = channels.table.source
    columns = [*map(channels.require, REQUIRED), *map(channels.find, _MOTION + _CONTROLS)]
    channels.table.refuse_empty(columns[: len(REQUIRED)])
    channels.warn_of_unused(columns)
    pace = Pace(source, (time_s for time_s, _ in channels.timed_rows([])))
    return recording(
        source,
        "telemetry CSV",
        "telemetry",
        lambda: without_glitches(
            without_repeats(_samples(channels, columns, pace), source), source
        ),
    )


def _samples(
    channels: Channels, columns: list[Column | None], pace: Pace
) -> Iterator[TelemetrySample]:
    before_s = -1.0
    for time_s, row in from_zero(channels.timed_rows(columns)):
        vx, vy, yaw, vz, roll, pitch, x, y, z, throttle, brake, handbrake, damage, paused = row
        if None in (vx, vy, yaw) and not paused:
            channels.table.source.warn(
                "Rows with an empty velocity or yaw count as rejected samples."
            )
        if time_s <= before_s:  # subtracting the start can round two times into one
            continue
        pace.is_hole(max(before_s, 0), time_s)  # the estimator rejects the sample after it
        before_s = time_s
        yield TelemetrySample(
            time_s=time_s,
            velocity_mps=(or_nan(vx), or_nan(vy), vz or 0.0),
            roll_rad=roll or 0.0,
            pitch_rad=pitch or 0.0,
            yaw_rad=or_nan(yaw),
            position_m=None if x is None or y is None else (x, y, z or 0.0),
            throttle=throttle,
            brake=brake,
            handbrake=handbrake,
            damage=damage,
            interruption=Interruption.PAUSE if paused else None,
        )
