"""What a lap needs of a rig's belts and slides. docs/sizing.md has the loads that are assumed."""

from collections.abc import Iterator
from math import radians

import numpy as np

from seatloop.lap.demand import RARELY_PCT, Margin, load_unit, margin_of, tidy
from seatloop.lap.tape import Tape
from seatloop.profile import Profile
from seatloop.profile.extras import Belt, Extra, TractionLoss
from seatloop.reference.limiter import Limiter
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.rig.mechanics import MARGIN, ROW_HZ, acceleration_of, inner, speed_of
from seatloop.rig.payload import payload_of
from seatloop.samples import GRAVITY_MPS2
from seatloop.size.study import Extent
from seatloop.size.summary import Need
from seatloop.system.envelope import Array
from seatloop.system.filters import Spread

_ROLLING_FRICTION = 0.02
# A body that turns about one end shows a third of its mass at the other, if it is a uniform rod.
_SWUNG_SHARE = 1 / 3


class ExtraStudy:
    """One belt or slide. With cranks, it is taken to be on a crank like the legs'."""

    def __init__(self, profile: Profile, name: str, extra: Extra) -> None:
        self.label = name.replace("_", " ")
        self._extra, self._unit = extra, load_unit(profile)
        has_crank = profile.rig.leg_kind == "crank"
        self._lever_m = profile.rig.unit_mm / 1000 if has_crank else 1.0
        self._metres = radians(self._lever_m) if has_crank else 0.001
        share = _SWUNG_SHARE if isinstance(extra, TractionLoss) else 1
        self._mass_kg = share * payload_of(profile).mass_kg
        is_like_the_legs = name in profile.leg_bank.extras.fitted() and not extra.max_load
        self._train = drivetrain_of(profile) if is_like_the_legs else None
        self._motion, self._usages = Extent(), Spread()

    def add(self, wanted: Array, commanded: Array) -> None:
        """Rows in the rig's unit, with margins."""
        speeds, accelerations = speed_of(commanded), acceleration_of(commanded)
        forces_n = self._forces_n(inner(commanded), speeds, accelerations)
        loads, torques_nm = forces_n * self._lever_m, 0 * forces_n
        if train := self._train:
            torques_nm = train.torques_nm(loads, accelerations)
            self._usages.add(train.usage(torques_nm, speeds))
        powers_w = forces_n * speeds * self._metres
        columns = inner(wanted), speed_of(wanted), accelerations, loads, powers_w, torques_nm
        self._motion.add(np.column_stack(columns))

    def need(self) -> Need:
        low, high, rms = self._motion.low[0], self._motion.high[0], self._motion.rms
        _, speed, acceleration, load, power_w, torque_nm = map(tidy, self._motion.peak)
        still = np.zeros(1)
        return Need(
            lowest=tidy(low),
            highest=tidy(high),
            stroke=tidy(high - low),
            peak_speed=speed,
            peak_acceleration=acceleration,
            static_load=tidy(self._forces_n(still, still, still)[0] * self._lever_m),
            peak_load=load,
            rms_load=tidy(rms[3]),
            peak_power_w=power_w,
            peak_torque_nm=torque_nm if self._train else None,
            rms_torque_nm=tidy(rms[5]) if self._train else None,
        )

    def margin(self) -> Margin | None:
        """None if its actuator's strength isn't known."""
        name = f"The {self.label}'s"
        if self._train:
            usage_pct = 100 * self._usages.exceeded_for(RARELY_PCT / 100)
            return margin_of(f"{name} torque", usage_pct, 100, "% of its torque-speed line")
        most = self._extra.max_load
        return margin_of(f"{name} load", self.need().peak_load, most, self._unit) if most else None

    def _forces_n(self, positions: Array, speeds: Array, accelerations: Array) -> Array:
        if isinstance(self._extra, Belt):  # the driver is a spring
            return self._extra.pull_n * (1 + positions / self._extra.travel) / 2
        friction_mps2 = _ROLLING_FRICTION * GRAVITY_MPS2 * np.sign(speeds)
        return np.asarray(self._mass_kg * (accelerations * self._metres + friction_mps2))


class Extras:
    """Plays a lap's tapes through the board's limits, for each belt and slide."""

    def __init__(self, profile: Profile) -> None:
        fitted = profile.extras.fitted()
        self.studies = [ExtraStudy(profile, name, extra) for name, extra in fitted.items()]
        self._legs, self._row_ticks = profile.leg_count, profile.ticks(1 / ROW_HZ)
        self._travels = np.array(profile.travels[self._legs :])
        self._limiter = Limiter(profile, [0.0] * profile.actuator_count)
        self._rows = np.zeros((2 * MARGIN, 2, len(fitted)))

    def play(self, tape: Tape) -> None:
        if not self.studies:
            return
        wanted = tape["extras"][:, : len(self.studies)] * tape["blend"][:, None]
        still, commanded = [0.0] * self._legs, []
        for targets in wanted.tolist():
            self._limiter.move(still + targets, 0.0, 0.0, 0.0)
            commanded.append(self._limiter.positions[self._legs :])
        rows = np.stack([wanted, commanded], axis=1)[:: self._row_ticks] * self._travels
        self._rows = np.concatenate([self._rows[-2 * MARGIN :], rows])
        for index, study in enumerate(self.studies):
            study.add(self._rows[:, 0, index], self._rows[:, 1, index])

    def margins(self) -> list[Margin]:
        return [margin for study in self.studies if (margin := study.margin())]

    def warnings(self) -> Iterator[str]:
        for study in self.studies:
            if not study.margin():
                yield (
                    f"The {study.label}'s strength isn't judged. Give its table under [extras] a "
                    "max_load."
                )
            if not study.need().stroke:
                yield f"Nothing in this input moves the {study.label}, so it isn't sized."
