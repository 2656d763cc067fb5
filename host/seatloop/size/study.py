"""Gathers what a lap needs of each actuator, and how well a candidate follows it."""

from collections import defaultdict
from typing import Any

import numpy as np

from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.score import CANAL, INNER_EAR, OTOLITH, Feeling
from seatloop.judge.cue.verdict import AXES
from seatloop.lap.demand import Demand, tidy
from seatloop.lap.player import Motion
from seatloop.profile import Profile
from seatloop.profile.datasheet import RADPS_PER_RPM
from seatloop.rig.drivetrain import DcDrivetrain, Drivetrain
from seatloop.rig.heat import Effort
from seatloop.rig.loads import loads_of
from seatloop.rig.mechanics import ROW_HZ, acceleration_of, carried_to, inner, motion_of, speed_of
from seatloop.rig.payload import head_from_pivot_m
from seatloop.size.summary import Felt, Need
from seatloop.system.envelope import Array, Envelope
from seatloop.system.filters import Spread

_CELLS = 120  # cells across the torque-speed chart, which shows one point per cell
_AS_SHOWN = np.repeat([1, 180 / np.pi], 3)  # rates are in degrees a second


class Extent:
    """The lowest, highest and RMS value of each column, over all the rows that it has seen."""

    def __init__(self) -> None:
        self.low: Any = np.inf
        self.high: Any = -np.inf
        self._squares: Any = 0.0
        self._rows = 0

    @property
    def peak(self) -> Any:
        return np.maximum(-self.low, self.high)

    @property
    def rms(self) -> Any:
        return np.sqrt(self._squares / self._rows)

    def add(self, rows: Array) -> None:
        self.low = np.minimum(self.low, rows.min(axis=0))
        self.high = np.maximum(self.high, rows.max(axis=0))
        self._squares += np.sum(rows**2, axis=0)
        self._rows += len(rows)


class Study:
    """`signals` has wanted_N, reached_N, speed_N and load_N for each actuator, and ideal_AXIS
    and felt_AXIS for each of surge, sway, heave, roll, pitch and yaw."""

    def __init__(self, profile: Profile, max_load: float | None) -> None:
        self.demand, self.cue = Demand(profile, max_load), CueJudge(profile, "model")
        self.signals, self.speeds = Envelope(), Spread()
        self.extents: defaultdict[str, Extent] = defaultdict(Extent)
        self.points: dict[tuple[int, int], tuple[float, float, float]] = {}
        """The hardest instant in each cell: its usage, its shaft's speed in rpm and its torque."""
        self._profile, self._feeling = profile, Feeling(ROW_HZ, OTOLITH, CANAL)

    def add(self, motion: Motion) -> None:
        self.cue.add(motion.rows)
        loads, usages, effort = self.demand.add(motion)
        commanded, head_m = inner(motion.commanded), head_from_pivot_m(self._profile)
        wanted, speeds = inner(inner(motion.wanted)), speed_of(inner(motion.wanted))
        at_head = (carried_to(head_m, motion_of(at)) for at in (motion.ideal, motion.rows.seat))
        ideal, felt = (_AS_SHOWN * each for each in self._feeling(*at_head))
        watts_per_unit = np.pi / 180 if self._profile.rig.leg_kind == "crank" else 0.001
        for name, rows in (
            ("position", wanted),
            ("speed", speeds),
            ("acceleration", acceleration_of(commanded)),
            ("load", loads),
            ("power", loads * speed_of(commanded) * watts_per_unit),
            ("ideal", ideal),
            ("error", felt - ideal),
        ):
            self.extents[name].add(rows)
        if effort and self.demand.train:
            self._add_motor(self.demand.train, effort, usages)
        self.speeds.add(np.abs(speeds).max(axis=1))

        signals: dict[str, Array] = {}
        reached = inner(inner(motion.legs.positions))
        for name, rows in {
            "wanted": wanted,
            "reached": reached,
            "speed": speeds,
            "load": loads,
        }.items():
            signals |= {f"{name}_{number}": column for number, column in enumerate(rows.T, 1)}
        for name, rows in (("ideal", ideal), ("felt", felt)):
            signals |= {f"{name}_{axis}": rows[:, index] for index, axis in enumerate(AXES)}
        self.signals.add(inner(inner(motion.rows.time_s)), signals)

    def needs(self) -> list[Need]:
        """For each leg."""
        extents, static_loads = self.extents, loads_of(self._profile).static
        columns = {
            "lowest": extents["position"].low,
            "highest": extents["position"].high,
            "stroke": extents["position"].high - extents["position"].low,
            "peak_speed": extents["speed"].peak,
            "peak_acceleration": extents["acceleration"].peak,
            "static_load": static_loads,
            "peak_load": extents["load"].peak,
            "rms_load": extents["load"].rms,
            "peak_power_w": extents["power"].peak,
        }
        if train := self.demand.train:
            columns["static_torque_nm"] = static_loads / train.load_per_nm
            columns["peak_rpm"] = extents["speed"].peak * train.radians_per_unit / RADPS_PER_RPM
        for name in {"torque_nm", "current_a"} & extents.keys():
            columns |= {f"peak_{name}": extents[name].peak, f"rms_{name}": extents[name].rms}
        if "voltage_v" in extents:
            columns["peak_voltage_v"] = extents["voltage_v"].peak
        return [
            Need(**{name: tidy(values[index]) for name, values in columns.items()})
            for index in range(len(static_loads))
        ]

    def felt(self) -> Felt:
        def error_of(axes: slice) -> tuple[float, float | None]:
            ideal, error = (np.linalg.norm(self.extents[n].rms[axes]) for n in ("ideal", "error"))
            return tidy(error), tidy(100 * error / ideal) if ideal > 1e-6 else None

        return Felt(INNER_EAR, *error_of(slice(3)), *error_of(slice(3, 6)))

    def _add_motor(self, train: Drivetrain, effort: Effort, usages: Array) -> None:
        speeds, torques_nm, currents_a = effort
        radps = speeds * train.radians_per_unit
        self.extents["torque_nm"].add(torques_nm)
        self.extents["all_powers_w"].add(np.maximum(0, torques_nm * radps).sum(axis=1))
        if currents_a is not None:
            self.extents["current_a"].add(currents_a)
            self.extents["all_currents_a"].add(np.abs(currents_a).sum(axis=1))
        if isinstance(train, DcDrivetrain):
            volts = np.abs(train.voltages_v(torques_nm, speeds))
            self.extents["voltage_v"].add(volts.clip(max=train.supply_v))

        # Torque against the motion is braking, and is plotted at a negative speed.
        signed_radps = np.copysign(radps, radps * torques_nm).ravel()
        sizes_nm, hardest_first = np.abs(torques_nm).ravel(), np.argsort(-usages.ravel())
        places = np.column_stack([signed_radps / train.top_radps, sizes_nm / train.most_torque_nm])
        cells = np.round(_CELLS * np.arcsinh(places[hardest_first])).astype(int)
        for (column, row), first in zip(*np.unique(cells, axis=0, return_index=True), strict=True):
            at = hardest_first[first]
            point = (usages.flat[at], signed_radps[at] / RADPS_PER_RPM, sizes_nm[at])
            self.points[column, row] = max(point, self.points.get((column, row), point))
