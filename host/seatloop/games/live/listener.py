"""Receives a game's live telemetry, on the caller's thread."""

import socket
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from math import inf
from pathlib import Path
from time import perf_counter, sleep
from typing import Self

from seatloop.errors import InputError
from seatloop.games.catalogue import live_games, make_decoder
from seatloop.games.decoder import PacketCounts
from seatloop.games.live.network import LOOPBACK, Address
from seatloop.games.live.sockets import GREETING_PERIOD_S, Arrival, Sockets
from seatloop.games.live.stream import Stream
from seatloop.games.live.turns import Turns
from seatloop.games.memory import MapReader, MemoryDecoder
from seatloop.games.settings import GameSettings
from seatloop.samples import TelemetrySample

AUTO = "auto"

_PACKETS_TO_RECOGNISE = 3
_MAP_PERIOD_S, _GLANCE_PERIOD_S = 0.001, 0.03
_THIS_COMPUTER = (LOOPBACK, 0)


class Listener:
    """A context manager that listens for one game, or with "auto" for whichever is driven.

    `port` replaces the profile's, and 0 takes any free one. `forward` lists where to relay the
    sender's packets. `settings` replaces shipped profiles, by the game's name, and `map_path` the
    profile's `map`.
    """

    def __init__(
        self,
        game: str,
        host: str = LOOPBACK,
        port: int | None = None,
        forward: Iterable[Address] = (),
        settings: Mapping[str, GameSettings] | None = None,
        map_path: Path | None = None,
    ) -> None:
        self._is_auto = game == AUTO
        self._turns = Turns(None if self._is_auto else game)
        self.last_arrival_s: float | None = None
        """When the last packet that yielded a sample came, by `time.perf_counter`."""
        self._streams = {
            name: Stream(make_decoder(name, (settings or {}).get(name)))
            for name in (live_games() if game == AUTO else [game])
        }
        self._readers = {
            name: MapReader(decoder, map_path)
            for name, stream in self._streams.items()
            if isinstance(decoder := stream.decoder, MemoryDecoder)
        }
        self._udp_games = [name for name in self._streams if name not in self._readers]
        self._unheard = list(self._udp_games)
        self._sources: dict[str, socket.socket | None] = dict.fromkeys(self._turns.played)
        """Each game that has been recognised, and the socket that it came to."""
        self._maps_read_s = -inf
        self._sockets = Sockets(host, port, forward)
        self._unrecognised = PacketCounts()
        self._objection: str | None = None
        self._sightings: dict[str, list[tuple[bytes, Address, float]]] = {}
        self._scheduled: deque[tuple[float, TelemetrySample]] = deque()
        if map_path and not self._readers:
            raise InputError(f"{game} sends UDP, and has no map. Leave out --map.")
        if self.reads_memory and (port is not None or self._sockets.forward):
            raise InputError(
                f"{game} is read from shared memory, so there is no port to listen on and nothing "
                "to forward. Leave out --listen and --forward."
            )

    def __enter__(self) -> Self:
        streams = (self._streams[name] for name in self._udp_games)
        try:
            self._sockets.open(streams, may_ask=bool(self.game or self._sockets.port is None))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._sockets.close()
        for reader in self._readers.values():
            reader.close()

    @property
    def game(self) -> str | None:
        """The one whose samples `poll` last returned. None until a game is recognised."""
        return self._turns.game

    @property
    def rivalry(self) -> str:
        """What to do, while several games are driven at once."""
        if not self._is_auto or not (rivals := self._turns.rivals(perf_counter())):
            return ""
        first, *others = (
            self._streams[game or ""].decoder.settings.title for game in (self.game, *rivals)
        )
        return (
            f"Two games are running at once. {first} drives the rig, and {_listed(others)} is "
            "ignored until that stops or pauses. Close the one that you aren't playing."
        )

    @property
    def ports(self) -> list[int]:
        """The ports being listened on."""
        return self._sockets.ports

    @property
    def busy_ports(self) -> list[int]:
        """Default ports that "auto" had to leave to other programs."""
        return self._sockets.busy_ports

    @property
    def reads_memory(self) -> bool:
        return self.game in self._readers

    @property
    def counts(self) -> PacketCounts:
        """Of the games that have had a turn, and of what no game claims."""
        parts = (astuple(self._counts_of(game)) for game in (None, *self._turns.played))
        return PacketCounts(*map(sum, zip(*parts, strict=True)))

    @property
    def sender(self) -> Address | None:
        return self._streams[self.game].sender if self.game else None

    @property
    def delay_s(self) -> float:
        """What spreading out a packet's samples adds to the latency, in Racer and iRacing."""
        return self._streams[self.game].decoder.delay_s if self.game else 0.0

    @property
    def warnings(self) -> list[str]:
        return self._streams[self.game].decoder.warnings if self.game else []

    @property
    def why_held(self) -> str | None:
        return self._streams[self.game].decoder.why_held if self.game else None

    @property
    def whereabouts(self) -> str:
        if self.game and self.reads_memory:
            return self._readers[self.game].whereabouts
        if self.ports:
            return f"Listening on {_listed(f'{self._sockets.host}:{p}' for p in self.ports)}."
        servers = (f"{host}:{port}" for host, port in self._sockets.servers)
        return f"Asking for telemetry at {_listed(servers)}."

    @property
    def hint(self) -> str:
        """How to switch telemetry on, or why what comes can't be read."""
        if self._objection:
            return self._objection
        if self.game:
            settings = self._streams[self.game].decoder.settings
            port = self.ports[0] if self.ports else self._sockets.port or settings.port
            return settings.hint.replace("{port}", str(port))
        busy = f" Other programs hold {_listed(self.busy_ports)}." if self.busy_ports else ""
        ports = " or ".join(map(str, self.ports))
        return (
            f"Switch on UDP telemetry in the game, to port {ports}, or start one that uses shared "
            f"memory.{busy} For a game's own steps, name it: {_listed(self._streams)}."
        )

    def poll(self, timeout_s: float) -> list[TelemetrySample]:
        """Returns as soon as there are samples, or with none once the time is up."""
        deadline_s = perf_counter() + timeout_s
        while True:
            now_s = perf_counter()
            self._sockets.greet(now_s)
            due_s = self._scheduled[0][0] if self._scheduled else inf
            wait_s = max(0.0, min(deadline_s, due_s, now_s + GREETING_PERIOD_S) - now_s)
            if not self.reads_memory and self._turns.is_driving(self.game, now_s):
                self._glance_at_maps(now_s)
            elif self._readers:  # on Windows, select waits in steps of 15.6 ms, and sleep doesn't
                sleep(min(wait_s, _MAP_PERIOD_S))
                wait_s = 0.0
                self._read_maps(perf_counter())
            for arrival in self._sockets.arrivals(wait_s):
                self._receive(arrival, perf_counter())
            now_s = perf_counter()
            samples = []
            while self._scheduled and self._scheduled[0][0] <= now_s:
                samples.append(self._scheduled.popleft()[1])
            if samples or now_s >= deadline_s:
                return samples

    def _glance_at_maps(self, now_s: float) -> None:
        """Only to notice a second game, so the first one's packets never wait for a sleep."""
        if now_s - self._maps_read_s >= _GLANCE_PERIOD_S:
            self._maps_read_s = now_s
            self._read_maps(now_s)

    def _read_maps(self, now_s: float) -> None:
        for game, reader in self._readers.items():
            for packet in reader.packets(now_s):
                if game in self._sources:
                    self._decode(game, packet, now_s)
                else:
                    self._recognise([game], None, (packet, _THIS_COMPUTER, now_s))

    def _receive(self, arrival: Arrival, now_s: float) -> None:
        udp, packet, sender, is_foreign = arrival
        game = self._sender_of(arrival) if self._is_auto else self.game
        if is_foreign:
            self._counts_of(game).foreign += 1
        elif game is None:
            if self.game is None:
                self._sockets.relay.send(packet)
            self._recognise(self._unheard, udp, (packet, sender, now_s))
        elif self._streams[game].admits(packet, sender, now_s):
            if game == self.game:
                self._sockets.relay.send(packet)
            self._decode(game, packet, now_s)

    def _sender_of(self, arrival: Arrival) -> str | None:
        """Of the games that have been heard. Several may share a port."""
        heard = [game for game, udp in self._sources.items() if udp is arrival.udp]
        heard.sort(key=lambda game: game != self.game)
        for game in (*heard, *self._unheard):
            decoder = self._streams[game].decoder
            if decoder.recognises(arrival.packet) or decoder.is_companion(arrival.packet):
                return game if game in heard else None
        return heard[0] if heard else None  # whose junk it is taken to be

    def _decode(self, game: str, packet: bytes, now_s: float) -> None:
        decoder = self._streams[game].decoder
        self._offer(game, decoder.feed(packet, now_s), now_s)
        if self.last_arrival_s is None:
            self._objection = decoder.objection(packet) or self._objection

    def _recognise(
        self,
        candidates: list[str],
        udp: socket.socket | None,
        sighting: tuple[bytes, Address, float],
    ) -> None:
        packet, sender, now_s = sighting
        decoders = {game: self._streams[game].decoder for game in candidates}
        games = [game for game, decoder in decoders.items() if decoder.recognises(packet)]
        if not games and not any(decoder.is_companion(packet) for decoder in decoders.values()):
            self._unrecognised.received += 1
            self._unrecognised.junk += 1
            objections = (decoder.objection(packet) for decoder in decoders.values())
            self._objection = next(filter(None, objections), self._objection)
        for game in games:
            sightings = [seen for seen in self._sightings.get(game, []) if seen[1] == sender]
            self._sightings[game] = sightings = [*sightings, sighting]
            if len(sightings) == _PACKETS_TO_RECOGNISE:
                self._sources[game], self._objection = udp, None
                self._unheard = [each for each in self._unheard if each != game]
                for seen in sightings:
                    self._offer(game, self._streams[game].feed(*seen), now_s)
                return

    def _offer(self, game: str, samples: list[TelemetrySample], now_s: float) -> None:
        before = self.game
        if samples:
            self._streams[game].sampled_s = now_s
        if self._turns.take(game, samples, now_s):
            if game != before:
                self._scheduled.clear()
            self._schedule(samples, now_s)

    def _counts_of(self, game: str | None) -> PacketCounts:
        return self._streams[game].decoder.counts if game else self._unrecognised

    def _schedule(self, samples: list[TelemetrySample], arrival_s: float) -> None:
        """Spreads one packet's samples over their own span. Older ones go at once."""
        if not samples:
            return
        self.last_arrival_s = arrival_s
        if self._scheduled and self._scheduled[-1][0] > arrival_s:
            self._scheduled = deque((arrival_s, sample) for _, sample in self._scheduled)
        self._scheduled.extend((arrival_s + (s.time_s - samples[0].time_s), s) for s in samples)


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
