"""The settings of the cueing. An axis with no table is off."""

from math import radians
from typing import NamedTuple

from pydantic import Field

from seatloop.profile.section import Section
from seatloop.samples import GRAVITY_MPS2

CUES = ("surge", "sway", "heave", "roll", "pitch", "yaw", "roll_tilt", "pitch_tilt")
EASED_TILT_DPS, EASE_S = 15, 1.0
"""A direct tilt's rate limit, and its duration, after a crash, a data gap or a retune."""
_DIRECT_QUICKNESS, _MOST_DIRECT_RADPS = 5, 300
_LEAST_HEAD_M = 0.05
_MOST_TRACKING_RAD_A_TICK = 0.25  # the tracker would ring above 0.5
# The tracker's top speed, in its acceleration over its corner. It can just stop in time from 4,
# and from here it overshoots a step by a tenth at worst.
_TOP_SPEED = 4.5


class Tracking(NamedTuple):
    corner_radps: float
    most_radps: float
    most_radps2: float


class Axis(Section):
    gain: float = Field(ge=0, le=4)
    corner_radps: float = Field(ge=0.2, le=40)
    invert: bool = False
    smoothing_hz: float | None = Field(default=None, ge=0, le=60)
    """Overrides the preset's smoothing for this axis. 0 turns smoothing off."""


class Translation(Axis):
    limit_mm: float = Field(gt=0)
    return_ratio: float = Field(default=0.1, ge=0.02, le=1)
    """The corner of the filter that recentres the platform, as a fraction of `corner_radps`."""


class Rotation(Axis):
    limit_deg: float = Field(gt=0, le=12)


class Tilt(Axis):
    limit_deg: float = Field(gt=0, le=15)

    @property
    def direct_corner_radps(self) -> float:
        """The corner of the direct cue's low-pass, which has a tenth of the washout's lag."""
        return min(_DIRECT_QUICKNESS * self.corner_radps, _MOST_DIRECT_RADPS)


class CueingSettings(Section):
    preset: str = "moderate"
    direct: bool = False
    lead_s: float = Field(default=0, ge=0, le=0.1)
    """Only for the direct cue."""
    swing_g: float | None = Field(default=None, ge=0.02, le=4)
    """How hard a direct cue's roll and pitch may swing the head. Without it, there is no limit."""
    tracking_radps: float = Field(default=30, ge=2, le=100)
    """How quickly the rig follows a direct cue, within `swing_g`."""
    fit_to_car: bool = False
    gain: float = Field(default=1, ge=0, le=3)
    quickness: float = Field(default=1, ge=0.25, le=3)
    tilt_rate_dps: float = Field(default=30, ge=1, le=200)
    smoothing_hz: float = Field(default=0, ge=0, le=60)
    crash_gate_g: float = Field(default=8, ge=1, le=100)
    crash_jolt_s: float = Field(default=0.08, ge=0.01, le=1)
    crash_hold_s: float = Field(default=0.5, ge=0.05, le=10)
    crash_recover_s: float = Field(default=0.5, ge=0.05, le=10)
    surge: Translation | None = None
    sway: Translation | None = None
    heave: Translation | None = None
    roll: Rotation | None = None
    pitch: Rotation | None = None
    yaw: Rotation | None = None
    roll_tilt: Tilt | None = None
    pitch_tilt: Tilt | None = None

    def tracking(self, head_m: float, rate_hz: float) -> Tracking | None:
        """None without a tracker. `head_m` is the head's distance from the pivot."""
        if not self.direct or self.swing_g is None:
            return None
        corner_radps = min(self.tracking_radps, _MOST_TRACKING_RAD_A_TICK * rate_hz)
        most_radps2 = self.swing_g * GRAVITY_MPS2 / max(head_m, _LEAST_HEAD_M)
        most_radps = min(radians(self.tilt_rate_dps), _TOP_SPEED * most_radps2 / corner_radps)
        return Tracking(corner_radps, most_radps, most_radps2)

    def axes(self) -> dict[str, Translation | Rotation | Tilt]:
        """The axes that are on, with the overall gain, quickness and smoothing applied."""
        return {
            name: axis.model_copy(
                update={
                    "gain": axis.gain * self.gain * (-1 if axis.invert else 1),
                    "corner_radps": self._corner_radps(axis),
                    "smoothing_hz": (
                        self.smoothing_hz if axis.smoothing_hz is None else axis.smoothing_hz
                    ),
                }
            )
            for name in CUES
            if (axis := getattr(self, name))
        }

    def _corner_radps(self, axis: Axis) -> float:
        """The tracker smooths a tilt, so its own corner serves only a washout."""
        is_tracked = isinstance(axis, Tilt) and self.direct and self.swing_g
        return _MOST_DIRECT_RADPS if is_tracked else axis.corner_radps * self.quickness
