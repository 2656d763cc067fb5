"""The built-in car, driven by someone at the dashboard."""

import time
from collections import deque
from dataclasses import replace
from math import inf

from seatloop.board.session import Session
from seatloop.drive.feed import Feed
from seatloop.profile import Profile
from seatloop.run.summary import LIVE_CAR
from seatloop.samples import Interruption
from seatloop.ticks.states import State
from seatloop_sim import Controls, Race

SILENCE_S = 0.5
"""Controls that aren't repeated within this time are let go."""
ACTIONS = ("pause", "recover", "restart")

_READY = (State.ARMING, State.RUNNING, State.HOLDING)
_FRAME_S = 0.01
_LONGEST_CATCH_UP_S = 0.1


class RaceFeed(Feed):
    """`hold` and `ask` may be called from any thread."""

    def __init__(self, profile: Profile, seed: int = 0) -> None:
        super().__init__(profile, LIVE_CAR)
        self.race = Race(seed)
        self.is_waiting = True
        """The race stands still while the rig can't play it."""
        self._held: tuple[Controls | None, float] = (None, -inf)
        self._actions: deque[str] = deque(maxlen=8)
        self._frame_s = 0.0
        self._awaits_release = False

    def hold(self, controls: Controls | None) -> None:
        """None says that the driver's window has lost focus."""
        self._held = (controls, time.perf_counter())

    def ask(self, action: str) -> None:
        """One of `ACTIONS`."""
        self._actions.append(action)

    def advance(self, session: Session, timeout_s: float) -> None:
        race = self.race
        while self._actions:
            match self._actions.popleft():
                case "pause":
                    race.paused = not race.paused
                case "recover":
                    race.recover()
                case "restart":
                    race.restart()
        self._frame_s = max(self._frame_s, session.time_s - _LONGEST_CATCH_UP_S)
        if session.time_s >= self._frame_s:
            controls, heard_s = self._held
            if time.perf_counter() - heard_s > SILENCE_S:
                controls = None
            self.is_waiting = session.is_lost or session.state not in _READY
            race.focused = controls is not None and not self.is_waiting
            # Nitro that was held through a silence must be released before it fires again.
            self._awaits_release = controls is None or (self._awaits_release and controls.nitro)
            if controls and self._awaits_release:
                controls = replace(controls, nitro=False)
            sample = race.step(controls or Controls(), _FRAME_S)
            sample = replace(sample, time_s=self._frame_s, step_s=_FRAME_S)
            if self.is_waiting and race.countdown_s and sample.interruption is Interruption.PAUSE:
                sample = replace(sample, interruption=Interruption.COUNTDOWN)  # it is on the grid
            self._frame_s += _FRAME_S
            session.send_telemetry(sample)
            self._note(sample)
        elif timeout_s:
            time.sleep(timeout_s)
