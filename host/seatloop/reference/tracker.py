"""Smooths a direct cue's roll and pitch, within a limit on the head's acceleration."""

from math import radians

from seatloop.profile.cueing import EASED_TILT_DPS, CueingSettings
from seatloop.reference.motion import clamp

_MAX_ANGLE_RAD = 0.5
_MINOR_SHARE = 3 / 8  # an octagon that is at most 3 % outside the circle, and 7 % inside


class Tracker:
    """A critically damped follower. Its angles are ahead of its own path by `lead_s`."""

    def __init__(self, head_m: float, rate_hz: float) -> None:
        self.is_on = False
        self._head_m, self._rate_hz = head_m, float(rate_hz)
        self._corner_radps = self._lead_s = self._most_radps2 = 0.0
        self._most_radps = self._eased_radps = 0.0
        self.rest(0.0, 0.0)

    def rest(self, roll_rad: float, pitch_rad: float) -> None:
        self.roll_rad, self.pitch_rad = roll_rad, pitch_rad
        self._roll_radps = self._pitch_radps = 0.0

    def tune(self, settings: CueingSettings) -> None:
        limits = settings.tracking(self._head_m, self._rate_hz)
        self.is_on = limits is not None
        if limits:
            self._corner_radps, self._most_radps, self._most_radps2 = limits
            self._eased_radps = min(self._most_radps, radians(EASED_TILT_DPS))
            self._lead_s = round(settings.lead_s * self._rate_hz) / self._rate_hz
            # Or a lower limit on acceleration would leave the rig coasting far past its goal.
            self._roll_radps = clamp(self._roll_radps, self._most_radps)
            self._pitch_radps = clamp(self._pitch_radps, self._most_radps)

    def step(self, roll_rad: float, pitch_rad: float, is_eased: bool) -> None:
        most_radps = self._eased_radps if is_eased else self._most_radps
        roll = self._acceleration(roll_rad - self.roll_rad, self._roll_radps, most_radps)
        pitch = self._acceleration(pitch_rad - self.pitch_rad, self._pitch_radps, most_radps)
        major, minor = abs(roll), abs(pitch)
        size = major + _MINOR_SHARE * minor if major > minor else minor + _MINOR_SHARE * major
        interval_s = 1 / self._rate_hz
        share_s = interval_s * self._most_radps2 / size if size > self._most_radps2 else interval_s
        self._roll_radps += roll * share_s
        self._pitch_radps += pitch * share_s
        # The lead is added as it changes, so a new `lead_s` can't step the angles.
        roll = self._roll_radps * interval_s + self._lead_s * roll * share_s
        pitch = self._pitch_radps * interval_s + self._lead_s * pitch * share_s
        self.roll_rad = clamp(self.roll_rad + roll, _MAX_ANGLE_RAD)
        self.pitch_rad = clamp(self.pitch_rad + pitch, _MAX_ANGLE_RAD)

    def _acceleration(self, gap_rad: float, speed_radps: float, most_radps: float) -> float:
        error_rad = gap_rad + self._lead_s * speed_radps
        wanted_radps = clamp(self._corner_radps / 2 * error_rad, most_radps)
        return 2 * self._corner_radps * (wanted_radps - speed_radps)
