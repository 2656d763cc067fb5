"""What the crash tracker reports."""

from dataclasses import dataclass, field
from enum import StrEnum
from math import atan2, hypot, pi

from seatloop.samples import Vector

_PLACES = ("rear", "rear-right", "right", "front-right", "front", "front-left", "left", "rear-left")


@dataclass(frozen=True, slots=True, kw_only=True)
class DamageSample:
    time_s: float
    new_damage: float
    total_damage: float
    threshold: float
    position_m: Vector | None
    speed_mps: float | None
    touching: tuple[str, ...]

    @property
    def above_threshold(self) -> bool:
        return self.total_damage >= self.threshold


@dataclass(slots=True, kw_only=True)
class Impact:
    """A run of damage at one place."""

    start_s: float
    speed_mps: float | None
    """Just before the first damage."""
    end_s: float = 0.0
    """The time of the last damage."""
    total_damage: float = 0.0
    peak_g: float = 0.0
    velocity_change_mps: Vector = (0.0, 0.0, 0.0)
    """In the car's axes, over its damage and the push on either side."""
    clipped: bool = False
    """The sensor saturated, so the peak and delta-v are lower bounds."""
    samples: list[DamageSample] = field(default_factory=list)
    """The first 10,000."""

    @property
    def delta_v_mps(self) -> float:
        return hypot(*self.velocity_change_mps)

    @property
    def position_m(self) -> Vector | None:
        """The mean position of the damage."""
        positions = [sample.position_m for sample in self.samples if sample.position_m]
        if not positions:
            return None
        x, y, z = (sum(axis) / len(positions) for axis in zip(*positions, strict=True))
        return (x, y, z)

    @property
    def touched(self) -> frozenset[str]:
        return frozenset(other for sample in self.samples for other in sample.touching)

    @property
    def place(self) -> str | None:
        """Where the car was hit: opposite its change of velocity. None if that change is tiny."""
        forward, left, _ = self.velocity_change_mps
        if hypot(forward, left) < 0.01:
            return None
        return _PLACES[round(atan2(left, forward) / (pi / 4)) % 8]


@dataclass(slots=True, kw_only=True)
class Crash:
    """One or more impacts close in time."""

    vehicle: str
    impacts: list[Impact]
    end_s: float | None = None
    """None while it goes on."""

    @property
    def start_s(self) -> float:
        return self.impacts[0].start_s

    @property
    def total_damage(self) -> float:
        return sum(impact.total_damage for impact in self.impacts)

    @property
    def touched(self) -> frozenset[str]:
        return frozenset().union(*(impact.touched for impact in self.impacts))

    @property
    def position_m(self) -> Vector | None:
        return self.impacts[0].position_m

    @property
    def speed_mps(self) -> float | None:
        return self.impacts[0].speed_mps


class CrashEventKind(StrEnum):
    CRASH_STARTED = "crash started"
    IMPACT_STARTED = "impact started"
    IMPACT_ENDED = "impact ended"
    CRASH_ENDED = "crash ended"


@dataclass(frozen=True, slots=True)
class CrashEvent:
    """`crash` and `impact` are the live records, which keep being updated until they end."""

    kind: CrashEventKind
    time_s: float
    crash: Crash
    impact: Impact
    """The crash's latest impact."""


@dataclass(frozen=True, slots=True)
class TracePoint:
    """The accumulated damage at one sample, and the threshold that would confirm an impact."""

    time_s: float
    damage: float
    threshold: float
    jerk_mps3: float
