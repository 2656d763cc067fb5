"""Judges how well motors follow their setpoints, from their own potentiometers."""

from collections import deque
from math import dist, sqrt

from seatloop.judge.motion.feedback import FeedbackWatch
from seatloop.kinds.motor import motors_of
from seatloop.kinds.motor.bridge import Bridge
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.ticks import TickInputs
from seatloop_fw import wire

_RUNAWAY = 0.05  # mean duty times the distance moved against it (neutral to an end is 1)


class PotWatch(FeedbackWatch):
    def __init__(self, profile: Profile, reference: ReferenceBoard) -> None:
        assert reference.loop
        super().__init__(profile, reference)
        self._profile, self._bridge = profile, Bridge(motors_of(profile))
        self._motors, self._loops = motors_of(profile), reference.loop
        self._recent: deque[TickInputs] = deque(maxlen=profile.ticks(self._motors.effort_s))
        self._squares = 0.0
        self._count = 0

    def account(self) -> str:
        error_pct = 50 * sqrt(self._squares / max(1, self._count))
        return f"Its pots kept within {error_pct:.1f} % of travel RMS." if self._count else ""

    def take(self, inputs: TickInputs) -> None:
        self._recent.append(inputs)
        self._squares += dist(inputs.commanded, self._loops.positions(inputs.pot_counts)) ** 2
        self._count += len(inputs.commanded)

    def drive_of(self, inputs: TickInputs) -> tuple[float, ...]:
        pairs = zip(inputs.duties[: self._legs], self._motors.reversed, strict=False)
        duties = [self._bridge.delivered(duty) * (-1 if lowers else 1) for duty, lowers in pairs]
        return (*self._loops.positions(inputs.pot_counts)[: self._legs], *duties)

    def explain_trip(self, code: int) -> str | None:
        if code & 15 not in (wire.STALLED, wire.WRONG_WAY, wire.FOLLOWING_ERROR):
            return None
        runaways = self._runaways() if self._recent else []
        stop = self._profile.explain(code)
        if len(runaways) < 2:
            return str(stop)
        return (
            f"Motors {' and '.join(map(str, runaways))} ran away together: their wires or their "
            "pots are swapped, or each is reversed or overloaded. `seatloop doctor` tells which. "
            f"{stop.aftermath}"
        )

    def _runaways(self) -> list[int]:
        first, last = self._recent[0], self._recent[-1]
        starts, ends = (self._loops.positions(inputs.pot_counts) for inputs in (first, last))
        numbers = []
        for index, is_reversed in enumerate(self._motors.reversed):
            duty = sum(inputs.duties[index] for inputs in self._recent) / len(self._recent)
            if (ends[index] - starts[index]) * (-duty if is_reversed else duty) < -_RUNAWAY:
                numbers.append(index + 1)
        return numbers
