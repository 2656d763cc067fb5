"""The summary.json of `seatloop size`. docs/sizing.md describes its figures."""

from dataclasses import dataclass, field
from typing import Any, Literal

from seatloop.judge.cue.verdict import CueVerdict
from seatloop.rig.payload import Payload
from seatloop.run.summary import SUMMARY_VERSION, InputFacts


@dataclass(frozen=True, kw_only=True)
class SizedInput(InputFacts):
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Candidate:
    """The actuator being sized. Its other figures are in the profile's `[plant]` and `[motor]`."""

    name: str
    max_load: float | None = None


@dataclass(frozen=True, kw_only=True)
class SizedCandidate(Candidate):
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
class Margin:
    name: str
    needed: float
    available: float
    unit: str
    margin_pct: float
    """The spare capacity, as a percentage of what is available."""


@dataclass(frozen=True)
class Heat:
    rated_pct: float
    race_rise_k: float | None
    final_rise_k: float | None
    too_hot_after_s: float | None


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
class Shares:
    travel: float
    speed: float
    load: float | None
    any: float


@dataclass(frozen=True)
class Feeling:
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
    input: SizedInput
    rig: str
    units: dict[str, str]
    payload: Payload
    needs: list[Need]
    candidate: SizedCandidate
    ticks: int
    limited_ticks: dict[str, int]
    limited_pct: Shares
    peak_load: float
    margins: list[Margin] = field(default_factory=list)
    motor: MotorAdvice | None = None
    tuning: Tuning | None = None
    cue: CueVerdict = field(default_factory=CueVerdict)
    felt: Feeling
    profile: dict[str, Any]
    warnings: list[str]
