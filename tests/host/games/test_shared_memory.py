"""The one reader of shared memory, on files that stand for the maps."""

import mmap
import struct
from math import hypot

import pytest
from pytest import approx

from seatloop.errors import InputError
from seatloop.games.catalogue import make_decoder
from seatloop.games.live.listener import Listener
from seatloop.games.memory import MapReader
from seatloop.games.settings import shipped_settings
from support import game_maps
from support.captures import CORNERING_MPS2, G, accelerations, circling
from support.game_maps import IRACING_NAME, MAPS, Content, mirror
from support.iracing_writer import Writer, real_map
from support.layouts import laid_out

every_game = pytest.mark.parametrize("game", MAPS)


def played(listener, folder, game, count=30, **options):
    samples = []
    for index in range(count):
        mirror(folder, MAPS[game](circling(index / 50), **options))
        samples += listener.poll(0)
    return samples


@every_game
@pytest.mark.parametrize("by_name", [True, False])
def test_a_game_is_read_from_a_folder_of_mirrors_and_found_by_auto(game, by_name, tmp_path):
    port = None if by_name else 0
    with Listener(game if by_name else "auto", port=port, map_path=tmp_path) as listener:
        samples = played(listener, tmp_path, game)
    assert (listener.game, listener.reads_memory, len(samples)) == (game, True, 29)
    assert [a[1] for _, a in accelerations(samples)] == approx([CORNERING_MPS2] * 28, rel=0.01)


@every_game
def test_the_first_maps_file_may_be_named_in_the_profile(game, tmp_path):
    first = tmp_path / make_decoder(game).map_names[0]
    settings = {game: shipped_settings(game).model_copy(update={"map": str(first)})}
    with Listener(game, settings=settings) as listener:
        assert len(played(listener, tmp_path, game)) == 29


@every_game
def test_a_missing_map_is_awaited_and_never_created(game, tmp_path):
    with Listener(game, map_path=tmp_path) as listener:
        assert listener.poll(0.01) == []
        assert f"Waiting for {tmp_path}" in listener.whereabouts
    assert not list(tmp_path.iterdir())


@every_game
def test_a_map_that_its_game_has_left_gives_nothing_and_is_let_go(game, tmp_path):
    reader = MapReader(make_decoder(game), tmp_path)
    mirror(tmp_path, MAPS[game](circling(5)))
    assert [reader.packets(now_s) for now_s in (0, 0.1, 1.9)] == [[], [], []]
    assert reader.is_open
    try:
        for path in list(tmp_path.iterdir()):
            path.unlink()
    except PermissionError:
        reader.close()
        pytest.skip("other system: Windows can't remove a file that is open")
    assert (reader.packets(2.1), reader.is_open) == ([], False)
    for now_s in (3, 3.02):  # the game has been started again
        mirror(tmp_path, MAPS[game](circling(now_s)))
        packets = reader.packets(now_s)
    reader.close()
    assert len(packets) == 1


