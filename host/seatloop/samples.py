"""What every reader produces.

One frame serves everywhere: x forward, y left, z up, SI units. Roll is positive when the left side
rises, pitch when the nose goes down, yaw when the nose turns left; body to world is
Rz(yaw) Ry(pitch) Rx(roll).
"""

from dataclasses import dataclass
from enum import StrEnum

GRAVITY_MPS2 = 9.80665

Vector = tuple[float, float, float]
Wheels = tuple[float, ...]
"""Front left, front right, rear left and rear right."""


class Surface(StrEnum):
    ROAD = "road"
    KERB = "kerb"
    LOOSE = "loose"  # gravel, grass, sand or snow


class Interruption(StrEnum):
    """Why a sample is not driving. Its motion is ignored, and no derivative spans it."""

    COUNTDOWN = "countdown"
    PAUSE = "pause"
    MENU = "menu"
    FROZEN = "frozen"
    REPLAY = "replay"
    RECOVERY = "recovery"
    FLASHBACK = "flashback"
    GAP = "gap"
    STATE_UNKNOWN = "state unknown"  # the game has yet to say that this is no replay
    REVERSED_SIGN = "reversed sign"
    RESTART = "restart"  # the only one that clears the run's peaks


@dataclass(frozen=True, slots=True, kw_only=True)
class TelemetrySample:
    """One instant of a car. A field is None where the source doesn't send it.

    Motion comes from `velocity_mps` when there is one, and otherwise from `acceleration_mps2`.
    """

    time_s: float
    """When it happened, counted from the source's first sample. It never runs backwards."""
    step_s: float | None = None
    """Physics time since the previous sample, where `time_s` is too jittery to divide by."""
    velocity_mps: Vector | None = None
    """In the world frame."""
    acceleration_mps2: Vector | None = None
    """In the body frame, without gravity."""
    forward_speed_mps: float | None = None
    """For sources that send a speed and no velocity. Negative in reverse."""
    roll_rad: float = 0.0
    pitch_rad: float = 0.0
    yaw_rad: float = 0.0
    rates_radps: Vector | None = None
    """About the body's x, y and z."""
    position_m: Vector | None = None
    throttle: float | None = None
    brake: float | None = None
    handbrake: float | None = None
    damage: float | None = None
    """The game's running total, where 10,000 is about 1 m/s of speed lost to a hit."""
    touching: tuple[str, ...] = ()
    """The ids of other vehicles in contact."""
    interruption: Interruption | None = None
    gear: int | None = None
    """-1 is reverse, and 0 neutral."""
    rpm: float | None = None
    suspension_m: Wheels | None = None
    """It grows with compression, from a zero that differs by game."""
    slip: Wheels | None = None
    """A tyre's speed less the road's, over the road's: -1 is locked, and above 0 is spinning."""
    surface: tuple[Surface, ...] | None = None
    """Under each wheel."""
    damage_is_partial: bool | None = None
    """`damage` may leave hits out, so wherever it doesn't rise, damage is derived from motion."""
    new_damage: float | None = None
    """This sample's damage, from a reader that saw what the crash detector can't: what came next,
    or a speed that the acceleration doesn't explain."""
    car: str | None = None
    """Tells this car from the game's others: an id, a name, or its top revs and gears."""
    remembered_grip_g: float | None = None
    """What earlier drives had learnt of this car. Only a live drive sets it."""
    game: str | None = None
    """Whose profile applies, in a drive that follows the driver from game to game."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ImuSample:
    """One reading of an accelerometer and gyroscope. At rest, the axis pointing up reads +1 g."""

    time_s: float
    specific_force_mps2: Vector
    rates_radps: Vector = (0.0, 0.0, 0.0)


Sample = TelemetrySample | ImuSample
