"""A motor, and the gears or screw between it and its leg. docs/sizing.md has the relations.

A load is a force in N, or a torque at a crank in N m. Speeds and accelerations are the leg's, in
the rig's unit. Torques are at the motor's output shaft.
"""

from abc import ABC, abstractmethod
from math import pi, tau

import numpy as np

from seatloop.profile import Profile
from seatloop.profile.datasheet import RADPS_PER_RPM, DcMotor, ServoMotor
from seatloop.profile.geometry import CrankRig
from seatloop.system.envelope import Array

LOCKS_BELOW, FREE_ABOVE = 0.45, 0.55
"""Efficiencies below which gears self-lock, and above which they back-drive freely.

Between the two, a worm may hold or creep.
"""

_STEEL_KGPM3 = 7850
_USUAL_EFFICIENCY = 0.9  # of a ball screw, or a stage of spur or planetary gears
_PEAK_TORQUE_SHARE = 2 / 3  # of a servo's rated speed, up to which it has peak torque; assumed


class Drivetrain(ABC):
    top_radps: float
    most_torque_nm: float
    friction_share = 0.0
    """Friction as a fraction of the motor's torque at a standstill."""
    gear_efficiency = 1.0
    """The efficiency of the motor's built-in gears, which its datasheet already includes."""

    def __init__(self, motor: DcMotor | ServoMotor, profile: Profile, gear_ratio: float) -> None:
        self.motor = motor
        self.si_per_unit = pi / 180 if isinstance(profile.rig, CrankRig) else 0.001
        self.ratio = motor.reduction * (1000 * tau / motor.lead_mm if motor.lead_mm else 1)
        """Radians of the shaft, for each metre of a leg or radian of a crank."""
        self.efficiency = motor.efficiency or (1.0 if self.ratio == 1 else _USUAL_EFFICIENCY)
        length_m, diameter_m = (
            (size or 0) / 1000 for size in (motor.screw_length_mm, motor.screw_diameter_mm)
        )
        screw_kgm2 = pi * _STEEL_KGPM3 * length_m * diameter_m**4 / 32
        rotor_kgm2 = (motor.rotor_inertia_kgm2 or 0) * gear_ratio**2
        self.inertia_kgm2 = rotor_kgm2 + screw_kgm2 / motor.reduction**2
        self.radians_per_unit = self.ratio * self.si_per_unit
        self.load_per_nm = self.ratio * self.efficiency

    @property
    def top_speed(self) -> float:
        return self.top_radps / self.radians_per_unit

    @property
    def whole_efficiency(self) -> float:
        return min(1.0, self.gear_efficiency) * self.efficiency

    @property
    def whole_load(self) -> float:
        """The load that it would hold at a standstill, had it no friction."""
        return self.load_per_nm * self.most_torque_nm / (1 - self.friction_share)

    @property
    def own_inertia(self) -> float:
        """The load that it takes to accelerate the rotor and the screw, for each unit."""
        return self.load_per_nm * self.inertia_kgm2 * self.radians_per_unit

    @property
    def locking(self) -> float:
        """The share of a weight that turns into friction, so that it can't sink."""
        return 0.5 if self.whole_efficiency < LOCKS_BELOW else 0.0

    def torques_nm(self, loads: Array, accelerations: Array) -> Array:
        """The shaft torque. Losses add to it whichever way power flows, to err on the safe side."""
        return (loads + self.own_inertia * accelerations) / self.load_per_nm

    def fall(self, load: float, inertia: float) -> float:
        """How fast a load with this inertia back-drives the unpowered motor, ignoring drag."""
        backward = max(0.0, 2 - 1 / self.whole_efficiency)
        moved = inertia * backward + self.inertia_kgm2 * self.ratio**2
        return load * backward / moved / self.si_per_unit if moved else 0.0

    @abstractmethod
    def currents_a(self, torques_nm: Array, speeds: Array) -> Array | None:
        """The motor currents. None if the datasheet doesn't give enough to compute them."""

    @abstractmethod
    def usage(self, torques_nm: Array, speeds: Array) -> Array:
        """How much of the motor's capacity each instant uses: 1 is on its torque-speed line."""

    @abstractmethod
    def line(self) -> list[tuple[float, float]]:
        """The corners of the torque-speed line, as shaft speeds in rad/s and torques."""


class DcDrivetrain(Drivetrain):
    motor: DcMotor

    def __init__(self, motor: DcMotor, profile: Profile) -> None:
        super().__init__(motor, profile, motor.gear_ratio)
        self.top_radps = motor.no_load_rpm * RADPS_PER_RPM
        self.most_torque_nm = motor.stall_torque_nm
        self.friction_share = motor.no_load_current_a / motor.stall_current_a
        self.gear_efficiency = motor.gear_efficiency
        self.supply_v = motor.voltage_v * profile.actuators.top_duty

    def currents_a(self, torques_nm: Array, speeds: Array) -> Array:
        friction_a = self.motor.no_load_current_a * np.sign(speeds)
        return np.asarray(torques_nm / self.motor.nm_per_a + friction_a)

    def voltages_v(self, torques_nm: Array, speeds: Array) -> Array:
        drop_v = self.currents_a(torques_nm, speeds) * self.motor.resistance_ohm
        return drop_v + self.motor.v_per_radps * self.radians_per_unit * speeds

    def usage(self, torques_nm: Array, speeds: Array) -> Array:
        by_voltage = np.abs(self.voltages_v(torques_nm, speeds)) / self.supply_v
        return np.asarray(np.maximum(by_voltage, np.abs(torques_nm) / self.most_torque_nm))

    def line(self) -> list[tuple[float, float]]:
        motor = self.motor
        spare_v = max(0.0, self.supply_v - motor.no_load_current_a * motor.resistance_ohm)
        stall_nm = spare_v / motor.resistance_ohm * motor.nm_per_a
        return [(0.0, stall_nm), (spare_v / motor.v_per_radps, 0.0)]


class ServoDrivetrain(Drivetrain):
    motor: ServoMotor

    def __init__(self, motor: ServoMotor, profile: Profile) -> None:
        super().__init__(motor, profile, 1)
        self.top_radps = motor.rated_rpm * RADPS_PER_RPM
        self.most_torque_nm = motor.peak_torque_nm

    def currents_a(self, torques_nm: Array, speeds: Array) -> Array | None:
        rated_a = self.motor.rated_current_a
        return torques_nm * rated_a / self.motor.rated_torque_nm if rated_a else None

    def usage(self, torques_nm: Array, speeds: Array) -> Array:
        torque, speed = np.abs(torques_nm) / self.most_torque_nm, np.abs(speeds) / self.top_speed
        slope = (1 - self.motor.rated_torque_nm / self.most_torque_nm) / (1 - _PEAK_TORQUE_SHARE)
        on_the_slope = (torque + slope * speed) / (1 + slope * _PEAK_TORQUE_SHARE)
        return np.asarray(np.maximum.reduce([torque, speed, on_the_slope]))

    def line(self) -> list[tuple[float, float]]:
        top, peak_nm = self.top_radps, self.most_torque_nm
        knee = (_PEAK_TORQUE_SHARE * top, peak_nm)
        return [(0.0, peak_nm), knee, (top, self.motor.rated_torque_nm), (top, 0.0)]


def drivetrain_of(profile: Profile) -> Drivetrain | None:
    if isinstance(profile.motor, DcMotor):
        return DcDrivetrain(profile.motor, profile)
    return ServoDrivetrain(profile.motor, profile) if profile.motor else None
