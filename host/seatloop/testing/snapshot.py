"""One tick, as a test reads it."""

from dataclasses import dataclass
from math import atan2, degrees, hypot

from seatloop.board.records import TickOutputs
from seatloop.reference.inertial import Inertial
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop.ticks.states import explain


@dataclass(frozen=True, slots=True, kw_only=True)
class Felt:
    """What the IMU says: x forward, y left and z up, once it is calibrated."""

    force_g: Vector
    """Gravity included."""
    rates_dps: Vector
    roll_deg: float
    """Positive when the left side rises."""
    pitch_deg: float
    """Positive when the seat tips forward."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    time_s: float
    state: str
    """disarmed, homing, arming, running, holding, parking or fault."""
    stop: str | None
    """The name of the reason why the board last stopped, until it is armed again."""
    long_g: float
    lat_g: float
    """Positive toward the car's right."""
    peak_braking_g: float
    peak_cornering_g: float
    positions: tuple[float, ...]
    """As commanded, from -1 to 1."""
    roll_deg: float
    """As commanded, like `pitch_deg`."""
    pitch_deg: float
    imu: Felt | None
    """None without a live reading."""


def take_snapshot(time_s: float, outputs: TickOutputs, inertial: Inertial | None) -> Snapshot:
    return Snapshot(
        time_s=time_s,
        state=str(outputs.state),
        stop=explain(outputs.reason).name if outputs.reason else None,
        long_g=outputs.long_g,
        lat_g=outputs.lateral_g,
        peak_braking_g=outputs.peak_braking_g,
        peak_cornering_g=outputs.peak_cornering_g,
        positions=tuple(outputs.positions),
        roll_deg=degrees(outputs.roll_rad),
        pitch_deg=degrees(outputs.pitch_rad),
        imu=_felt(inertial, outputs.up) if inertial else None,
    )


def _felt(inertial: Inertial, up: Vector) -> Felt:
    x, y, z = inertial.force_mps2
    roll, pitch, yaw = inertial.rates_radps
    return Felt(
        force_g=(x / GRAVITY_MPS2, y / GRAVITY_MPS2, z / GRAVITY_MPS2),
        rates_dps=(degrees(roll), degrees(pitch), degrees(yaw)),
        roll_deg=degrees(atan2(up[1], up[2])),
        pitch_deg=degrees(atan2(-up[0], hypot(up[1], up[2]))),
    )
