"""The position loop of DC motors, and its trips.

The reference's output doesn't move the motor, so any difference would wind up its integrator. Each
part therefore gets the firmware's own input: the controller gets the firmware's setpoint, and the
trips get the firmware's duty, or its effort if it feeds forward.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor

from seatloop.kinds.motor import motors_of
from seatloop.kinds.motor.control import Controller
from seatloop.kinds.motor.letting_down import Sinker
from seatloop.kinds.motor.stall_watch import StallWatch
from seatloop.profile import Profile
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.loop import Loop
from seatloop.reference.motion import clamp
from seatloop_fw import wire

_MAX_POSITION = 8
_STEPS = 1 << 14


@dataclass
class _Motor:
    watch: StallWatch
    controller: Controller
    last_counts: int | None = None
    outside_ticks: int = 0
    sinker: Sinker | None = None


class MotorLoops(Loop):
    def __init__(self, profile: Profile, arbiter: Arbiter) -> None:
        super().__init__(profile, arbiter)
        self._profile, self._arbiter = profile, arbiter
        self._settings = settings = motors_of(profile)
        self._counts_per_travel = settings.pot_spans(profile)
        self._scales = [scale / 2**25 for scale in settings.pot_scales_q25(profile)]
        self.rest(settings.pot_center)

    def positions(self, pot_counts: Sequence[int]) -> list[float]:
        """In the board's own steps, because the highest gains make 1 % of duty of one step."""
        return [
            clamp(floor((counts - center) * scale * _STEPS + 0.5) / _STEPS, _MAX_POSITION)
            for counts, center, scale in zip(
                pot_counts, self._settings.pot_center, self._scales, strict=True
            )
        ]

    def rest(self, pot_counts: Sequence[int]) -> None:
        effort_ticks = self._profile.ticks(self._settings.effort_s)
        self._motors = [
            _Motor(
                StallWatch(self._settings, effort_ticks, counts, at),
                Controller(self._profile, at),
            )
            for counts, at in zip(pot_counts, self.positions(pot_counts), strict=True)
        ]
        self.duties, self.efforts = [0.0] * len(self._motors), [0.0] * len(self._motors)
        self.trip = self._lagging_ticks = 0

    def let_down(self, pot_counts: Sequence[int], applied: Sequence[float]) -> None:
        self.step(None, pot_counts, applied, probing=False)

    def step(
        self,
        commands: Sequence[float] | None,
        pot_counts: Sequence[int],
        applied: Sequence[float],
        *,
        probing: bool,
    ) -> None:
        settings = self._settings
        self.trip = wire.NO_REASON
        probe_duty = min(settings.probe_duty, settings.max_duty)
        errors = {}
        for index, measured in enumerate(self.positions(pot_counts)):
            motor, counts = self._motors[index], pot_counts[index]
            self.duties[index] = self.efforts[index] = 0.0
            reason = self._check_pot(motor, counts)
            if not reason and not motor.outside_ticks:
                sign = -1 if settings.reversed[index] else 1
                if commands is None:
                    self.duties[index] = sign * self._give_way(index, counts, measured)
                    self.efforts[index] = self.duties[index]
                elif not probing:
                    errors[index] = abs(commands[index] - measured)
                    self.duties[index] = sign * motor.controller.duty(commands[index], measured)
                    self.efforts[index] = sign * motor.controller.effort
                elif abs(measured) < 1:
                    self.duties[index] = clamp(commands[index], 1) * probe_duty
                if not probing:
                    sign *= -1 if settings.pot_reversed[index] else 1
                    reason = motor.watch.step(counts, sign * applied[index])
            if reason and not self.trip:
                self.trip = reason | index << 4

        excess = max(errors.values(), default=0.0) - settings.following_error
        lagging = self._arbiter.decide(Decision.LAGGING, excess)
        self._lagging_ticks = self._lagging_ticks + 1 if lagging else 0
        if self._lagging_ticks >= self._profile.ticks(settings.following_s) and not self.trip:
            least = min(settings.following_error, max(errors.values()))
            self.trip = wire.FOLLOWING_ERROR | max(i for i in errors if errors[i] >= least) << 4

    def _give_way(self, index: int, counts: int, measured: float) -> float:
        settings, motor, span = self._settings, self._motors[index], self._counts_per_travel[index]
        sinker = motor.sinker = motor.sinker or Sinker(
            counts,
            support=motor.watch.calm_duty,
            stride_counts=settings.sink_steps_q12(self._profile)[index] / 2**12,
            fade=settings.fade_q26(self._profile) / 2**26,
            progress_counts=settings.progress_counts,
            friction=round(settings.min_duty * 2**10) / 2**10,
        )
        sinker.step(counts)
        support = sinker.support if span > 0 else -sinker.support
        duty = motor.controller.duty(measured + (sinker.counts - counts) / span, measured, support)
        return 0.0 if sinker.is_idle else duty

    def _check_pot(self, motor: _Motor, counts: int) -> int:
        low, high = self._settings.pot_range
        if not low <= counts <= high:
            motor.last_counts = None
            motor.outside_ticks += 1
            lasting = motor.outside_ticks >= self._profile.ticks(self._settings.pot_range_s)
            return wire.POT_RANGE if lasting else wire.NO_REASON
        jump = 0 if motor.last_counts is None else abs(counts - motor.last_counts)
        motor.last_counts, motor.outside_ticks = counts, 0
        return wire.POT_JUMP if jump > self._settings.jump_counts else wire.NO_REASON
