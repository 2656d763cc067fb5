"""How much of its travel, speed, strength and thermal rating a lap takes of an actuator."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seatloop.lap.player import Motion
from seatloop.profile import Profile
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.rig.heat import Effort, Heating
from seatloop.rig.loads import loads_of
from seatloop.rig.mechanics import acceleration_of, inner, smoothed, speed_of
from seatloop.system.envelope import Array
from seatloop.system.filters import Spread

HEAT = "Heat"
RARELY_PCT = 1.0

_FLAT_OUT = 0.99


@dataclass(frozen=True)
class Margin:
    name: str
    needed: float
    available: float
    unit: str
    margin_pct: float
    """The spare capacity, as a percentage of what is available."""


@dataclass(frozen=True)
class Shares:
    travel: float
    speed: float
    load: float | None
    any: float


class Peak(NamedTuple):
    load: float = 0.0
    time_s: float = 0.0
    leg: int = 0
    in_crash: bool = False


class Demand:
    """The loads are those of the motion that the board commands, and the effort is the model's."""

    def __init__(self, profile: Profile, max_load: float | None = None) -> None:
        self.train = drivetrain_of(profile)
        self.heating = Heating(profile, self.train) if self.train else None
        self.peak, self.peak_when_driving = Peak(), 0.0
        self.rows = 0
        self.rows_at = dict.fromkeys(("travel", "speed", "reach", "load", "board", "any"), 0.0)
        self._profile, self._max_load, self._loads = profile, max_load, loads_of(profile)
        self._usages = Spread()

    @property
    def unjudged(self) -> list[str]:
        is_rated = self.heating and self.heating.rating
        return ["strength"] * (not (self.train or self._max_load)) + ["heat"] * (not is_rated)

    def add(self, motion: Motion) -> tuple[Array, Array, Effort | None]:
        """Returns the loads, how much of the strength each takes, and the motors' effort."""
        commanded, train, effort = inner(motion.commanded), self.train, None
        loads = self._loads.along(commanded)
        in_crash = smoothed(inner(motion.in_crash), as_acceleration=True) > 0  # as far as it shows
        asked = np.abs(smoothed(inner(motion.legs.usages)))
        usages = np.abs(loads) / (self._max_load or np.inf)
        if train and self.heating:
            effort = self.heating.add(inner(motion.legs.shafts), inner(motion.legs.duties))
            torques_nm = train.torques_nm(loads, acceleration_of(commanded))
            loads = torques_nm * train.load_per_nm
            if self._profile.actuators.closes_loop:  # full duty is then the end of its strength
                usages, asked = asked, 0 * asked
            else:
                usages = train.usage(torques_nm, speed_of(commanded))
        sizes, hardest = np.abs(loads).max(axis=1), usages.max(axis=1)
        if sizes[at := sizes.argmax()] > self.peak.load:
            time_s, leg = inner(inner(motion.rows.time_s))[at], int(np.abs(loads[at]).argmax())
            self.peak = Peak(tidy(sizes[at]), round(float(time_s), 3), leg, bool(in_crash[at]))
        self.peak_when_driving = sizes[~in_crash].max(initial=self.peak_when_driving)
        self._usages.add(hardest[~in_crash])

        travel, speed, reach = inner(inner(motion.limits)).T
        speed = np.maximum(speed, asked.max(axis=1) > _FLAT_OUT)
        board = np.maximum(travel, speed)
        shares = travel, speed, reach, hardest > 1, board, np.maximum(board, hardest > 1)
        for name, share in zip(self.rows_at, shares, strict=True):
            self.rows_at[name] += float(share.sum())
        self.rows += len(loads)
        return loads, usages, effort

    def pct_at(self, limit: str) -> float:
        return tidy(100 * self.rows_at[limit] / max(1, self.rows))

    def shares(self) -> Shares:
        load = None if "strength" in self.unjudged else self.pct_at("load")
        return Shares(self.pct_at("travel"), self.pct_at("speed"), load, self.pct_at("any"))

    def margins(self) -> list[Margin]:
        """The tightest comes first. A motor that is seldom flat out only lags a little."""
        margins, unit = [], load_unit(self._profile)
        if self.train:
            usage_pct = 100 * self._usages.exceeded_for(RARELY_PCT / 100)
            margins.append(
                margin_of("Torque at speed", usage_pct, 100, "% of its torque-speed line")
            )
        elif self._max_load:
            name = "Peak force" if unit == "N" else "Peak torque"
            margins.append(margin_of(name, self.peak.load, self._max_load, unit))
        if (heating := self.heating) and heating.rating:
            rms, most = heating.rating * np.sqrt([heating.strains.max(), 1 / heating.race_share])
            margins.append(margin_of(HEAT, rms, most, f"{heating.unit} RMS"))
        return sorted(margins, key=lambda margin: margin.margin_pct)


def verdict_within_limits(unjudged: list[str]) -> str:
    """Nothing is within limits that weren't judged."""
    return f"{unjudged[0]} not judged" if unjudged else "within limits"


def load_unit(profile: Profile) -> str:
    return "N m" if profile.rig.leg_kind == "crank" else "N"


def tidy(value: Any) -> float:
    return float(f"{round(float(value), 9):.5g}") + 0.0


def margin_of(name: str, needed: float, available: float, unit: str) -> Margin:
    return Margin(name, tidy(needed), tidy(available), unit, tidy(100 * (1 - needed / available)))
