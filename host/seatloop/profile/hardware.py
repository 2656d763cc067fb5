"""The tables of a board profile."""

from typing import Literal

from pydantic import Field

from seatloop.profile.chips import ChipName
from seatloop.profile.section import Section


class BoardSettings(Section):
    name: str
    chip: ChipName
    rate_hz: Literal[250, 500, 1000]
    clock_mhz: int | None = None
    """Without it, the clock stays as MicroPython set it."""
    watchdog_ms: int = Field(default=250, ge=50, le=8000)
    standalone: bool = False


class PinSettings(Section):
    servos: tuple[int, ...] = ()
    motors: tuple[tuple[int, int, int], ...] = ()
    pots: tuple[int, ...] = ()
    steppers: tuple[tuple[int, int, int, int], ...] = ()
    """Step, direction, ready and home."""
    drive_release: int | None = None
    """High releases the drives. Undriven, as in a reset, they hold."""
    drive_enable: int | None = None
    """In place of `drive_release`: high enables the drives. Undriven, they let go."""
    belt_enable: int | None = None
    """High enables the belts' drives, which the other two pins then leave alone."""
    sda: int | None = None
    scl: int | None = None
    emergency_stop: int | None = None
    button: int | None = None
    # Bounded here, because the board gets it even on a rig with no motors, where the check against
    # the chip's pins is skipped.
    dead_man: int | None = Field(default=None, ge=-1, le=255)
    """Gates the bridges' enables, so that a hung tick can't leave a motor driven."""


class LinkSettings(Section):
    fast_baud: int | None = Field(default=None, gt=115_200, le=2_000_000)
    control_lines: Literal["asserted", "released"] = "asserted"
    max_telemetry_hz: int = Field(default=500, ge=10, le=500)
    timeout_s: float = Field(default=0.5, ge=0.2, le=2)


class ImuSettings(Section):
    i2c_hz: int = Field(default=400_000, ge=100_000, le=400_000)
    background_read: bool = True
    off_rig: bool = False
    carried_by: Literal["car", "hand"] | None = None
    """Without it, a live IMU is taken to be in the hand. A recording's own data tell."""
    level: bool = False
    tilt_time_s: float = Field(default=3.0, ge=2.1, le=10)
    rest_s: float = Field(default=0.5, ge=0.1, le=5)
    stuck_s: float = Field(default=0.25, ge=0, le=5)
    timeout_s: float = Field(default=0.05, ge=0.01, le=0.25)


class SafetySettings(Section):
    ramp_s: float = Field(default=1.0, ge=0.2, le=10)
    stale_s: float = Field(default=0.25, ge=0.02, le=1)
    settle_s: float = Field(default=0.25, ge=0.02, le=5)
