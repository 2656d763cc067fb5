"""A packet capture of a game, read through the decoders that live driving uses."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from seatloop.errors import InputError
from seatloop.games.catalogue import make_decoder, udp_games
from seatloop.games.live.network import Address
from seatloop.games.live.stream import Stream
from seatloop.inputs.car.pcap import datagrams
from seatloop.inputs.recording import Recording, recording
from seatloop.inputs.source import Source
from seatloop.samples import Interruption, Sample, TelemetrySample

_VOTES = 200  # other traffic can pass for a game's packet now and then, but not mostly


def open_capture(source: Source) -> Recording:
    game, sender, port = _main_flow(source)
    title = make_decoder(game, source.game_settings.get(game)).settings.title
    samples = partial(_samples, source, game, sender, port)
    opened = recording(source, f"packet capture of {title}", "telemetry", samples, game)
    if not _never_gives_its_state(samples()):
        return opened
    source.warn("The game never says in this capture whether it is driven, so it may be a replay.")
    return replace(opened, samples=lambda: map(_as_replay, opened.samples()))


def _never_gives_its_state(samples: Iterator[TelemetrySample]) -> bool:
    is_unknown = False
    for sample in samples:
        if sample.interruption in (None, Interruption.MENU, Interruption.REPLAY):
            return False
        is_unknown |= sample.interruption is Interruption.STATE_UNKNOWN
    return is_unknown


def _as_replay(sample: Sample) -> Sample:
    if isinstance(sample, TelemetrySample) and sample.interruption is Interruption.STATE_UNKNOWN:
        return replace(sample, interruption=Interruption.REPLAY)
    return sample


def _main_flow(source: Source) -> tuple[str, Address, int]:
    decoders = {game: make_decoder(game, source.game_settings.get(game)) for game in udp_games()}
    votes: Counter[tuple[str, Address, int]] = Counter()
    objections: Counter[str] = Counter()
    count = 0
    for datagram in datagrams(source):
        count += 1
        for game, decoder in decoders.items():
            if decoder.recognises(datagram.payload):
                votes[game, datagram.sender, datagram.port] += 1
            elif objection := decoder.objection(datagram.payload):
                objections[objection] += 1
        if votes.total() >= _VOTES:
            break
    if not votes and objections:
        raise InputError(f"{source.name} can't be read. {objections.most_common(1)[0][0]}")
    if not votes:
        raise InputError(
            " ".join(
                [
                    f"{source.name} has {count:,} UDP packets, and none is the motion of a known "
                    f"game ({', '.join(decoders)}).",
                    *source.warnings,
                    "Capture while driving, on the interface that the game sends to: loopback, "
                    "if it sends to 127.0.0.1.",
                ]
            )
        )
    return votes.most_common(1)[0][0]


def _samples(source: Source, game: str, sender: Address, port: int) -> Iterator[TelemetrySample]:
    decoder = make_decoder(game, source.game_settings.get(game))
    stream = Stream(decoder)
    for datagram in datagrams(source):
        # The host's other flows include any copy that it relays to other software.
        if datagram.sender[0] == sender[0] and (
            datagram.port == port or decoder.is_companion(datagram.payload)
        ):
            yield from stream.feed(datagram.payload, datagram.sender, datagram.time_s)
            for warning in decoder.warnings:
                source.warn(warning)
    yield from decoder.flush()
    counts = decoder.counts
    dropped = {
        "junk": counts.junk,
        "duplicate": counts.duplicate,
        "late": counts.late,
        "from another sender": counts.foreign,
    }
    if listed := ", ".join(f"{count:,} {why}" for why, count in dropped.items() if count):
        source.warn(f"Some packets were skipped: {listed}.")
