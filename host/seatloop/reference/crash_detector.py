"""One vehicle's crashes. docs/estimator.md has the rules."""

from collections import deque
from collections.abc import Callable
from math import dist, hypot

from seatloop.profile.detection import CrashSettings
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.crash_records import (
    Crash,
    CrashEvent,
    CrashEventKind,
    DamageSample,
    Impact,
    TracePoint,
)
from seatloop.reference.motion import Acceleration, Motion
from seatloop.rotations import added
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop.ticks.readings import Reading

_MAX_SAMPLES = 10_000
_MAX_DAMAGE = 2.0**23
_LEAST_DAMAGE = 1e-9
_PUSH_G = 1.133  # 0.8 km/h in 20 ms, which begins and ends an event under 49 CFR 563
_LEAD_S, _FOLLOW_S = 0.05, 0.15
_NO_CHANGE: Vector = (0.0, 0.0, 0.0)


class _Smoother:
    """A first-order low-pass of a vector, which starts on its first input."""

    def __init__(self, time_constant_s: float) -> None:
        self._time_constant_s = time_constant_s
        self.value: list[float] = []

    def follow(self, vector: tuple[float, ...], interval_s: float) -> list[float]:
        """Filter one sample. Returns the smoothed value's rate of change."""
        before = self.value or vector
        span_s = self._time_constant_s + interval_s
        rates = [(new - old) / span_s for new, old in zip(vector, before, strict=True)]
        self.value = [old + rate * interval_s for old, rate in zip(before, rates, strict=True)]
        return rates


class _Push:
    """The run of samples in which the car is pushed harder than it was being driven.

    A soft hit does damage only where it rises or falls steeply, and its push is the whole of it.
    """

    def __init__(self, arbiter: Arbiter) -> None:
        self.is_on = self.did_damage = False
        self._arbiter = arbiter
        self._driving_mps2 = self._left_s = 0.0

    @property
    def was_driving(self) -> bool:
        """Whether it has just been given up, for going on too long with no damage."""
        return self._left_s < 0

    def take(
        self, size_mps2: float, driving_mps2: float, interval_s: float, *, damaged: bool
    ) -> None:
        if not self.is_on:
            self._driving_mps2, self._left_s = driving_mps2, _LEAD_S
        excess_g = (size_mps2 - self._driving_mps2) / GRAVITY_MPS2 - _PUSH_G
        if damaged:
            self.is_on, self._left_s = True, _FOLLOW_S
        elif self._arbiter.decide(Decision.PUSHED, excess_g):
            self._left_s = round(self._left_s - interval_s, 9)
            self.is_on = not self.was_driving
        else:
            self.is_on = False
        self.did_damage = damaged or (self.did_damage and self.is_on)


