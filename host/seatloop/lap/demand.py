"""The load that the cueing's motion puts on each leg, and on its motor."""

from collections import defaultdict
from typing import Any

import numpy as np

from seatloop.lap.summary import Need
from seatloop.profile import Profile
from seatloop.profile.datasheet import RADPS_PER_RPM
from seatloop.profile.geometry import CrankRig
from seatloop.rig.drivetrain import DcDrivetrain, Drivetrain, drivetrain_of
from seatloop.rig.mechanics import Mechanics, acceleration_of, inner, speed_of
from seatloop.rig.payload import Payload
from seatloop.system.envelope import Array

_CELLS = 120  # cells across the torque-speed chart, which shows one point per cell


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


class Demand:
    """The ideal motion's demand. It uses no actuator model, so backlash and lag don't count."""

    def __init__(self, profile: Profile, payload: Payload, max_load: float | None = None) -> None:
        self.mechanics = Mechanics(profile.rig, payload)
        self.drivetrain = drivetrain_of(profile)
        self.extents: defaultdict[str, Extent] = defaultdict(Extent)
        self.points: dict[tuple[int, int], tuple[float, float, float]] = {}
        """The hardest instant in each cell: its usage, its shaft's speed in rpm and its torque."""
        self._max_load, self._speed_limit = max_load, profile.rig.speed_limit
        self._watts_per_unit = np.pi / 180 if isinstance(profile.rig, CrankRig) else 0.001

    @property
    def is_judged(self) -> bool:
        return bool(self.drivetrain or self._max_load)

    def add(self, poses: Array, wanted: Array) -> tuple[Array, Array, Array]:
        """Returns the speeds, the loads, and whether each row is too much for the candidate."""
        speeds, accelerations = speed_of(wanted), acceleration_of(wanted)
        loads = self.mechanics.loads(poses, wanted)
        usage = np.abs(loads) / (self._max_load or np.inf)
        if train := self.drivetrain:
            torques_nm = train.torques_nm(loads, accelerations)
            loads = torques_nm * train.load_per_nm
            # The board would never ask for more speed than its limit.
            allowed = np.clip(speeds, -self._speed_limit, self._speed_limit)
            usage = self._add_motor(train, torques_nm, allowed)
        for name, rows in (
            ("position", inner(wanted)),
            ("speed", speeds),
            ("acceleration", accelerations),
            ("load", loads),
            ("power", loads * speeds * self._watts_per_unit),
            ("usage", usage),
        ):
            self.extents[name].add(rows)
        return speeds, loads, usage.max(axis=1) > 1

    def peak_load(self) -> float:
        return tidy(self.extents["load"].peak.max())

    def needs(self) -> list[Need]:
        """For each leg."""
        extents, static_loads = self.extents, self.mechanics.static_loads()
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
        if train := self.drivetrain:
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

    def _add_motor(self, train: Drivetrain, torques_nm: Array, speeds: Array) -> Array:
        self.extents["torque_nm"].add(torques_nm)
        radps = speeds * train.radians_per_unit
        if (currents_a := train.currents_a(torques_nm, speeds)) is not None:
            self.extents["current_a"].add(currents_a)
        if isinstance(train, DcDrivetrain):
            self.extents["voltage_v"].add(train.voltages_v(torques_nm, speeds))
            # A motor can't draw more than its stall current, whatever the lap demands.
            drawn_a = np.abs(train.currents_a(torques_nm, speeds)).clip(
                max=train.motor.stall_current_a
            )
            self.extents["drawn_a"].add(drawn_a)
            self.extents["all_currents_a"].add(drawn_a.sum(axis=1))
        self.extents["all_powers_w"].add(np.maximum(0, torques_nm * radps).sum(axis=1))

        usage = train.usage(torques_nm, speeds)
        # Torque against the motion is braking, and is plotted at a negative speed.
        signed_radps = np.copysign(radps, radps * torques_nm).ravel()
        sizes_nm, hardest_first = np.abs(torques_nm).ravel(), np.argsort(-usage, axis=None)
        places = np.column_stack([signed_radps / train.top_radps, sizes_nm / train.most_torque_nm])
        cells = np.round(_CELLS * np.arcsinh(places[hardest_first])).astype(int)
        for (column, row), first in zip(*np.unique(cells, axis=0, return_index=True), strict=True):
            at = hardest_first[first]
            point = (usage.flat[at], signed_radps[at] / RADPS_PER_RPM, sizes_nm[at])
            self.points[column, row] = max(point, self.points.get((column, row), point))
        return usage


def tidy(value: Any) -> float:
    return float(f"{round(float(value), 9):.5g}") + 0.0
