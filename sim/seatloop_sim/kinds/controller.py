"""Stand-ins for other makers' controllers, from what is published of their frames."""

from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop_sim.kinds.positioner import Positioner
from seatloop_sim.plant.pins import CONTROLLER_LINE, Pins

_SMC3_CLIP = (100, 923)


class _Settings(Protocol):
    protocol: str | None
    reversed: tuple[bool, ...]
    span: float


class Smc3Receiver:
    """It finds "[", takes four more bytes, and drops them all unless the last is "]"."""

    def __init__(self) -> None:
        self.targets: dict[int, float] = {}
        """By axis, from -1 to 1."""
        self._frame = bytearray()

    def take(self, data: bytes) -> None:
        for byte in data:
            if self._frame or byte == ord("["):
                self._frame.append(byte)
            if len(self._frame) == 5:
                _, letter, high, low, end = self._frame
                if end == ord("]") and letter in b"ABC":
                    least, most = _SMC3_CLIP
                    word = min(most, max(least, 256 * high + low))
                    self.targets[letter - ord("A")] = (word - 512) / (most - 512)
                self._frame.clear()


class ThanosReceiver:
    """It looks for the delimiters at their places, and slides on a byte if they aren't there."""

    def __init__(self) -> None:
        self.targets: dict[int, float] = {}
        self._waiting = bytearray()

    def take(self, data: bytes) -> None:
        waiting = self._waiting
        waiting += data
        while len(waiting) >= 20:
            is_frame = waiting[:2] == b"\xff\xff" and waiting[18:20] == b"\x0a\x0d"
            if is_frame:
                words = (int.from_bytes(waiting[at : at + 2]) for at in range(2, 18, 2))
                self.targets = {axis: word / 32767.5 - 1 for axis, word in enumerate(words)}
            del waiting[: 20 if is_frame else 1]


class ControlledActuator(Positioner):
    """It holds its last target for ever, since neither controller has a stop command."""

    WIRES = ("axis",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        settings = cast(_Settings, profile.actuators)
        self.axis = index
        self._receiver = Smc3Receiver() if settings.protocol == "smc3" else ThanosReceiver()
        self._reach = profile.travels[index] / settings.span
        self._reach *= -1 if settings.reversed[index] else 1

    def is_powered(self, pins: Pins) -> bool:
        return self.axis in self._receiver.targets

    def reverse(self) -> None:
        self._reach *= -1

    def step(self, pins: Pins) -> None:
        self._receiver.take(pins.sent(CONTROLLER_LINE))
        self.follow(self._receiver.targets.get(self.axis, 0.0) * self._reach)
