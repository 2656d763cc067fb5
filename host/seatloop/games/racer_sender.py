"""Sends any telemetry as Racer would, to test other chair software."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import hypot
from pathlib import Path
from typing import Self

from seatloop.errors import InputError
from seatloop.games.live.network import open_socket, resolve
from seatloop.games.motion import body_acceleration
from seatloop.games.titles import racer_packet
from seatloop.rotations import from_angles
from seatloop.samples import TelemetrySample
from seatloop.system.text import read_text

_LARGEST_VALUE = 1e6


class RacerEncoder:
    """Takes every sample, and makes a packet of the first in each update's interval."""

    def __init__(self, time_per_update_ms: int) -> None:
        self._period_ms = max(time_per_update_ms, 1)
        self._previous: TelemetrySample | None = None
        self._due_ms = 0

    def packet_for(self, sample: TelemetrySample) -> bytes | None:
        before, self._previous = self._previous, sample
        time_ms = round(sample.time_s * 1000)
        acceleration = body_acceleration(before, sample) if time_ms >= self._due_ms else None
        angles = (sample.roll_rad, sample.pitch_rad, sample.yaw_rad)
        if acceleration is None or not hypot(*acceleration, *angles) < _LARGEST_VALUE:
            return None
        self._due_ms = (time_ms // self._period_ms + 1) * self._period_ms
        return racer_packet.encode(time_ms, acceleration, from_angles(*angles))


@dataclass(frozen=True, slots=True)
class RacerSender:
    """The `chair` section of a racer.ini, and the packets that it calls for."""

    host: str = "127.0.0.1"
    port: int = 25010
    time_per_update_ms: int = 1000

    @classmethod
    def from_ini(cls, path: Path) -> Self:
        """Raises InputError if the section is missing, switched off or wrong."""
        chair = _chair_section(read_text(path))
        if not chair:
            raise InputError(
                f"{path} has no chair section. Add: chair {{ enable=1 time_per_update=20 "
                "host=127.0.0.1 port=25010 }, with each setting on a line of its own."
            )

        def number(key: str, default: int, highest: int, lowest: int = 0) -> int:
            value = chair.get(key, str(default))
            if not (re.fullmatch(r"\d{1,9}", value) and lowest <= int(value) <= highest):
                raise InputError(
                    f"{path}: chair.{key} is {value[:40]!r}. "
                    f"Make it a whole number from {lowest} to {highest}."
                )
            return int(value)

        if not number("enable", 0, 1):
            raise InputError(f"{path}: chair output is off. Set enable=1 in its chair section.")
        default = cls()
        return cls(
            chair.get("host") or default.host,
            number("port", default.port, 65535, lowest=1),
            number("time_per_update", default.time_per_update_ms, 60_000),
        )

    def packets(self, samples: Iterable[TelemetrySample]) -> Iterator[tuple[float, bytes]]:
        """Each packet with its time in seconds. Nothing is sent during an interruption."""
        encoder = RacerEncoder(self.time_per_update_ms)
        for sample in samples:
            if packet := encoder.packet_for(sample):
                yield sample.time_s, packet

    def send(self, samples: Iterable[TelemetrySample], *, real_time: bool = True) -> int:
        """Sends until the samples end, and returns the number of packets."""
        family, address = resolve(self.host, self.port)
        count, start_s = 0, None
        with open_socket(family) as sender:
            sender.setblocking(True)
            for time_s, packet in self.packets(samples):
                if start_s is None:
                    start_s = time.perf_counter() - time_s
                if real_time:
                    time.sleep(max(0.0, start_s + time_s - time.perf_counter()))
                try:
                    sender.sendto(packet, address)
                except OSError as error:
                    raise InputError(
                        f"Can't send to {self.host}:{self.port}: {error.strerror}. "
                        "Check the host and the network."
                    ) from error
                count += 1
        return count


def _chair_section(ini: str) -> dict[str, str]:
    """Racer nests sections in braces. Dotted keys and a [chair] heading are understood too."""
    settings = {}
    path: list[str] = []
    name = ""
    uncommented = re.sub(r"(;|#|//).*", "", ini)
    for part in re.split(r"([{}])|\n", uncommented):
        token = (part or "").strip()
        if token == "{":
            path.append(name)
        elif token == "}":
            del path[-1:]
        elif token.startswith("["):
            path = [token.strip("[] ").lower()]
        elif "=" in token:
            key, _, value = token.partition("=")
            *section, key = path[:2] + key.strip().lower().split(".")
            if section == ["chair"]:
                settings[key] = value.strip().strip("\"'")
        elif token:
            name = token.lower()
    return settings
