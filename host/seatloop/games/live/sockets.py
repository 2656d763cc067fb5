"""The UDP sockets for one game or many, with the greetings of those that wait to be asked."""

import select
import socket
from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

from seatloop.errors import InputError
from seatloop.games.live.network import (
    Address,
    BusyPortError,
    Relay,
    is_local,
    listen,
    resolve,
    send,
    waiting_packets,
)
from seatloop.games.live.stream import Stream

GREETING_PERIOD_S = 1.0

_EVERY_NETWORK = "0.0.0.0"


class Arrival(NamedTuple):
    udp: socket.socket
    packet: bytes
    sender: Address
    is_foreign: bool
    """It came to a socket that is open only for one game's answers, from somewhere else."""


class _Server(NamedTuple):
    """A game that answers whoever asks."""

    stream: Stream
    address: Address


class Sockets:
    def __init__(self, host: str, port: int | None, forward: Iterable[Address]) -> None:
        """`port` replaces the profiles', and 0 takes any free one."""
        self.host, self.port = host, port
        self.ports: list[int] = []
        """The ports being listened on."""
        self.busy_ports: list[int] = []
        """Ports that had to be left to other programs."""
        self.relay = Relay()
        self.forward = list(forward)
        self._sockets: list[socket.socket] = []
        self._servers: dict[socket.socket, _Server] = {}
        self._greeted_s = -inf

    @property
    def servers(self) -> list[Address]:
        return [server.address for server in self._servers.values()]

    def open(self, streams: Iterable[Stream], *, may_ask: bool) -> None:
        askers: dict[int, Stream | None] = {}  # by the port to listen on
        for stream in streams:
            settings = stream.decoder.settings
            port = settings.port if self.port is None else self.port
            if port is None:
                raise InputError(f"The profile of {settings.title} has no port. Add one to [game].")
            if stream.decoder.greeting is None or settings.remote_port:
                askers[port] = stream if settings.remote_port and may_ask else askers.get(port)
            elif may_ask:
                self._call(stream, 0, port)
        for port, asker in sorted(askers.items()):
            try:
                if asker:
                    self._call(asker, port, asker.decoder.settings.remote_port or 0)
                else:
                    self._sockets.append(listen(self.host, port))
                self.ports.append(self._sockets[-1].getsockname()[1])
            except BusyPortError:
                self.busy_ports.append(port)
                if len(self.busy_ports) == len(askers):
                    raise
        self.relay = Relay(self.forward, self.host, self.ports)

    def close(self) -> None:
        self.relay.close()
        while self._sockets:
            udp = self._sockets.pop()
            if server := self._servers.pop(udp, None):
                send(udp, server.stream.decoder.farewell, server.address)
            udp.close()

    def greet(self, now_s: float) -> None:
        """Keeps asking while there is silence, since the game may start or restart at any time."""
        if now_s - self._greeted_s < GREETING_PERIOD_S:
            return
        for udp, (stream, address) in self._servers.items():
            if now_s - stream.sampled_s >= GREETING_PERIOD_S or stream.decoder.greeting_lapses:
                self._greeted_s = now_s
                if stream.sender:  # or it would send each packet twice
                    send(udp, stream.decoder.farewell, address)
                send(udp, stream.decoder.greeting, address)

    def arrivals(self, wait_s: float) -> Iterator[Arrival]:
        for udp in select.select(self._sockets, [], [], wait_s)[0] if self._sockets else ():
            for packet, sender in waiting_packets(udp):
                server = self._servers.get(udp)
                is_foreign = server is not None and not self._may_answer(server, sender)
                if server and not is_foreign:
                    send(udp, server.stream.decoder.reply_to(packet), server.address)
                yield Arrival(udp, packet, sender, is_foreign)

    def _call(self, stream: Stream, own_port: int, remote_port: int) -> None:
        address = resolve(stream.decoder.settings.address, remote_port)[1]
        udp = listen(self.host if is_local(address[0]) else _EVERY_NETWORK, own_port)
        self._sockets.append(udp)
        self._servers[udp] = _Server(stream, address)

    def _may_answer(self, server: _Server, sender: Address) -> bool:
        if not server.stream.decoder.settings.remote_port:
            return sender == server.address
        # A console answers from a port of its own choosing, and --listen admits other computers.
        return sender[0] == server.address[0] or is_local(sender[0]) or not is_local(self.host)
