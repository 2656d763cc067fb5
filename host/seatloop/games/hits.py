"""Checks a game's reported acceleration against its velocity.

Where a game's clock is too rough to differentiate by, its own acceleration is the better signal.
But some games leave collisions out of it, some smooth it, and any may send one wild value.
"""

from math import hypot

from seatloop.games.motion import STANDSTILL_MPS, Track, teleported
from seatloop.rotations import Matrix, added, dot, rotate, scaled, transpose
from seatloop.samples import GRAVITY_MPS2, Interruption, Vector

_SMALLEST_HIT_MPS = 0.5
_TAIL_S = 1.0  # eight time constants of Forza Horizon's smoothing
_WILD_JUMP_MPS2, _OVERSTATED_JUMP_MPS2 = 1.75 * GRAVITY_MPS2, 1.25 * GRAVITY_MPS2
_BEYOND_DRIVING_MPS2 = 8 * GRAVITY_MPS2
_WILD_RATIO, _OVERSTATED_RATIO = 4, 1.25
_TURNED_COSINE = 0.95


class HitFinder:
    """A change of velocity that the acceleration and the clock's error can't explain is a hit."""

    def __init__(self, clock_error_s: float, position_error_m: float = 0.0) -> None:
        self._clock_error_s = clock_error_s
        self._position_error_m = position_error_m
        self.forget()

    def forget(self) -> None:
        self._track: Track | None = None
        self._velocity_mps: Vector | None = None
        self._reported_mps2 = self._believed_mps2 = (0.0, 0.0, 0.0)
        self._nose: Vector = (1.0, 0.0, 0.0)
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
        `sees_resets` if the position may not show one. A car that is suddenly at rest, or no longer
        at rest, or facing another way, with no jolt, is then taken to have been reset.
        """
        before_mps, self._velocity_mps = self._velocity_mps, velocity_mps
        jump_mps2 = _horizontal(added(reported_mps2, self._reported_mps2, -1))
        earlier_mps2 = self._believed_mps2
        self._reported_mps2 = self._believed_mps2 = reported_mps2
        nose_before, self._nose = self._nose, transpose(attitude)[0]
        if before_mps is None:
            return reported_mps2
        change_mps = added(velocity_mps, before_mps, -1)
        is_wild = _horizontal(reported_mps2) * step_s > _WILD_RATIO * hypot(*change_mps)
        if is_wild and jump_mps2 > _WILD_JUMP_MPS2:
            self._believed_mps2 = earlier_mps2
        is_placed = not (sees_resets or self._is_in_hit or jump_mps2 > _WILD_JUMP_MPS2) and (
            min(hypot(*before_mps), hypot(*velocity_mps)) < STANDSTILL_MPS
            or dot(nose_before, self._nose) < _TURNED_COSINE
        )
        if not finds_hits or is_placed:
            return self._believed_mps2

        largest_mps2 = max(hypot(*self._believed_mps2), hypot(*earlier_mps2))
        explained_mps = 0.0 if self._is_in_hit else largest_mps2 * (step_s + self._clock_error_s)
        # What is reported is one instant, which may be the peak of a hit shorter than the step.
        is_overstated = jump_mps2 > _OVERSTATED_JUMP_MPS2 and (
            _horizontal(self._believed_mps2) * (step_s - self._clock_error_s)
            > _OVERSTATED_RATIO * _horizontal(change_mps) + _SMALLEST_HIT_MPS
        )
        is_violent = _horizontal(self._believed_mps2) > _BEYOND_DRIVING_MPS2
        self._is_in_hit = (
            is_overstated
            or (is_violent and _horizontal(change_mps) > _SMALLEST_HIT_MPS)
            or _horizontal(change_mps) > explained_mps + _SMALLEST_HIT_MPS
        )
        self._tail_left_s = _TAIL_S if self._is_in_hit else self._tail_left_s - step_s
        if self._tail_left_s <= 0:
            return self._believed_mps2
        step_s = max(step_s, self._clock_error_s / 2)  # a shorter one can't be believed
        derived_mps2 = rotate(transpose(attitude), scaled(change_mps, 1 / step_s))
        if self._is_in_hit:
            return derived_mps2
        # A smoothed acceleration goes on reporting the hit after it is over.
        self._believed_mps2 = min(derived_mps2, self._believed_mps2, key=_horizontal)
        return self._believed_mps2


def _horizontal(vector: Vector) -> float:
    return hypot(vector[0], vector[1])
