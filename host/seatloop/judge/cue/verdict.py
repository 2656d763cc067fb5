"""The `cue` of a summary.json."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

AXES = ("surge", "sway", "heave", "roll", "pitch", "yaw")

Basis = Literal["imu", "command", "model"]
"""Where the seat's motion came from."""

_WRONG_WAY = -30
_FAR_APART_MS = 50
_BASES = {
    "imu": "by the seat's IMU",
    "command": "by the board's commands alone, which leaves the actuators out",
    "model": "by a model of the actuators",
}


@dataclass(frozen=True)
class AxisCue:
    score: float | None
    lag_ms: float | None
    false_pct: float
    missing_pct: float
    clipped_pct: float
    seat_score: float | None = None


@dataclass(frozen=True)
class LagParts:
    """Each stage's part of the total lag, in milliseconds."""

    game: float
    link: float
    cueing: float
    limiter: float
    actuator: float | None


@dataclass(frozen=True)
class Swing:
    """The head's acceleration from the rig's rotation, in g."""

    rms: float
    p99: float


@dataclass(frozen=True, kw_only=True)
class CueVerdict:
    score: float | None = None
    """At the head. In a stored summary with no `seat_score`, it is on an older scale."""
    seat_score: float | None = None
    lag_ms: float | None = None
    head_swing_g: Swing | None = None
    message: str = "This run's cue was not scored."
    basis: Basis | None = None
    share: float | None = None
    scored_s: float = 0.0
    axes: dict[str, AxisCue] = field(default_factory=dict)
    lag_parts_ms: LagParts | None = None


def message_for(
    score: float, lag_ms: float | None, each: list[float | None], swing: Swing, basis: Basis
) -> str:
    """`each` is the lag of surge and of sway."""
    surge, sway = each
    late = "Its lag can't be told from this input"
    if lag_ms is not None:
        late = f"The seat lags the game by {lag_ms:.0f} ms"
    if surge is not None and sway is not None and abs(surge - sway) > _FAR_APART_MS:
        late += f" ({surge:.0f} in surge, {sway:.0f} in sway)"
    return (
        f"The cue scores {round(score)} of 100 at the head, {_BASES[basis]}. {late}, and the head "
        f"is swung at up to {swing.p99:.2f} g."
    )


def backward_axes(cue: CueVerdict) -> list[str]:
    """Which of surge and sway move against the car. Every rig can reproduce those two."""
    return [name for name in AXES[:2] if cue.axes and (cue.axes[name].seat_score or 0) < _WRONG_WAY]


def wrong_way_warning(cue: CueVerdict) -> Iterator[str]:
    if axes := backward_axes(cue):
        yield (
            f"In {' and '.join(axes)}, the seat moves against the car. If you didn't mean that, "
            "remove `invert` from the [cueing] tables."
        )
