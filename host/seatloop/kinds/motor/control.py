"""The board's position loop for one motor, which the reference and the model share."""

from seatloop.kinds.motor import motors_of
from seatloop.profile import Profile
from seatloop.reference.motion import clamp

_MAX_ERROR = 0.5
_MAX_INTEGRAL = 0.25
_MAX_LEAD = 2
_MAX_FEED = 2
_MAX_AHEAD = 1 / 16


class Controller:
    """Positions run from -1 to 1. `headroom` multiplies the limits on speed and duty."""

    def __init__(self, profile: Profile, position: float, headroom: float = 1.0) -> None:
        self.asked = 0.0
        """The latest duty, before its limits."""
        self._settings = motors_of(profile)
        self._interval_s = 1 / profile.board.rate_hz
        self._stride = profile.longest_stride * headroom
        self._max_duty = self._settings.max_duty * headroom
        self._integral, self._smoothed = 0.0, position
        self._is_fed = bool(self._settings.speed_feed_s or self._settings.acceleration_feed_s2)
        self._setpoint, self._setpoint_speed = position, 0.0  # both smoothed
        self._pacer = position  # the measured position, slew-limited to the speed limit

    def duty(self, command: float, measured: float, support: float | None = None) -> float:
        """While the rig is let down, `support` replaces all but the P and D terms."""
        settings, interval_s = self._settings, self._interval_s
        error = clamp(command - measured, _MAX_ERROR)
        growth = settings.integral_per_s * error - self._integral / settings.integral_leak_s
        self._integral = clamp(self._integral + growth * interval_s, _MAX_INTEGRAL)
        speed = (measured - self._smoothed) / (settings.derivative_smoothing_s + interval_s)
        self._smoothed += speed * interval_s
        speed = clamp(speed, _MAX_LEAD / settings.derivative_smoothing_s)
        duty = settings.proportional * error - settings.derivative_s * speed
        if support is None:
            duty += self._integral + settings.min_duty * clamp(error / settings.dead_zone, 1.0)
            if self._is_fed:
                duty += self._feed(command)
        else:
            duty += support
            self._setpoint, self._setpoint_speed = measured, 0.0
        self.asked = duty

        # The setpoint obeys the speed limit, but a shaft that is catching up could exceed it. So
        # the duty limit falls as the shaft gets ahead of `_pacer`.
        self._pacer += clamp(measured - self._pacer, self._stride)
        ahead = (measured - self._pacer) / (_MAX_AHEAD if duty >= 0 else -_MAX_AHEAD)
        return clamp(duty, self._max_duty * (0.5 - clamp(ahead - 0.5, 0.5)))

    def _feed(self, command: float) -> float:
        """The duty that the setpoint's own motion needs, smoothed as the derivative is."""
        settings, interval_s = self._settings, self._interval_s
        span_s = settings.derivative_smoothing_s + interval_s
        speed = (command - self._setpoint) / span_s
        self._setpoint += speed * interval_s
        acceleration = (speed - self._setpoint_speed) / span_s
        self._setpoint_speed += acceleration * interval_s
        feed = settings.speed_feed_s * speed + settings.acceleration_feed_s2 * acceleration
        return clamp(feed, _MAX_FEED)
