"""A dead-man pin, which enables the H-bridges only while ticks complete. See docs/wiring.md."""

from machine import Pin


class DeadMan:
    """The base class does nothing, for a rig with no dead-man pin."""

    def feed(self) -> None:
        pass

    def close(self) -> None:
        pass


class Toggled(DeadMan):
    """Toggles the pin to retrigger an external monostable. An ESP32 can't do the timing itself."""

    def __init__(self, pin: int) -> None:
        self._pin = Pin(pin, Pin.OUT, value=0)
        self._level = 0

    def feed(self) -> None:
        self._level ^= 1
        self._pin(self._level)

    def close(self) -> None:
        self._pin(0)
