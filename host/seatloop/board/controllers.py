"""The protocols of other makers' motion controllers. docs/controllers.md has their layouts."""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence

from seatloop.errors import BoardError


class Controller(ABC):
    """One connection's protocol. A level is from -1 to 1 over an axis's whole range."""

    baud: int
    most_axes: int
    most_level = 1.0
    """The furthest that an axis may safely be sent."""
    asserts_dtr = True
    wakes_slowly = False

    def __init__(self, count: int) -> None:
        self.count = count
        self.disabled: list[int] = []
        """The numbers of the motors that it has said are off."""

    @abstractmethod
    def frames(self, levels: Sequence[float]) -> bytes: ...

    def ask(self, *, in_full: bool) -> bytes:
        """The request for its health and, in full, its ranges and targets. Empty if it has none."""
        return b""

    def hear(self, data: bytes) -> bool:
        """Take what it has sent. True if that completes the answer to the last request."""
        return True

    def levels(self) -> list[float] | None:
        """Where its axes are going, by its last full answer. None if it can't say."""
        return None


class Smc3(Controller):
    baud = 500_000
    most_axes = 3
    most_level = 0.97  # a motor that overshoots its clip is kicked back at a fixed, high duty
    asserts_dtr = False  # that restarts an Uno, which sends every motor to the middle
    _MIDDLE = 512

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._targets = [self._MIDDLE] * count
        self._reaches = [0] * count
        self._awaited = self._heard = b""

    def frames(self, levels: Sequence[float]) -> bytes:
        parts = zip(self._reaches, levels, strict=True)
        self._targets = [round(self._MIDDLE + reach * level) for reach, level in parts]
        return b"".join(
            struct.pack(">cBHc", b"[", letter, target, b"]")
            for letter, target in zip(b"ABC", self._targets, strict=False)
        )

    def ask(self, *, in_full: bool) -> bytes:
        self._awaited = (b"STU"[: self.count] + b"ABC"[: self.count]) * in_full + b"a"
        return b"".join(b"[rd%c]" % letter for letter in self._awaited)

    def hear(self, data: bytes) -> bool:
        # It answers in order, and matching the whole answer keeps a "[" in a value from misleading.
        pattern = b"".join(rb"\[%c(..)\]" % letter for letter in self._awaited)
        self._heard += data
        answers = list(re.finditer(pattern, self._heard, re.DOTALL))
        self._heard = self._heard[answers[-1].end() if answers else -5 * len(self._awaited) :]
        if not answers:
            return False
        *values, (status, _) = answers[-1].groups()
        self.disabled = [motor + 1 for motor in range(self.count) if status >> motor & 1]
        for motor, (_, quarter) in enumerate(values[self.count :]):
            # The sketch tests every motor against the first one's lower cut-off.
            self._reaches[motor] = self._MIDDLE - 1 - max(*values[motor], values[0][0])
            if self._targets[motor] // 4 != quarter:
                self._targets[motor] = 4 * quarter + 2
        return True

    def levels(self) -> list[float]:
        parts = zip(self._targets, self._reaches, strict=True)
        return [(target - self._MIDDLE) / reach for target, reach in parts]


class Thanos(Controller):
    baud = 250_000
    most_axes = 8
    wakes_slowly = True
    _MIDDLE = 32_767

    def frames(self, levels: Sequence[float]) -> bytes:
        words = [round(self._MIDDLE * (1 + level)) for level in levels]
        words += [self._MIDDLE] * (self.most_axes - len(words))  # its own standby position
        return b"\xff\xff" + struct.pack(">8H", *words) + b"\n\r"


CONTROLLERS: dict[str, type[Controller]] = {"smc3": Smc3, "thanos": Thanos}


def split_controller(text: str) -> tuple[str, str]:
    """The protocol and the port of `--controller`."""
    protocol, _, port = text.partition(":")
    if protocol.lower() not in CONTROLLERS or not port:
        raise BoardError(
            f"--controller {text} is not PROTOCOL:PORT, such as smc3:COM4. The protocols are "
            f"{' and '.join(CONTROLLERS)}."
        )
    return protocol.lower(), port
