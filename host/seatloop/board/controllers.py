"""The frames of other makers' motion controllers. docs/controllers.md has their layouts."""

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence

from seatloop.errors import BoardError


class Controller(ABC):
    """A controller's protocol. Positions from -1 to 1 span its whole range."""

    baud: int
    most_axes: int

    @abstractmethod
    def frames(self, positions: Sequence[float]) -> bytes: ...

    def question(self, count: int) -> bytes:
        """The request for the actuators' positions. Empty if the protocol has none."""
        return b""

    def answers(self, replies: bytes) -> dict[int, float]:
        """The positions in the controller's replies, by actuator index."""
        return {}


class Smc3(Controller):
    baud = 500_000
    most_axes = 3
    _MIDDLE, _REACH = 512, 411  # it clips targets to 100 and 923

    def frames(self, positions: Sequence[float]) -> bytes:
        return b"".join(
            struct.pack(">cBHc", b"[", letter, round(self._MIDDLE + self._REACH * position), b"]")
            for letter, position in zip(b"ABC", positions, strict=False)
        )

    def question(self, count: int) -> bytes:
        return b"".join(b"[rd%c]" % letter for letter in b"ABC"[:count])

    def answers(self, replies: bytes) -> dict[int, float]:
        return {
            b"ABC".index(letter): (4 * quarter[0] + 2 - self._MIDDLE) / self._REACH
            for letter, quarter in re.findall(rb"(?s)\[([ABC])(.).\]", replies)
        }


class Thanos(Controller):
    baud = 250_000
    most_axes = 8
    _MIDDLE = 32_767

    def frames(self, positions: Sequence[float]) -> bytes:
        words = [round(self._MIDDLE * (1 + position)) for position in positions]
        words += [0] * (self.most_axes - len(words))
        return b"\xff\xff" + struct.pack(">8H", *words) + b"\n\r"


CONTROLLERS: dict[str, Controller] = {"smc3": Smc3(), "thanos": Thanos()}


def split_controller(text: str) -> tuple[str, str]:
    """The protocol and the port of `--controller`."""
    protocol, _, port = text.partition(":")
    if protocol.lower() not in CONTROLLERS or not port:
        raise BoardError(
            f"--controller {text} is not PROTOCOL:PORT, such as smc3:COM4. The protocols are "
            f"{' and '.join(CONTROLLERS)}."
        )
    return protocol.lower(), port
