"""Whether a car in Project CARS is being driven.

Protocol 2 announces the game's state only every 5 to 10 s, and a replay's packets look like any
others. So between announcements the state is followed from what the car does.
"""

from math import dist, hypot

from seatloop.games.cleaning.clocks import PERSISTENCE_S
from seatloop.games.motion import LONGEST_STEP_S, Track, overshot
from seatloop.samples import Interruption

_STILL_MPS = 0.5
_SPEED_JUMP_MPS = 5.0


class GameState:
    def __init__(self) -> None:
        self._state: Interruption | None = Interruption.STATE_UNKNOWN
        self._track: Track | None = None
        self._physics: tuple[float, ...] = ()
        self._heard_s = self._changed_s = 0.0
        self._has_stood = self._was_suspended = self._is_reset = False

    def announce(self, state: Interruption | None, arrival_s: float) -> None:
        if self._track is None:
            self._heard_s = arrival_s
        self._state, self._has_stood, self._is_reset = state, False, False
        self._was_suspended = True
        if state is None:  # wherever the car is next seen, it is being driven
            self._track = None

    def follow(
        self, track: Track, physics: tuple[float, ...], arrival_s: float, *, is_viewed: bool
    ) -> Interruption | None:
        step_s, self._heard_s = arrival_s - self._heard_s, arrival_s
        if (physics := track.position_m + physics) != self._physics:
            self._physics, self._changed_s = physics, arrival_s
        is_frozen = arrival_s - self._changed_s > PERSISTENCE_S
        is_still = hypot(*track.velocity_mps) < _STILL_MPS
        self._notice_a_jump(track, step_s)
        self._has_stood |= is_frozen or is_still
        state = self._state
        if state is Interruption.RESTART:
            self._state = None
        elif state is Interruption.PAUSE and not is_frozen:
            state = None
        elif (self._is_reset and is_still) or (
            state is Interruption.MENU and self._has_stood and not (is_frozen or is_still)
        ):
            self._state, self._is_reset, state = None, False, None
        self._was_suspended = is_frozen or not is_viewed or state is Interruption.MENU
        if is_frozen and state in (None, Interruption.STATE_UNKNOWN):
            return Interruption.FROZEN
        return state

    def _notice_a_jump(self, track: Track, step_s: float) -> None:
        """Driving goes on from where it stopped. A replay starts somewhere else."""
        before, self._track = self._track, track
        if before is None and self._state is Interruption.MENU and step_s > LONGEST_STEP_S:
            self._state = Interruption.STATE_UNKNOWN  # a car has appeared since
        if before is None or self._state in (Interruption.REPLAY, Interruption.STATE_UNKNOWN):
            return
        was_suspended = self._was_suspended or step_s > LONGEST_STEP_S
        speed_mps = max(hypot(*before.velocity_mps), hypot(*track.velocity_mps))
        # Arrivals come in bursts, so any step may be as long as the longest.
        is_elsewhere = overshot(before.position_m, track.position_m, speed_mps, LONGEST_STEP_S)
        is_launched = (
            was_suspended
            and dist(before.velocity_mps, track.velocity_mps) > _SPEED_JUMP_MPS
            and hypot(*track.velocity_mps) > hypot(*before.velocity_mps)
        )
        if (is_elsewhere or is_launched) and self._state is not Interruption.RESTART:
            # With no menu or pause before it, it is a reset if the car then stands.
            self._state, self._is_reset = Interruption.STATE_UNKNOWN, not was_suspended
