"""Each motor's current, torque and heat, from how it was driven. A run and a lap share it."""

from dataclasses import dataclass
from math import expm1, log
from typing import NamedTuple

import numpy as np

from seatloop.profile import Profile
from seatloop.rig.drivetrain import DcDrivetrain, Drivetrain
from seatloop.rig.loads import loads_of
from seatloop.rig.mechanics import ROW_HZ, acceleration_of, smoothed, speed_of
from seatloop.rig.strength import burden_of
from seatloop.system.envelope import Array
from seatloop.system.filters import Filter

RACE_S = 1800
LATELY_S = 20


class Effort(NamedTuple):
    speeds: Array
    torques_nm: Array
    currents_a: Array | None


@dataclass(frozen=True)
class Heat:
    rated_pct: float
    race_rise_k: float | None
    final_rise_k: float | None
    too_hot_after_s: float | None


class Heating:
    """A motor's *strain* is its loss, as a share of the loss that it can bear for ever."""

    def __init__(self, profile: Profile, train: Drivetrain) -> None:
        motor, self._train, self._profile = train.motor, train, profile
        self._is_dc = isinstance(train, DcDrivetrain)
        self.rating = motor.rated_current_a if self._is_dc else getattr(motor, "rated_torque_nm", 0)
        """In `unit`. None if the datasheet gives none, and then the heat isn't judged."""
        self.unit = "A" if self._is_dc else "N m"
        self.race_share = -expm1(-RACE_S / motor.thermal_time_s) if motor.thermal_time_s else 1.0
        """Of the final rise in temperature, how much one race reaches."""
        self.rows = 0
        self.lately = self.hardest = np.zeros(profile.leg_count)
        """The strain over the last `LATELY_S` or so, and the most that it has been."""
        self.warmth = self.lately
        """The share of its rated rise that each motor has reached, if it began cold."""
        self._warming = Filter([(0, 1, motor.thermal_time_s or LATELY_S)], ROW_HZ)
        self._squares = np.zeros((2, profile.leg_count))
        self._lately = Filter([(0, 1, LATELY_S)], ROW_HZ)

    @property
    def rms_torque_nm(self) -> Array:
        return np.asarray(np.sqrt(self._squares[0] / self.rows))

    @property
    def rms_current_a(self) -> Array | None:
        is_known = self._is_dc or self._train.motor.rated_current_a
        return np.sqrt(self._squares[1] / self.rows) if is_known else None

    @property
    def strains(self) -> Array:
        assert self.rating
        return np.asarray(self._squares[int(self._is_dc)] / self.rows / self.rating**2)

    def add(self, shafts: Array, duties: Array) -> Effort:
        """Rows with a margin. The duties count only where the board closes the loop."""
        train, speeds, most_nm = self._train, speed_of(shafts), self._train.most_torque_nm
        currents_a: Array | None
        if isinstance(train, DcDrivetrain) and self._profile.actuators.closes_loop:
            # What the back-EMF leaves of the supply drives the current.
            shares = smoothed(duties) - speeds / burden_of(self._profile, 0).top_speed
            currents_a = train.motor.stall_current_a * shares.clip(-1, 1)
            torques_nm = (currents_a - train.currents_a(0 * speeds, speeds)) * train.motor.nm_per_a
        else:
            loads = loads_of(self._profile).along(shafts)
            torques_nm = train.torques_nm(loads, acceleration_of(shafts)).clip(-most_nm, most_nm)
            currents_a = train.currents_a(torques_nm, speeds)
        torques_nm = torques_nm.clip(-most_nm, most_nm)
        squares = np.square([torques_nm, 0 * speeds if currents_a is None else currents_a])
        self._squares += np.ones(len(speeds)) @ squares
        self.rows += len(speeds)
        if self.rating:
            strains = squares[int(self._is_dc)] / self.rating**2
            lately, self.warmth = self._lately(strains), self._warming(strains)[-1]
            self.lately, self.hardest = lately[-1], np.maximum(self.hardest, lately.max(axis=0))
        return Effort(speeds, torques_nm, currents_a)

    def heat_at(self, strain: float, warmth: float = 0.0) -> Heat:
        """In a race at this strain. Only the time that is left allows for `warmth`."""
        rise_k, time_s = self._train.motor.rated_rise_k, self._train.motor.thermal_time_s
        left_s = None
        if time_s and strain > 1:
            left_s = round(time_s * log(max(1, (strain - warmth) / (strain - 1))))
        return Heat(
            rated_pct=round(100 * strain * self.race_share, 1),
            race_rise_k=rise_k and round(rise_k * strain * self.race_share, 1),
            final_rise_k=rise_k and round(rise_k * strain, 1),
            too_hot_after_s=left_s,
        )
