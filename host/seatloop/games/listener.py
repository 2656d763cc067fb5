"""Receives a game's live telemetry, on the caller's thread."""

import select
import socket
from collections import deque
from collections.abc import Iterable, Mapping
from math import inf
from time import perf_counter
from typing import Self

from seatloop.errors import InputError
from seatloop.games.catalogue import live_games, make_decoder
from seatloop.games.decoder import PacketCounts
from seatloop.games.network import (
    LOOPBACK,
    Address,
    BusyPortError,
    Relay,
    is_local,
    listen,
    resolve,
    send,
    waiting_packets,
)
from seatloop.games.settings import GameSettings
from seatloop.games.stream import Stream
from seatloop.samples import TelemetrySample

AUTO = "auto"

_PACKETS_TO_RECOGNISE = 3
_GREETING_PERIOD_S = 1.0


class Listener:
    """A context manager that listens for one game, or with "auto" for whichever speaks first.

    `port` replaces the profile's, and 0 takes any free one. `forward` lists where to relay the
    sender's packets. `settings` replaces shipped profiles, by the game's name.
    """

    def __init__(
        self,
        game: str,
        host: str = LOOPBACK,
        port: int | None = None,
        forward: Iterable[Address] = (),
        settings: Mapping[str, GameSettings] | None = None,
    ) -> None:
        self.game = None if game == AUTO else game
        """None until a game is recognised."""
        self.ports: list[int] = []
        """The ports being listened on."""
        self.busy_ports: list[int] = []
        """Default ports that "auto" had to leave to other programs."""
        self.last_arrival_s: float | None = None
        """When the last packet that yielded a sample came, by `time.perf_counter`."""
        self._streams = {
            name: Stream(make_decoder(name, (settings or {}).get(name)))
            for name in (live_games() if game == AUTO else [game])
        }
        self._host, self._port = host, port
        self._forward = list(forward)
        self._sockets: list[socket.socket] = []
        self._relay = Relay()
        self._servers: dict[socket.socket, tuple[Stream, Address]] = {}
        self._greeted_s = -inf
        self._unrecognised = PacketCounts()
        self._sightings: dict[str, list[tuple[bytes, Address, float]]] = {}
        self._scheduled: deque[tuple[float, TelemetrySample]] = deque()

    def __enter__(self) -> Self:
        try:
            self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for udp in list(self._sockets):
            self._close(udp)
        self._relay.close()

    @property
    def counts(self) -> PacketCounts:
        return self._streams[self.game].decoder.counts if self.game else self._unrecognised

    @property
    def sender(self) -> Address | None:
        return self._streams[self.game].sender if self.game else None

    @property
    def delay_s(self) -> float:
        """What interpolation adds to the latency. Only Racer's slow updates need any."""
        return self._streams[self.game].decoder.delay_s if self.game else 0.0

    @property
    def whereabouts(self) -> str:
        if self.ports:
            return f"Listening on {_listed(f'{self._host}:{port}' for port in self.ports)}."
        servers = (f"{host}:{port}" for _, (host, port) in self._servers.values())
        return f"Asking for telemetry at {_listed(servers)}."

    @property
    def hint(self) -> str:
        """How to switch telemetry on."""
        if self.game:
            settings = self._streams[self.game].decoder.settings
            listening = self.ports and not self._servers
            port = self.ports[0] if listening else self._port or settings.port
            return settings.hint.replace("{port}", str(port))
        busy = f" Other programs hold {_listed(self.busy_ports)}." if self.busy_ports else ""
        ports = " or ".join(map(str, self.ports))
        return (
            f"Switch on UDP telemetry in the game, to port {ports}.{busy}"
            f" For a game's own steps, name it: {_listed(self._streams)}."
        )

    def poll(self, timeout_s: float) -> list[TelemetrySample]:
        """Returns as soon as there are samples, or with none once the time is up."""
        deadline_s = perf_counter() + timeout_s
        while True:
            now_s = perf_counter()
            self._greet(now_s)
            due_s = self._scheduled[0][0] if self._scheduled else inf
            wait_s = min(deadline_s, due_s, now_s + _GREETING_PERIOD_S) - now_s
            for udp in select.select(self._sockets, [], [], max(wait_s, 0.0))[0]:
                for packet, sender in waiting_packets(udp):
                    self._receive(udp, packet, sender, perf_counter())
            now_s = perf_counter()
            samples = []
            while self._scheduled and self._scheduled[0][0] <= now_s:
                samples.append(self._scheduled.popleft()[1])
            if samples or now_s >= deadline_s:
                return samples

    def _open(self) -> None:
        ports = set()
        for stream in self._streams.values():
            settings = stream.decoder.settings
            port = settings.port if self._port is None else self._port
            if port is None:
                raise InputError(f"The profile of {settings.title} has no port. Add one to [game].")
            if stream.decoder.greeting is None:
                ports.add(port)
            elif self.game or self._port is None:
                self._call(stream, resolve(settings.address, port)[1])
        for port in sorted(ports):
            try:
                self._sockets.append(listen(self._host, port))
                self.ports.append(self._sockets[-1].getsockname()[1])
            except BusyPortError:
                self.busy_ports.append(port)
                if len(self.busy_ports) == len(ports):
                    raise
        self._relay = Relay(self._forward, self._host, self.ports)

    def _call(self, stream: Stream, server: Address) -> None:
        """Opens a socket for a game that answers whoever asks."""
        udp = listen(self._host if is_local(server[0]) else "0.0.0.0", 0)
        self._sockets.append(udp)
        self._servers[udp] = (stream, server)

    def _greet(self, now_s: float) -> None:
        """Keeps asking while there is silence, since the game may start or restart at any time."""
        if now_s - max(self._greeted_s, self.last_arrival_s or -inf) >= _GREETING_PERIOD_S:
            self._greeted_s = now_s
            for udp, (stream, server) in self._servers.items():
                if stream.sender:  # or it would send each packet twice
                    send(udp, stream.decoder.farewell, server)
                send(udp, stream.decoder.greeting, server)

    def _receive(self, udp: socket.socket, packet: bytes, sender: Address, now_s: float) -> None:
        if udp in self._servers:
            stream, server = self._servers[udp]
            if sender != server:
                self.counts.foreign += 1
                return
            send(udp, stream.decoder.reply_to(packet), server)
        if self.game is None:
            self._relay.send(packet)
            self._recognise(udp, packet, sender, now_s)
        elif (stream := self._streams[self.game]).admits(packet, sender, now_s):
            self._relay.send(packet)
            self._schedule(stream.decoder.feed(packet, now_s), now_s)

    def _recognise(self, udp: socket.socket, packet: bytes, sender: Address, now_s: float) -> None:
        self._unrecognised.received += 1
        games = [name for name, s in self._streams.items() if s.decoder.recognises(packet)]
        if not games and not any(s.decoder.is_companion(packet) for s in self._streams.values()):
            self._unrecognised.junk += 1
        for game in games:
            sightings = [seen for seen in self._sightings.get(game, []) if seen[1] == sender]
            self._sightings[game] = sightings = [*sightings, (packet, sender, now_s)]
            if len(sightings) == _PACKETS_TO_RECOGNISE:
                self.game, self.ports = game, [udp.getsockname()[1]]
                self.counts.junk += self._unrecognised.junk
                self.counts.received += self._unrecognised.junk
                for other in [other for other in self._sockets if other is not udp]:
                    self._close(other)
                for seen in sightings:
                    self._schedule(self._streams[game].feed(*seen), now_s)
                return

    def _schedule(self, samples: list[TelemetrySample], arrival_s: float) -> None:
        """Spreads one packet's interpolated samples over their own span. Older ones go at once."""
        if not samples:
            return
        self.last_arrival_s = arrival_s
        if self._scheduled and self._scheduled[-1][0] > arrival_s:
            self._scheduled = deque((arrival_s, sample) for _, sample in self._scheduled)
        self._scheduled.extend((arrival_s + (s.time_s - samples[0].time_s), s) for s in samples)

    def _close(self, udp: socket.socket) -> None:
        if udp in self._servers:
            stream, server = self._servers.pop(udp)
            send(udp, stream.decoder.farewell, server)
        self._sockets.remove(udp)
        udp.close()


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