@every_game
def test_a_write_during_any_part_of_a_read_yields_no_mixture(game, monkeypatch):
    decoder = make_decoder(game)
    states = [MAPS[game](circling(time_s)) for time_s in (1, 2, 3)]
    whole = [game_maps.packet_in(game, state) for state in states]

    class Changing(Content):
        def read(self, offset, count):
            nonlocal reads
            reads += 1
            old, new = (states[n][self.content][offset : offset + count] for n in (first, last))
            return (
                old
                if reads < torn
                else new
                if reads > torn
                else old[: count // 8] + new[count // 8 :]
            )

    monkeypatch.setattr("seatloop.games.memory.default_place", str)
    monkeypatch.setattr("seatloop.games.memory.open_map", Changing)
    for torn in range(1, 30):  # noqa: B007 - `Changing` reads it
        reader, reads, first, last = MapReader(decoder), 0, 0, 0
        reader.packets(0)
        reads, first, last = 0, 1, 2
        packets = [packet for look in range(40) for packet in reader.packets(look / 100)]
        assert packets and set(packets) <= set(whole)


def test_rfactor_is_not_read_while_a_write_has_begun_and_not_ended(tmp_path):
    name, reader = "$rFactor2SMMP_Telemetry$", MapReader(make_decoder("rf2"), tmp_path)
    counts = []
    for time_s, begun, ended in ((0, 1, 1), (0.02, 2, 1), (0.02, 2, 2)):
        maps = game_maps.rf2(circling(time_s))
        mirror(tmp_path, maps | {name: laid_out(0, (0, "2I", begun, ended), over=maps[name])})
        counts.append(len(reader.packets(time_s)))
    reader.close()
    assert counts == [0, 0, 1]


@pytest.mark.parametrize(
    ("game", "options", "expected"),
    [
        *(("acc", {"status": n}, why) for n, why in ((0, None), (1, "replay"), (3, "pause"))),
        ("acevo", {"status": 0}, "menu"),
        ("acevo", {"status": 1}, "replay"),
        *(
            (game, options, why)
            for game in ("rf2", "lmu")
            for options, why in (
                ({"phase": 9}, "pause"),
                ({"driving": 0}, "menu"),
                ({"garage": 1}, "menu"),
                ({"control": 1}, "replay"),
                ({"control": 3, "driving": 0}, "replay"),
            )
        ),
        ("raceroom", {"paused": 1}, "pause"),
        ("raceroom", {"menus": 1}, "menu"),
        ("raceroom", {"garage": 1}, "menu"),
        ("raceroom", {"garage": -1}, None),
        ("raceroom", {"replay": 1}, "replay"),
        ("raceroom", {"control": 1}, "replay"),
        ("iracing", {"IsOnTrack": 0}, "menu"),
        ("iracing", {"IsInGarage": 1}, "menu"),
        ("iracing", {"IsReplayPlaying": 1}, "replay"),
        ("iracing", {"PlayerCarTowTime": 5}, "recovery"),
    ],
)
def test_what_is_not_driving_is_an_interruption(game, options, expected, tmp_path):
    with Listener(game, map_path=tmp_path) as listener:
        samples = played(listener, tmp_path, game, 10, **options)
    assert {sample.interruption for sample in samples} == {expected}


@every_game
def test_zeroed_maps_are_never_driving(game, tmp_path):
    with Listener(game, map_path=tmp_path) as listener:
        played(listener, tmp_path, game, 5)
        maps = MAPS[game](circling(0))
        first = make_decoder(game).map_names[0]  # a status in the second may lag
        mirror(tmp_path, {first: bytes(len(maps[first]))})
        assert all(sample.interruption for sample in listener.poll(0.01))
        assert played(listener, tmp_path, game, 300)[-1].interruption is None


def test_an_old_raceroom_is_named_as_the_cause(tmp_path):
    with Listener("raceroom", map_path=tmp_path) as listener:
        assert played(listener, tmp_path, "raceroom", 3, version=2) == []
        assert "version 2, and version 3 is needed. Update the game" in listener.hint


def test_options_for_the_other_kind_of_game_are_refused(tmp_path):
    with pytest.raises(InputError, match="Leave out --listen"):
        Listener("acc", port=0)
    with pytest.raises(InputError, match="Leave out --map"):
        Listener("dirt", map_path=tmp_path)


@pytest.fixture
def iracing(tmp_path):
    """A writer of the real map, and a function that reads what is new in it."""
    (path := tmp_path / IRACING_NAME).write_bytes(real_map())
    decoder = make_decoder("iracing")
    reader = MapReader(decoder, path)
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        writer = Writer(memory)

        def read():
            now_s = writer.ticks / 60
            return [s for packet in reader.packets(now_s) for s in decoder.feed(packet, now_s)]

        assert read() == []
        yield writer, read, memory
        reader.close()


def test_iracing_gives_360_samples_a_second_past_torn_buffers_and_a_missed_tick(iracing):
    writer, read, _ = iracing
    samples = []
    for tick in range(61):
        writer.tick()
        writer.tear()
        samples += read() if tick % 10 != 5 else []
    assert [sample.time_s * 360 for sample in samples] == approx(range(361), abs=0.01)
    assert max(hypot(*sample.acceleration_mps2) for sample in samples) < 2 * G


def test_a_newer_iracing_that_marks_a_buffer_as_begun_is_believed(iracing):
    writer, read, memory = iracing
    writer.tick()
    for slot in range(3):
        struct.pack_into("<i", memory, 56 + 16 * slot, 9999)
    assert read() == []
