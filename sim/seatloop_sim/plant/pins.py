"""A board's output pins, as a scope would see them."""

from collections.abc import Sequence

STEP_S = 0.001


class Pins:
    def __init__(self) -> None:
        self._outputs: dict[int, tuple[float, float]] = {}
        self._sent: dict[int, bytearray] = {}
        self._edges: dict[int, list[tuple[float, int]]] = {}

    def set(self, pin: int, duty: float, frequency_hz: float = 0) -> None:
        """A steady level is a duty of 0 or 1 at no frequency."""
        self._outputs[pin] = (duty, frequency_hz)

    def edge(self, pin: int, time_us: float, level: int) -> None:
        """Set a level, at a known time within this step."""
        if level != self.duty(pin):
            self._outputs[pin] = (level, 0)
            self._edges.setdefault(pin, []).append((time_us, level))

    def edges(self, pin: int) -> Sequence[tuple[float, int]]:
        """The time and new level of each edge on this pin since the last step."""
        return self._edges.get(pin, ())

    def send(self, pin: int, byte: int) -> None:
        self._sent.setdefault(pin, bytearray()).append(byte)

    def sent(self, pin: int) -> bytes:
        """What a UART has put out on it since the last step."""
        return bytes(self._sent.get(pin, b""))

    def end_step(self) -> None:
        self._sent.clear()
        self._edges.clear()

    def release_all(self) -> None:
        """The chip is in reset, and pull-downs hold every pin low."""
        self._outputs.clear()

    def duty(self, pin: int) -> float:
        return self._outputs.get(pin, (0, 0))[0]

    def frequency_hz(self, pin: int) -> float:
        return self._outputs.get(pin, (0, 0))[1]

    def pulse_us(self, pin: int) -> float:
        """0 where there is no pulse."""
        duty, frequency_hz = self._outputs.get(pin, (0, 0))
        return 1e6 * duty / frequency_hz if frequency_hz and duty < 1 else 0.0
