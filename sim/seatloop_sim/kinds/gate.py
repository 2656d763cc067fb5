"""The external gate that enables the H-bridges only while the dead-man pin is active."""

from seatloop.profile import Profile
from seatloop_sim.plant.pins import STEP_S, Pins

_MONOSTABLE_S = 0.018


class Gate:
    """An AND gate on an rp2. On an ESP32, a monostable before it is kept high by rising edges."""

    def __init__(self, profile: Profile) -> None:
        self._pin = profile.pins.dead_man
        self.is_open = True
        self._has_monostable = profile.chip.port == "esp32"
        self._was_high = False
        self._steps_left = 0

    def step(self, pins: Pins) -> None:
        if self._pin is None:
            return
        is_high = pins.duty(self._pin) > 0
        if is_high and not self._was_high:
            self._steps_left = round(_MONOSTABLE_S / STEP_S)
        self._was_high = is_high
        self.is_open = self._steps_left > 0 if self._has_monostable else is_high
        self._steps_left -= 1
