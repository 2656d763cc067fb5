"""The board's position loop for one motor, which the reference and the model share."""

from seatloop.kinds.motor import motors_of
from seatloop.profile import Profile
from seatloop.reference.motion import clamp

_MAX_ERROR = 0.5
_MAX_INTEGRAL = 0.25
_MAX_LEAD = 2
_MAX_FEED = 2
_FULL_BRAKING_LEAD = 1 / 8


class Controller:
    """Positions run from -1 to 1. `headroom` multiplies the limits on speed and duty."""

    def __init__(self, profile: Profile, position: float, headroom: float = 1.0) -> None:
        self.asked = 0.0
        """The latest duty, before its limits."""
        self.effort = 0.0
        """The part of the latest duty that the stall trips judge, if it is fed forward."""
        self._settings = motors_of(profile)
        self._interval_s = 1 / profile.board.rate_hz
        self._stride = profile.longest_stride * headroom
        self._max_duty = self._settings.max_duty * headroom
        self._integral, self._smoothed = 0.0, position
        self._is_fed = self._settings.feeds_forward
        self._span_s = self._interval_s * 4096 / self._settings.smoothing_q12(profile)
        self._setpoint, self._setpoint_speed = position, 0.0  # both smoothed
        self._pacer = position  # the measured position, slew-limited to the speed limit

    def duty(self, command: float, measured: float, support: float | None = None) -> float:
        """While the rig is let down, `support` replaces all but the P and D terms."""
        settings, interval_s = self._settings, self._interval_s
        error = clamp(command - measured, _MAX_ERROR)
        growth = settings.integral_per_s * error - self._integral / settings.integral_leak_s
        self._integral = clamp(self._integral + growth * interval_s, _MAX_INTEGRAL)
        speed = (measured - self._smoothed) / self._span_s
        self._smoothed += speed * interval_s
        damped = clamp(speed, _MAX_LEAD / settings.derivative_smoothing_s)
        duty = settings.proportional * error - settings.derivative_s * damped
        if support is None:
            duty += self._integral + settings.min_duty * clamp(error / settings.dead_zone, 1.0)
        else:
            duty += support
        self.asked = effort = duty
        if self._is_fed and support is None:
            feed = self._feed(command)
            self.asked += feed
            # The feed counts only as far as the shaft's own speed has answered it.
            answer = feed / 2 + clamp(settings.speed_feed_s * speed - feed / 2, abs(feed) / 2)
            effort += answer
            # The rest gets what is left, or a vibration would drown the duty that holds the load.
            duty = effort + clamp(feed - answer, max(0.0, self._max_duty - abs(effort)))

        # The setpoint obeys the speed limit, but a shaft that is catching up could exceed it. So
        # its duty is cut as it gets ahead of `_pacer`, and then it is braked.
        self._pacer += clamp(measured - self._pacer, self._stride)
        cut = self._max_duty * clamp((measured - self._pacer) / _FULL_BRAKING_LEAD, 1.0)
        room = self._max_duty - abs(cut)  # each way from -cut
        if self._is_fed:
            self.effort = clamp(effort + cut, room) - cut
        return clamp(duty + cut, room) - cut

    def _feed(self, command: float) -> float:
        """The duty that the setpoint's own motion needs, smoothed as the derivative is."""
        settings, interval_s, span_s = self._settings, self._interval_s, self._span_s
        speed = (command - self._setpoint) / span_s
        self._setpoint += speed * interval_s
        acceleration = (speed - self._setpoint_speed) / span_s
        self._setpoint_speed += acceleration * interval_s
        feed = settings.speed_feed_s * speed + settings.acceleration_feed_s2 * acceleration
        return clamp(feed, _MAX_FEED)
