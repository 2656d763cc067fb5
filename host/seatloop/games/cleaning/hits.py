"""Checks a game's reported acceleration against its velocity.

Where a game's clock is too rough to differentiate by, its own acceleration is the better signal.
But some games leave collisions out of it, some smooth it, and any may send one wild value.
"""

from collections import deque
from math import hypot
from typing import NamedTuple

from seatloop.games.motion import STANDSTILL_MPS, Track, teleported
from seatloop.rotations import Matrix, added, between, dot, rotate, scaled, transpose
from seatloop.samples import GRAVITY_MPS2, Interruption, Vector

_SMALLEST_HIT_MPS = 0.5
_TAIL_S = 1.0  # eight time constants of Forza Horizon's smoothing
_WILD_JUMP_MPS2, _OVERSTATED_JUMP_MPS2 = 1.75 * GRAVITY_MPS2, 1.25 * GRAVITY_MPS2
_BEYOND_DRIVING_MPS2 = 8 * GRAVITY_MPS2
_WILD_RATIO, _OVERSTATED_RATIO = 4, 1.25
_TURNED_COSINE = 0.95
_KERB_RISE_S = 0.02
_RECENT_STEPS = 16


class _Packet(NamedTuple):
    velocity_mps: Vector
    nose: Vector
    reported_mps2: Vector
    believed_mps2: Vector
    """The reported acceleration, or what stands in for a wrong one."""


class _Step(NamedTuple):
    """From one packet to the next."""

    before: _Packet
    after: _Packet
    length_s: float
    shortest_s: float
    """Of the recent steps. One that is over twice as long has lost packets."""

    @property
    def change_mps(self) -> Vector:
        return added(self.after.velocity_mps, self.before.velocity_mps, -1)

    @property
    def jump_mps2(self) -> float:
        return _horizontal(added(self.after.reported_mps2, self.before.reported_mps2, -1))

    @property
    def is_gradual(self) -> bool:
        """The reported acceleration jumps, but a kerb could have built it up in lost packets."""
        lost_s = self.length_s - self.shortest_s
        most_mps2 = _OVERSTATED_JUMP_MPS2 * (1 + lost_s / _KERB_RISE_S)
        return lost_s > self.shortest_s and _OVERSTATED_JUMP_MPS2 < self.jump_mps2 < most_mps2

    @property
    def is_wild(self) -> bool:
        """The reported acceleration jumps, and the velocity doesn't follow."""
        claimed_mps = _horizontal(self.after.reported_mps2) * self.length_s
        is_unfounded = claimed_mps > _WILD_RATIO * hypot(*self.change_mps)
        return is_unfounded and self.jump_mps2 > _WILD_JUMP_MPS2

    @property
    def may_be_a_reset(self) -> bool:
        """With no jolt, the car is at rest, or no longer at rest, or facing another way."""
        slower_mps = min(hypot(*self.before.velocity_mps), hypot(*self.after.velocity_mps))
        has_turned = dot(self.before.nose, self.after.nose) < _TURNED_COSINE
        return self.jump_mps2 <= _WILD_JUMP_MPS2 and (slower_mps < STANDSTILL_MPS or has_turned)


class HitFinder:
    """A change of velocity that the acceleration and the clock's error can't explain is a hit."""

    def __init__(self, clock_error_s: float, position_error_m: float = 0.0) -> None:
        self._clock_error_s = clock_error_s
        self._position_error_m = position_error_m
        self._steps_s: deque[float] = deque(maxlen=_RECENT_STEPS)
        self.forget()

    def forget(self) -> None:
        self._track: Track | None = None
        self._last: _Packet | None = None
        self._is_in_hit = False
        self._tail_left_s = 0.0

    def check(
        self, track: Track, attitude: Matrix, reported_mps2: Vector, step_s: float
    ) -> tuple[Vector, Interruption | None]:
        """The body's acceleration as `reconcile` gives it, and RECOVERY for a teleport."""
        before, self._track = self._track, track
        if before:
            slack_m = self._position_error_m + hypot(*before.velocity_mps) * self._clock_error_s
            if teleported(before, track, step_s, slack_m):
                # The car may be stopped only in the next packet, which is then no hit either.
                self.forget()
                return reported_mps2, Interruption.RECOVERY
        return self.reconcile(track.velocity_mps, attitude, reported_mps2, step_s), None

    def reconcile(
        self,
        velocity_mps: Vector,
        attitude: Matrix,
        reported_mps2: Vector,
        step_s: float,
        *,
        finds_hits: bool = True,
        sees_resets: bool = True,
    ) -> Vector:
        """The body's acceleration, with a hit counted once and a wild value left out.

        Clear `finds_hits` if every step of the physics is reported, collisions included. Clear
        `sees_resets` if the position may not show one, so that the motion has to.
        """
        before = self._last
        self._last = _Packet(velocity_mps, transpose(attitude)[0], reported_mps2, reported_mps2)
        if before is None:
            return reported_mps2
        self._steps_s.append(step_s)
        step = _Step(before, self._last, step_s, shortest_s=min(self._steps_s))
        believed_mps2 = reported_mps2
        if step.is_gradual:
            believed_mps2 = between(before.believed_mps2, reported_mps2, 0.5)
        elif step.is_wild:
            believed_mps2 = before.believed_mps2
        given_mps2 = believed_mps2
        if finds_hits and (sees_resets or self._is_in_hit or not step.may_be_a_reset):
            self._is_in_hit = self._shows_a_hit(step, believed_mps2)
            self._tail_left_s = _TAIL_S if self._is_in_hit else self._tail_left_s - step_s
            if self._is_in_hit:
                given_mps2 = self._derived(step, attitude)
            elif self._tail_left_s > 0:  # a smoothed acceleration goes on reporting the hit
                derived_mps2 = self._derived(step, attitude)
                given_mps2 = believed_mps2 = min(derived_mps2, believed_mps2, key=_horizontal)
        self._last = self._last._replace(believed_mps2=believed_mps2)
        return given_mps2

    def _shows_a_hit(self, step: _Step, believed_mps2: Vector) -> bool:
        """Whether the change of velocity tells this step better than the acceleration does."""
        change_mps, size_mps2 = _horizontal(step.change_mps), _horizontal(believed_mps2)
        # What is reported is one instant, which may be the peak of a hit shorter than the step.
        claimed_mps = size_mps2 * (step.length_s - self._clock_error_s)
        is_overstated = claimed_mps > _OVERSTATED_RATIO * change_mps + _SMALLEST_HIT_MPS
        if is_overstated and step.jump_mps2 > _OVERSTATED_JUMP_MPS2 and not step.is_gradual:
            return True
        if self._is_in_hit or size_mps2 > _BEYOND_DRIVING_MPS2:
            return change_mps > _SMALLEST_HIT_MPS
        largest_mps2 = max(hypot(*believed_mps2), hypot(*step.before.believed_mps2))
        return change_mps > largest_mps2 * (step.length_s + self._clock_error_s) + _SMALLEST_HIT_MPS

    def _derived(self, step: _Step, attitude: Matrix) -> Vector:
        step_s = max(step.length_s, self._clock_error_s / 2)  # a shorter one can't be believed
        return rotate(transpose(attitude), scaled(step.change_mps, 1 / step_s))


def _horizontal(vector: Vector) -> float:
    return hypot(vector[0], vector[1])
