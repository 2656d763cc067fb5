"""Each parser as a function of any bytes, with inputs that it accepts.

A function raises only if the parser has a bug. The property tests and the fuzzer share them.
"""

import struct
from array import array
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from itertools import islice, pairwise
from math import isfinite
from pathlib import Path

from mcap.writer import CompressionType, Writer

from seatloop.board import frames, framing
from seatloop.board.records import RecordReader
from seatloop.board.settings import compile_settings
from seatloop.commission.pose_files import read_poses
from seatloop.drive.axis_strings import AxisTemplate
from seatloop.errors import SeatloopError
from seatloop.games.catalogue import live_games, make_decoder
from seatloop.games.fields import JunkError
from seatloop.games.racer_sender import RacerSender
from seatloop.inputs import open_recording
from seatloop.judge.firmware.comparison import Comparison
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file, shipped_names
from seatloop.reference import CrashTracker
from seatloop.samples import TelemetrySample
from seatloop.ticks import RunStart
from seatloop.ticks.readings import Reader
from seatloop.ticks.states import Source
from seatloop_fw import wire
from support.captures import (
    GT7_MASKS,
    MENUS,
    PACKETS,
    PLAYING,
    circle,
    circling,
    gt7_cipher,
    pcars_state,
)
from support.exports import intact_files
from support.firmware import console
from support.game_maps import MAPS, Content
from support.twins import FirmwareTwin

from seatloop_fw.link import Link  # isort: skip

STORED = Path(__file__).parents[1] / "stored" / "version-1"
MOTIONS = (
    b'"velocity_mps":[1,2,"nan"],"yaw_rad":1e1,"damage":5,"interruption":"pause"',
    b'"acceleration_mps2":[1e1,2,3],"step_s":0.01,"touching":["a"],"position_m":[0,0,"inf"]',
    b'"specific_force_mps2":[0,1e1,9.8],"rates_radps":[0,0,1]',
)
_HEARTBEATS = framing.encode(wire.HEARTBEAT_FRAME, [], []) * 25
_LMU_PADDING = 124_000
_profile = cache(partial(load_profile, "pico"))


def _joined(pieces):
    """(tag, bytes) pairs, as one string of bytes."""
    return b"".join(struct.pack("<BH", tag, len(piece)) + piece for tag, piece in pieces)


def _pieces(data):
    while len(data) > 3:
        tag, length = struct.unpack_from("<BH", data)
        yield tag, data[3 : 3 + length]
        data = data[3 + length :]


def _on_the_line(data, ending):
    """A piece tagged with a letter gets a good CRC, which chance alone would seldom give it."""
    for tag, piece in _pieces(data):
        is_frame = chr(tag).isupper() and tag < 128
        yield framing.encode(tag, [7] * len(piece), piece) + ending if is_frame else piece


def host_link(data, _folder):
    deframer, reader = framing.Deframer(), RecordReader(load_profile("pico", "seat-mover-wiper"), 1)
    start = RunStart(source=Source.TELEMETRY, outputs_enabled=True)
    comparison = Comparison(_profile("seat-mover-wiper"), start, float, strict=False)
    for chunk in _on_the_line(data, b"\n"):
        for payload in deframer.feed(chunk):
            ticks, events = [], []
            with suppress(ValueError):  # which the client counts as a damaged frame
                if payload.kind == wire.EVENT_FRAME:
                    events.append(reader.event(payload))
                else:
                    ticks += reader.report(payload)
            for event in events:
                comparison.take_event(event)
            for tick in ticks:
                comparison.take_tick(tick)
    assert len(deframer.text) <= 2000


def board_link(data, _folder):
    """Whatever a frame holds, the arithmetic fits its words and the limits hold."""
    console.clear()
    console.incoming += b"".join(_on_the_line(data, b"")) + _HEARTBEATS
    link, twin = Link(), FirmwareTwin(_profile("stewart"))
    twin.tick(command=wire.ARM)
    while len(console.incoming) > len(_HEARTBEATS):
        if link.receive() == wire.TELEMETRY_FRAME:
            twin.put("inputs", [wire.SAMPLE_TAKEN, 0])
            twin.pipeline.step(array("i", link.fields))
            assert max(map(abs, twin.positions)) <= 1


def _send_on(samples):
    """As a run would."""
    reader, tracker = Reader(), CrashTracker()
    tracker.add("car")
    assert all(before.time_s < after.time_s for before, after in pairwise(samples))
    for sample in samples:
        assert isfinite(sample.time_s)
        if isinstance(sample, TelemetrySample):
            frames.telemetry_fields(reader.read(sample))
            tracker.update("car", sample)
        else:
            frames.imu_fields(sample)


def game(name, data, _folder):
    """A piece's tag is the milliseconds since the last."""
    decoder, arrival_s, samples = make_decoder(name), 0.0, []
    for tag, packet in _pieces(data):
        arrival_s += tag / 1000
        samples += decoder.feed(packet, arrival_s)
    _send_on(samples)


def gran_turismo(data, folder):
    """Encrypted here, since damage to the ciphertext would seldom get past the magic number."""
    packets = ((tag, gt7_cipher(p, 7) if len(p) in GT7_MASKS else p) for tag, p in _pieces(data))
    game("gt7", _joined(packets), folder)


