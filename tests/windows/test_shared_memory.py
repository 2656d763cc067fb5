"""Named maps, written here as a game would write them and read by the installed command."""

import contextlib
import mmap
import struct
import time

import pytest

from seatloop.games.catalogue import make_decoder
from seatloop.games.maps import NamedMap
from seatloop.games.memory import MapReader
from support.captures import circling
from support.commands import summary_in, trace_in
from support.driving import QUICK_RAMPS
from support.game_maps import IRACING_NAME, MAPS
from support.iracing_writer import Writer, real_map
from support.windows import started

OPTIONS = [f"--set={text}" for text in (*QUICK_RAMPS, "link.timeout_s=2", "safety.stale_s=1")]


def test_the_real_iracing_map_drives_the_rig_while_its_writes_are_torn():
    with (
        mmap.mmap(-1, len(real_map()), rf"Local\{IRACING_NAME}") as memory,
        started(
            "drive",
            "--from",
            "iracing",
            "--port",
            "sim://",
            "--seconds",
            3,
            "--out",
            "out",
            *OPTIONS,
        ) as drive,
    ):
        writer = Writer(memory)
        while drive.poll() is None:
            writer.tear()
            time.sleep(1 / 60)
            writer.tick()
        assert drive.returncode == 0, drive.stdout.read()
    summary = summary_in("out")
    assert (summary["input"]["format"], summary["firmware"]["crashes"]) == (
        "live shared memory",
        [],
    )
    assert summary["firmware"]["peak_cornering_g"] == pytest.approx(1.3, abs=0.15)
    assert summary["packets"]["junk"] == 0
    assert min(trace_in("out")["roll_deg"]) < -3


@pytest.mark.parametrize("game", MAPS)
def test_a_map_is_never_created_and_is_let_go_when_its_game_leaves(game):
    decoder = make_decoder(game)
    reader, name = MapReader(decoder), decoder.map_names[0]
    assert (reader.packets(0), reader.is_open) == ([], False)
    with pytest.raises(FileNotFoundError):
        NamedMap(name)
    maps = {n: mmap.mmap(-1, len(content), n) for n, content in MAPS[game](circling(0)).items()}
    for now_s in (1, 1.02):
        for each, content in MAPS[game](circling(now_s)).items():
            maps[each][:] = content
        packets = reader.packets(now_s)
    assert len(packets) == 1
    for memory in maps.values():
        memory.close()
    assert (reader.packets(4), reader.is_open) == ([], False)
    with pytest.raises(FileNotFoundError):
        NamedMap(name)


def test_a_read_past_the_end_of_a_map_is_short():
    with mmap.mmap(-1, 4096, "seatloop-test"):
        memory = NamedMap("seatloop-test")
        assert (len(memory.read(4000, 200)), memory.read(1 << 30, 8)) == (96, b"")
        memory.close()


def test_the_vr_block_is_read_back_by_its_name():
    arguments = ("--rig", "four-post-step", "--seconds", 1, "--vr", "--out", "out", *OPTIONS)
    heave_mm = 0
    with started("drive", "--from", "car:slalom", *arguments) as drive:
        while drive.poll() is None and not heave_mm:
            with contextlib.suppress(FileNotFoundError):
                block = NamedMap(r"Local\motionRigPose")
                content = block.read(0, 8192)
                block.close()
                _, _, heave_mm = struct.unpack_from("<3d", content)
            time.sleep(0.05)
        assert b"type = flypt" in drive.stdout.read()
    assert len(content) == 4096
    assert heave_mm == pytest.approx(-47, abs=0.5), "it starts at the bottom"
