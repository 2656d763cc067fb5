"""What every game's decoder is built on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from seatloop.games.cleaning.axes import Correction
from seatloop.games.cleaning.glitches import GlitchFilter
from seatloop.games.cleaning.signs import SignCheck
from seatloop.games.fields import JunkError
from seatloop.games.settings import Axes, GameSettings
from seatloop.samples import TelemetrySample


@dataclass(slots=True)
class PacketCounts:
    received: int = 0
    junk: int = 0
    """Not this game's, or holding impossible values."""
    duplicate: int = 0
    late: int = 0
    """Overtaken by a newer packet."""
    lost: int = 0
    """Never seen. An estimate from the usual interval, unless the game numbers its packets."""
    foreign: int = 0
    """From a sender other than the one being followed, and so never decoded."""

    def note_late(self) -> None:
        """A late packet was taken for lost when the next one came."""
        self.late += 1
        self.lost = max(0, self.lost - 1)


class Decoder(ABC):
    """Turns one sender's packets into samples whose times start at 0 and strictly increase."""

    greeting: ClassVar[bytes | None] = None
    """What to send to a game that waits to be asked."""
    farewell: ClassVar[bytes | None] = None
    greeting_lapses: ClassVar[bool] = False
    """The game stops sending unless it is greeted again and again."""

    def __init__(self, settings: GameSettings) -> None:
        self.settings = settings
        self.counts = PacketCounts()
        self.delay_s = 0.0
        """What interpolation adds to the latency."""
        self._glitches = GlitchFilter()
        self._signs = SignCheck(settings)
        self._correction = None if settings.axes == Axes() else Correction(settings.axes)

    @property
    def warnings(self) -> list[str]:
        return [text for text in (self._signs.warning, self._glitches.warning) if text]

    @property
    def why_held(self) -> str | None:
        """What to do, while the game's driving can't be trusted."""
        return self._signs.warning if self._signs.is_holding else None

    def feed(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        """The samples that this packet completes. No packet makes it raise."""
        self.counts.received += 1
        try:
            samples = self._decode(packet, arrival_s)
        except JunkError:
            self.counts.junk += 1
            return []
        return self._corrected([out for sample in samples for out in self._glitches.feed(sample)])

    def flush(self) -> list[TelemetrySample]:
        """At the end of a recording: samples that were waiting for the next."""
        return self._corrected(self._glitches.flush())

    def recognises(self, packet: bytes) -> bool:
        """Whether this is one of the game's motion packets. It changes no state."""
        try:
            self._parse(packet)
        except JunkError:
            return False
        return True

    def is_companion(self, packet: bytes) -> bool:
        """Whether this is one of the game's other packets, which may come from another socket."""
        return False

    def objection(self, packet: bytes) -> str | None:
        """What to change, if the packet looks like this game's but can't be read."""
        return None

    def reply_to(self, packet: bytes) -> bytes | None:
        """The next step of a handshake."""
        return None

    def _corrected(self, samples: list[TelemetrySample]) -> list[TelemetrySample]:
        corrected = samples if self._correction is None else map(self._correction.apply, samples)
        return list(map(self._signs.feed, corrected))

    @abstractmethod
    def _parse(self, packet: bytes) -> object:
        """The fields of a motion packet. Raises JunkError for anything else."""

    @abstractmethod
    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]: ...
