"""A rig's actuators, and the physics that a simulated board gives them.

A "unit" is the rig's: a degree for a crank, and a millimetre for anything else. A list has one
entry for each actuator.
"""

from typing import Annotated, Literal

from pydantic import Field

from seatloop.profile.section import Section

PulseUs = Annotated[float, Field(ge=300, le=2800)]
PotCounts = Annotated[int, Field(ge=1, le=4094)]
Scale = Annotated[float, Field(gt=0)]


class Servos(Section):
    kind: Literal["servo"]
    pwm_hz: int = Field(default=50, ge=40, le=333)
    center_us: tuple[PulseUs, ...]
    us_per_unit: tuple[Scale, ...]
    reversed: tuple[bool, ...]
    min_us: tuple[PulseUs, ...]
    max_us: tuple[PulseUs, ...]


class Motors(Section):
    kind: Literal["motor"]
    wiring: Literal["ibt2", "two-direction-pins"]
    pwm_hz: int = Field(default=20_000, ge=1000, le=25_000)
    pot_center: tuple[PotCounts, ...]
    counts_per_unit: tuple[Scale, ...]
    pot_reversed: tuple[bool, ...]
    """The count falls as the actuator rises."""
    reversed: tuple[bool, ...]
    """A positive duty lowers the actuator."""
    # Gains are in duty for an error of one, which is from neutral to an end.
    proportional: float = Field(default=8, ge=0, le=100)
    integral_per_s: float = Field(default=8, ge=0, le=30)
    derivative_s: float = Field(default=0.1, ge=0, le=1)
    derivative_smoothing_s: float = Field(default=0.01, ge=0.01, le=0.1)
    integral_leak_s: float = Field(default=2, ge=0.1, le=10)
    min_duty: float = Field(default=0.08, ge=0, le=0.5)
    dead_zone: float = Field(default=0.01, ge=0.004, le=0.1)
    max_duty: float = Field(default=0.95, ge=0.1, le=1)
    probe_duty: float = Field(default=0.2, ge=0.05, le=0.5)
    # Trips
    pot_range: tuple[PotCounts, PotCounts] = (200, 3900)
    pot_range_s: float = Field(default=0.008, ge=0.004, le=0.1)
    jump_counts: int = Field(default=200, ge=20, le=4000)
    effort_duty: float = Field(default=0.3, ge=0.1, le=1)
    effort_s: float = Field(default=0.15, ge=0.05, le=2)
    progress_counts: int = Field(default=24, ge=4, le=500)
    following_error: float = Field(default=0.4, ge=0.05, le=2)
    following_s: float = Field(default=1, ge=0.1, le=10)


class PlantSettings(Section):
    """What simulated actuators really do. The firmware and the reference never see it."""

    top_speed: float = Field(default=350, gt=0)
    """Units a second."""
    lag_s: float = Field(default=0.025, ge=0.002, le=1)
    """A servo's first-order lag, or a motor's mechanical time constant."""
    delay_s: float = Field(default=0, ge=0, le=0.5)
    dead_band: float = Field(default=0.4, ge=0)
    """A servo's dead band or a motor's backlash, in units."""
    friction_duty: float = Field(default=0.08, ge=0, le=0.9)
    load_duty: float = Field(default=0.04, ge=-0.9, le=0.9)
    pot_noise_counts: float = Field(default=1.5, ge=0, le=100)


Actuators = Annotated[Servos | Motors, Field(discriminator="kind")]
