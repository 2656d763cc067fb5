"""Keeps a decoder to one sender, live or in a capture."""

from math import inf
from typing import Generic, Protocol, TypeVar

from seatloop.games.decoder import Decoder, PacketCounts
from seatloop.games.live.network import Address
from seatloop.samples import TelemetrySample

_HANDOVER_S = 1.0


class Recogniser(Protocol):
    counts: PacketCounts

    def recognises(self, packet: bytes) -> bool: ...

    def is_companion(self, packet: bytes) -> bool: ...


Format = TypeVar("Format", bound=Recogniser)


class OneSender(Generic[Format]):
    """Follows the first sender of a motion packet.

    A game that is started again sends from a new port, so after a silence another port of the same
    computer may take over. Another computer never may.
    """

    def __init__(self, decoder: Format) -> None:
        self.decoder = decoder
        self.sender: Address | None = None
        self._heard_s = 0.0

    def admits(self, packet: bytes, sender: Address, arrival_s: float) -> bool:
        """Whether to decode a packet. One that is refused is counted as foreign."""
        if sender == self.sender:
            self._heard_s = arrival_s
            return True
        same_host = self.sender is None or sender[0] == self.sender[0]
        vacant = self.sender is None or arrival_s - self._heard_s > _HANDOVER_S
        if same_host and vacant and self.decoder.recognises(packet):
            self.sender, self._heard_s = sender, arrival_s
            return True
        if self.sender is None or (same_host and self.decoder.is_companion(packet)):
            return True
        self.decoder.counts.foreign += 1
        return False


class Stream(OneSender[Decoder]):
    sampled_s = -inf
    """When a live packet last yielded a sample."""

    def feed(self, packet: bytes, sender: Address, arrival_s: float) -> list[TelemetrySample]:
        if not self.admits(packet, sender, arrival_s):
            return []
        return self.decoder.feed(packet, arrival_s)