def game_memory(name, data, _folder):
    """Each of the game's maps is the next share of the bytes. LMU's is nearly all padding."""
    decoder = make_decoder(name)
    count = len(decoder.map_names)
    shares = [data[n * len(data) // count :][: len(data) // count] for n in range(count)]
    if name == "lmu":
        shares = [data[:4000] + bytes(_LMU_PADDING) + data[4000:]]
    maps = [Content(share) for share in shares]
    with suppress(JunkError):
        decoder.counter(maps)
        _send_on([sample for packet in decoder.copy(maps) for sample in decoder.feed(packet, 0)])


def _good_memory(name):
    maps = list(MAPS[name](circling(1)).values())
    if name == "lmu":
        return maps[0][:4000] + maps[0][4000 + _LMU_PADDING :]
    return b"".join(content.ljust(max(map(len, maps)), b"\0") for content in maps)


def named_columns(data, folder):
    """The first line is what the user gives for the channels."""
    line, _, table = data.partition(b"\n")
    columns = dict(text.partition("=")[::2] for text in line.decode("latin-1").split())
    _from_file(partial(_recording, columns=columns), table, folder)


def axis_strings(data, _folder):
    template, _, packet = data[2:].partition(b"\0")
    number_format = ("binary", "decimal", "hex")[sum(data[:1]) % 3]
    with suppress(SeatloopError):
        strings = AxisTemplate(template.decode("latin-1"), number_format, sum(data[1:2]))
        assert all(abs(position) <= 1 for position in strings.positions(packet) or ())


def _from_file(read, data, folder):
    (folder / "input").write_bytes(data)
    with suppress(SeatloopError):
        read(folder / "input")


def _recording(path, columns=None):
    samples = list(islice(open_recording(path, columns=columns).samples(), 2000))
    assert samples[0].time_s == 0
    _send_on(samples)


def run_samples(data, folder):
    """A line for each message, in a sound MCAP file, whose checksums would stop any damage."""
    file = BytesIO()
    writer = Writer(file, compression=CompressionType.NONE)
    writer.start()
    writer.add_metadata("seatloop", {"version": "1"})
    channel = writer.register_channel("/imu" if b"force" in data else "/telemetry", "json", 0)
    for line in data.splitlines():
        writer.add_message(channel, 0, line, 0)
    writer.finish()
    _from_file(_recording, file.getvalue(), folder)


def parsers(folder):
    """By name: a function of (bytes, a scratch folder), and good inputs for it."""
    telemetry = [frames.telemetry_fields(Reader().read(TelemetrySample(time_s=0)))] * 3
    widths = wire.Telemetry.WIDTHS
    sent = [framing.encode(0, widths, [n, 0, *f])[1:-3] for n, f in enumerate(telemetry)]
    rigs = [find_file("rig", name).read_bytes() for name in shipped_names("rig")]
    poses = "".join(f"{x},{y},{z}\n" * 160 for x, y, z in ((16384, 0, 0), (0, 16384, 0)))
    pcars_packets = [packet for _, packet in circle("pcars", 6)]
    recordings = intact_files(folder) | {"mcap": [(STORED / "run.mcap").read_bytes()]}
    return {
        "host-link": (host_link, [_joined([(ord("R"), bytes(160)), (ord("E"), bytes(18))])]),
        "board-link": (board_link, [_joined((wire.TELEMETRY_FRAME, body) for body in sent)]),
        **{
            name: (partial(game, name), [_joined((20, packet) for _, packet in circle(name, 8))])
            for name in live_games()
        },
        "pcars-states": (
            partial(game, "pcars"),
            [
                _joined((20, packet) for packet in (pcars_state(state), *pcars_packets))
                for state in (MENUS, PLAYING)
            ],
        ),
        "acc-rally": (
            partial(game, "acc"),
            [_joined((3, PACKETS["acc"](circling(n / 600), status=0)) for n in range(6))],
        ),
        "gt7-decrypted": (
            gran_turismo,
            [_joined((20, gt7_cipher(p, n)) for n, (_, p) in enumerate(circle("gt7", 8)))],
        ),
        **{f"{name}-map": (partial(game_memory, name), [_good_memory(name)]) for name in MAPS},
        "named-columns": (
            named_columns,
            [b"time=T:ms lateral=-A:g speed=V\nT,A,V (mph)\n0,0.5,30\n20,0.6,31\n40,0.7,32\n"],
        ),
        "axis-strings": (axis_strings, [b"\1\x0aA<Axis1a>,<Axis2a><13>\0A511,1023\r"]),
        **{name: (partial(_from_file, _recording), good) for name, good in recordings.items()},
        "mcap-samples": (
            run_samples,
            [b'{"time_s":0,%b}\n{"time_s":1,%b}' % (m, m) for m in MOTIONS],
        ),
        "profiles": (
            partial(_from_file, lambda rig: compile_settings(load_profile(rig=rig))),
            rigs,
        ),
        "racer-ini": (
            partial(_from_file, RacerSender.from_ini),
            [b"chair\n{\n enable=1\n time_per_update=20\n host=127.0.0.1\n port=25010\n}\n"],
        ),
        "poses": (partial(_from_file, read_poses), [f"ax,ay,az\n{poses}".encode()]),
    }
