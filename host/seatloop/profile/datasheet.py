"""The `[motor]` and `[payload]` tables: what moves each leg, and what the legs carry."""

from math import tau
from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, model_validator

from seatloop.profile.section import Section
from seatloop.samples import Vector

RADPS_PER_RPM = tau / 60

_Amount = Annotated[float, Field(ge=1e-9, le=1e6)]
_SERVO_KEYS = {"rated_rpm", "rated_torque_nm", "peak_torque_nm"}


class _Motor(Section):
    name: str | None = None
    rotor_inertia_kgm2: _Amount | None = None
    rated_current_a: _Amount | None = None
    """The continuous current rating."""
    rated_rise_k: _Amount | None = None
    """The temperature rise at the continuous rating."""
    thermal_time_s: _Amount | None = None
    # The transmission between the motor's output shaft and the leg
    reduction: float = Field(default=1, ge=0.1, le=1000)
    lead_mm: float | None = Field(default=None, ge=0.1, le=1000)
    screw_diameter_mm: float | None = Field(default=None, ge=1, le=100)
    screw_length_mm: float | None = Field(default=None, ge=1, le=5000)
    efficiency: float | None = Field(default=None, ge=0.05, le=1)

    @model_validator(mode="after")
    def _screw_is_whole(self) -> Self:
        sizes = (self.screw_diameter_mm, self.screw_length_mm)
        if any(sizes) and not (all(sizes) and self.lead_mm):
            raise ValueError("screw_diameter_mm and screw_length_mm need each other, and lead_mm")
        return self


class DcMotor(_Motor):
    """A brushed motor, by its figures at the output shaft, after any gears of its own."""

    voltage_v: _Amount
    no_load_rpm: _Amount
    no_load_current_a: float = Field(ge=0, le=1e6)
    stall_torque_nm: _Amount
    stall_current_a: _Amount
    gear_ratio: float = Field(default=1, ge=1, le=10_000)
    """The ratio of the motor's built-in gearbox, which multiplies the rotor's inertia."""

    @property
    def resistance_ohm(self) -> float:
        return self.voltage_v / self.stall_current_a

    @property
    def nm_per_a(self) -> float:
        return self.stall_torque_nm / (self.stall_current_a - self.no_load_current_a)

    @property
    def v_per_radps(self) -> float:
        back_emf_v = self.voltage_v - self.no_load_current_a * self.resistance_ohm
        return back_emf_v / (self.no_load_rpm * RADPS_PER_RPM)

    @property
    def gear_efficiency(self) -> float:
        """The torque constant over the back-EMF constant. They are equal with no gear losses."""
        return self.nm_per_a / self.v_per_radps

    @model_validator(mode="after")
    def _could_exist(self) -> Self:
        idle_a, stall_a = self.no_load_current_a, self.stall_current_a
        if idle_a >= stall_a:
            raise ValueError(
                f"no_load_current_a is {idle_a:g}, and must be under stall_current_a, which is "
                f"{stall_a:g}. Check whether they are swapped, or one is in mA"
            )
        if self.rated_current_a and not idle_a < self.rated_current_a <= stall_a:
            raise ValueError(
                f"rated_current_a is {self.rated_current_a:g}, and must lie between "
                f"no_load_current_a ({idle_a:g}) and stall_current_a ({stall_a:g})"
            )
        if self.gear_efficiency > 1.02:  # a datasheet's figures are rounded
            raise ValueError(
                "these figures give more power out than in, an efficiency of "
                f"{self.gear_efficiency:.0%}: at this speed, voltage and current, stall_torque_nm "
                f"can be at most {self.stall_torque_nm / self.gear_efficiency:.3g}. Check that "
                "the torque is in N m (1 kg cm is 0.098), and that no_load_rpm is the output "
                "shaft's"
            )
        return self


class ServoMotor(_Motor):
    """An industrial servo motor with its drive."""

    rated_rpm: _Amount
    rated_torque_nm: _Amount
    peak_torque_nm: _Amount

    @model_validator(mode="after")
    def _could_exist(self) -> Self:
        if self.peak_torque_nm < self.rated_torque_nm:
            raise ValueError(
                f"peak_torque_nm is {self.peak_torque_nm:g}, and can't be under rated_torque_nm, "
                f"which is {self.rated_torque_nm:g}. Check whether they are swapped"
            )
        return self


def _sort_of(table: object) -> str:
    is_servo = _SERVO_KEYS & table.keys() if isinstance(table, dict) else None
    return "servo" if is_servo or isinstance(table, ServoMotor) else "dc"


Motor = Annotated[
    Annotated[DcMotor, Tag("dc")] | Annotated[ServoMotor, Tag("servo")], Discriminator(_sort_of)
]


class PayloadSettings(Section):
    """What the legs carry. A setting that is left out gets a rough default."""

    mass_kg: float | None = Field(default=None, gt=0, le=1e6)
    center_mm: Vector | None = None
    inertia_kgm2: Vector | None = None
    head_mm: tuple[float, ...] | None = Field(default=None, min_length=2, max_length=3)
    """With only x and y, it is at the usual height."""
