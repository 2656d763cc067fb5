"""The rig's own button, which works whichever window has the keyboard."""

from collections.abc import Callable

from seatloop.board.records import TickRecord
from seatloop.profile import Profile
from seatloop_fw import wire


class Button:
    """Calls `pressed` once for each press. One that is held down from the start does nothing."""

    def __init__(self, profile: Profile, pressed: Callable[[], object]) -> None:
        self._pressed, self._settling_ticks = pressed, profile.button_ticks
        self._is_down, self._changed_ticks, self._tick = True, 0, -1

    def take_tick(self, record: TickRecord) -> None:
        if record.tick != self._tick + 1:  # as after a reset, when it is unknown what went before
            self._is_down, self._changed_ticks = True, 0
        self._tick, is_down = record.tick, bool(record.inputs.flags & wire.BUTTON_DOWN)
        self._changed_ticks = 0 if is_down == self._is_down else self._changed_ticks + 1
        if self._changed_ticks == self._settling_ticks:
            self._is_down, self._changed_ticks = is_down, 0
            if is_down:
                self._pressed()
