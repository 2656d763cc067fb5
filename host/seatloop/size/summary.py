"""The summary.json of `seatloop size`. docs/results.md describes its figures."""

from dataclasses import dataclass
from typing import Any, Literal

from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.demand import Margin, Shares
from seatloop.lap.tape import LapFacts
from seatloop.rig.heat import Heat
from seatloop.rig.payload import Payload
from seatloop.run.summary import SUMMARY_VERSION

Cause = Literal["static load", "crash", "effect", "cueing"]


@dataclass(frozen=True)
class Candidate:
    """The actuator being sized. Its other figures are in the profile's `[plant]` and `[motor]`."""

    name: str
    max_load: float | None
    speed_limit: float
    travel: float


@dataclass(frozen=True)
class Need:
    lowest: float
    highest: float
    stroke: float
    peak_speed: float
    peak_acceleration: float
    static_load: float
    peak_load: float
    rms_load: float
    peak_power_w: float
    # Only with a motor from its datasheet
    peak_rpm: float | None = None
    static_torque_nm: float | None = None
    peak_torque_nm: float | None = None
    rms_torque_nm: float | None = None
    peak_current_a: float | None = None
    rms_current_a: float | None = None
    peak_voltage_v: float | None = None


@dataclass(frozen=True)
class Worst:
    time_s: float
    actuator: int
    cause: Cause


@dataclass(frozen=True)
class Supply:
    power_w: float
    voltage_v: float | None = None
    current_a: float | None = None
    fuse_a: float | None = None


@dataclass(frozen=True)
class Unpowered:
    result: Literal["holds", "may creep", "drops"]
    efficiency: float
    fall: float | None = None


@dataclass(frozen=True)
class MotorAdvice:
    heat: Heat | None
    supply: Supply
    unpowered: Unpowered


@dataclass(frozen=True)
class Tuning:
    """Peak loads: standing still, and with the cueing's corners halved and doubled."""

    static_load: float
    halved_load: float
    doubled_load: float
    washout_load: float | None = None
    """The peak load with a washout in place of the direct cue."""


@dataclass(frozen=True)
class Felt:
    model: str
    force_error_mps2: float
    force_error_pct: float | None
    rate_error_dps: float
    rate_error_pct: float | None


@dataclass(frozen=True, kw_only=True)
class SizeSummary:
    version: int = SUMMARY_VERSION
    kind: Literal["size"] = "size"
    verdict: str
    message: str
    input: LapFacts
    rig: str
    units: dict[str, str]
    payload: Payload
    needs: list[Need]
    """For the legs, and then for `extras`."""
    extras: list[str]
    candidate: Candidate
    ticks: int
    limited_ticks: dict[str, int]
    limited_pct: Shares
    peak_load: float
    worst: Worst
    margins: list[Margin]
    cause: Cause | None
    """Of a margin that fails."""
    unjudged: list[str]
    motor: MotorAdvice | None
    tuning: Tuning
    cue: CueVerdict
    felt: Felt
    profile: dict[str, Any]
    warnings: list[str]

    @property
    def leg_needs(self) -> list[Need]:
        return self.needs[: len(self.needs) - len(self.extras)]