class CrashDetector:
    """With `trimmed`, this matches the firmware: one point, and distance along the path."""

    def __init__(
        self,
        vehicle: str,
        settings: CrashSettings,
        notify: Callable[[CrashEvent], None],
        *,
        trimmed: bool = False,
        arbiter: Arbiter | None = None,
        trace_length: int = 0,
    ) -> None:
        self.crash: Crash | None = None
        self.in_impact = False
        self.trace: deque[TracePoint] = deque(maxlen=trace_length)
        self._vehicle = vehicle
        self._settings = settings
        self._notify = notify
        self._trimmed = trimmed
        self._arbiter = arbiter or Arbiter()
        self._offsets_m = (0.0,) if trimmed else (settings.length_m / 2, -settings.length_m / 2)
        self._impact: Impact | None = None  # confirmed or not
        self._unannounced: Impact | None = None  # confirmed, until its end has been announced
        self._velocity_change_mps = self._damaged_change_mps = _NO_CHANGE
        self._since_damage_s = self._since_impact_s = self._path_m = 0.0
        self._damage_position_m: Vector | None = None
        self._previous: Reading | None = None
        self._forget_the_past()

    def take(self, motion: Motion) -> bool:
        """Returns whether this sample added damage."""
        reading = motion.reading
        if motion.broken:
            self._forget_the_past()
            self._end_impact()
            self._end_crash(reading.time_s)
            return False
        damaged = False
        if motion.acceleration:
            self._end_what_is_over(reading)
            damaged = self._assess(reading, motion.acceleration)
        self._previous = reading
        return damaged

    def _forget_the_past(self) -> None:
        self._previous = None
        self._push = _Push(self._arbiter)
        self._driving = _Smoother(self._settings.driving_time_s)
        self._points = [_Smoother(self._settings.jerk_smoothing_s) for _ in self._offsets_m]

    def _end_what_is_over(self, reading: Reading) -> None:
        settings = self._settings
        has_stopped = reading.speed_mps is not None and reading.speed_mps < settings.still_mps
        if self._impact:
            self._since_damage_s = round(self._since_damage_s + reading.interval_s, 9)
            self._path_m += (reading.speed_mps or 0) * reading.interval_s
            distance_m = self._path_m
            if reading.position_m and self._damage_position_m and not self._trimmed:
                distance_m = dist(reading.position_m, self._damage_position_m)
            beyond_m = round(distance_m - settings.group_distance_m, 9)
            is_quiet = self._since_damage_s >= settings.quiet_s
            if self._arbiter.decide(Decision.MOVED_ON, beyond_m) or (
                is_quiet and (has_stopped or reading.speed_mps is None)
            ):
                self._end_impact()
        if self.crash:
            self._since_impact_s = round(self._since_impact_s + reading.interval_s, 9)
            if not self.in_impact and (self._since_impact_s >= settings.timeout_s or has_stopped):
                self._end_crash(reading.time_s)

    def _assess(self, reading: Reading, acceleration: Acceleration) -> bool:
        settings = self._settings
        jerk_mps3 = self._jerk(reading, acceleration)
        fall = min(1.0, jerk_mps3 / settings.full_jerk_mps3)
        threshold = settings.min_damage + (1 - fall) * (settings.max_damage - settings.min_damage)
        driving_mps2 = hypot(*(self._driving.value or acceleration.horizontal_mps2))
        new_damage = self._new_damage(reading, acceleration)
        if not (self._impact or self._push.is_on):
            self._velocity_change_mps = _NO_CHANGE
        self._follow_the_push(reading, acceleration, driving_mps2, damaged=bool(new_damage))
        if new_damage and not self._impact:
            speed_mps = (self._previous or reading).speed_mps
            self._impact = Impact(start_s=reading.time_s, speed_mps=speed_mps)
        is_confirmed = False
        if impact := self._impact:
            impact.clipped |= acceleration.clipped
            if new_damage:
                self._add_damage(impact, reading, acceleration, new_damage, threshold)
                is_confirmed = self._confirm(impact, threshold, reading.time_s)
        self._measure(reading, acceleration, damaged=bool(new_damage))
        if is_confirmed and self.crash:
            if len(self.crash.impacts) == 1:
                self._announce(CrashEventKind.CRASH_STARTED, reading.time_s, self.crash)
            self._announce(CrashEventKind.IMPACT_STARTED, reading.time_s, self.crash)
        if self.trace.maxlen:
            damage = impact.total_damage if impact else 0.0
            self.trace.append(TracePoint(reading.time_s, damage, threshold, jerk_mps3))
        return bool(new_damage)

    def _follow_the_push(
        self, reading: Reading, acceleration: Acceleration, driving_mps2: float, *, damaged: bool
    ) -> None:
        """An impact's end is announced once its push is over, since its delta-v needs it all."""
        push, did_damage = self._push, self._push.did_damage
        size_mps2 = hypot(*acceleration.horizontal_mps2)
        push.take(size_mps2, driving_mps2, reading.interval_s, damaged=damaged)
        if self._unannounced and did_damage and push.was_driving:
            self._unannounced.velocity_change_mps = self._damaged_change_mps
        if not self.in_impact and not (did_damage and push.is_on):
            self._announce_end_of_impact(reading.time_s)

    def _measure(self, reading: Reading, acceleration: Acceleration, *, damaged: bool) -> None:
        self._velocity_change_mps = added(
            self._velocity_change_mps, acceleration.horizontal_mps2, reading.interval_s
        )
        if self._unannounced and self._push.did_damage:
            self._unannounced.velocity_change_mps = self._velocity_change_mps
        if self.in_impact and damaged:
            self._damaged_change_mps = self._velocity_change_mps
            self._since_impact_s = 0.0

    def _jerk(self, reading: Reading, acceleration: Acceleration) -> float:
        """The largest jerk at any tracked point. A hit shows at that end before the middle."""
        forward, left, lean = acceleration.horizontal_mps2
        _, pitch_rate, yaw_rate = reading.rates_radps
        _, pitch_rate_before, yaw_rate_before = (self._previous or reading).rates_radps
        largest = 0.0
        for offset_m, point in zip(self._offsets_m, self._points, strict=True):
            lever_mps = offset_m / reading.interval_s
            vertical = acceleration.vertical_mps2 - lever_mps * (pitch_rate - pitch_rate_before)
            at_point = (
                forward - offset_m * (yaw_rate**2 + pitch_rate**2),
                left + lever_mps * (yaw_rate - yaw_rate_before),
                lean,
                vertical * self._settings.vertical_weight,
            )
            largest = max(largest, hypot(*point.follow(at_point, reading.interval_s)))
        return largest

    def _new_damage(self, reading: Reading, acceleration: Acceleration) -> float:
        """The game's own figure, or else the change of velocity that driving can't explain."""
        self._driving.follow(acceleration.horizontal_mps2, reading.interval_s)
        if reading.new_damage is not None:
            return reading.new_damage
        sudden_g = dist(acceleration.horizontal_mps2, self._driving.value) / GRAVITY_MPS2
        excess_g = sudden_g - self._settings.floor_g
        if not self._arbiter.decide(Decision.DAMAGED, excess_g):
            return 0.0
        lost_mps = excess_g * GRAVITY_MPS2 * reading.interval_s
        return max(_LEAST_DAMAGE, self._settings.damage_per_mps * lost_mps)

    def _add_damage(
        self,
        impact: Impact,
        reading: Reading,
        acceleration: Acceleration,
        new_damage: float,
        threshold: float,
    ) -> None:
        impact.end_s = reading.time_s
        impact.total_damage = min(_MAX_DAMAGE, impact.total_damage + new_damage)
        impact.peak_g = max(impact.peak_g, hypot(*acceleration.horizontal_mps2) / GRAVITY_MPS2)
        if len(impact.samples) < _MAX_SAMPLES and not self._trimmed:
            impact.samples.append(
                DamageSample(
                    time_s=reading.time_s,
                    new_damage=new_damage,
                    total_damage=impact.total_damage,
                    threshold=threshold,
                    position_m=reading.position_m,
                    speed_mps=reading.speed_mps,
                    touching=reading.touching,
                )
            )
        self._since_damage_s = self._path_m = 0.0
        self._damage_position_m = reading.position_m

    def _confirm(self, impact: Impact, threshold: float, time_s: float) -> bool:
        """Returns whether the impact has only now reached the threshold."""
        margin = impact.total_damage / threshold - 1
        if self.in_impact or not self._arbiter.decide(Decision.CONFIRMED, margin, on_limit=True):
            return False
        self._announce_end_of_impact(time_s)
        self.in_impact, self._unannounced = True, impact
        self.crash = self.crash or Crash(vehicle=self._vehicle, impacts=[])
        self.crash.impacts.append(impact)
        return True

    def _end_impact(self) -> None:
        self.in_impact, self._impact = False, None

    def _announce_end_of_impact(self, time_s: float) -> None:
        impact, self._unannounced = self._unannounced, None
        if impact and self.crash:
            self._velocity_change_mps = _NO_CHANGE
            self._announce(CrashEventKind.IMPACT_ENDED, time_s, self.crash)

    def _end_crash(self, time_s: float) -> None:
        self._announce_end_of_impact(time_s)
        crash, self.crash = self.crash, None
        if crash:
            crash.end_s = time_s
            self._announce(CrashEventKind.CRASH_ENDED, time_s, crash)

    def _announce(self, kind: CrashEventKind, time_s: float, crash: Crash) -> None:
        self._notify(CrashEvent(kind, time_s, crash, crash.impacts[-1]))
