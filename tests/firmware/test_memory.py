"""The firmware fits the classic ESP32, whose memory is the tightest. `-s` shows the figures."""

import contextlib
import json

import pytest

from seatloop.board.flashing.files import firmware_files
from seatloop.profile import load_profile
from seatloop.profile.chips import CHIPS
from seatloop.ticks.states import Source
from seatloop_sim.boards.virtual import VirtualBoard
from seatloop_sim.plant.bench import Plant
from support import esp32_memory
from support.commands import require_emulator
from support.extras import SERVO_BELTS, with_extras
from support.machine_code.mpy import compile_module, firmware_sources

SOURCES = firmware_sources()
HEAP_BLOCK_BYTES = 16
PATIENCE_S = 10  # on the board's clock

# In place of main.py. The second profile stands for the one that a host sends.
WEIGHER = """
import gc, json, sys
from seatloop_fw.program import Commands, Link

commands = Commands(Link())
commands.boot()
commands.boot()
commands.tick.restart({source})
gc.collect()
heap_bytes = gc.mem_alloc()
commands.close_hardware()
print("weighed", json.dumps([heap_bytes, list(sys.modules)]))
"""
EXTRAS = "seatloop_fw.stages.extras"
HEAVIEST = {
    "a game": (Source.TELEMETRY, ["effects.road=1"]),
    "a car": (Source.IMU, ["imu.carried_by=car", "imu.off_rig=true"]),
}


def function_sizes(chip, sources):
    return [
        len(code)
        for name, source in sources.items()
        if "@micropython." in source
        for code in compile_module(name, source, CHIPS[chip].architecture).functions.values()
    ]


def code_bytes_of(sources):
    return esp32_memory.executable_bytes(function_sizes("esp32", sources))


def require_code_to_fit(sources):
    esp32_memory.require_within(
        "Machine code", code_bytes_of(sources), esp32_memory.CODE_BUDGET_BYTES
    )


def weigh(board_name, rig, source, changes=(), *, emulated=False):
    """The heap in use, and the firmware's modules that are loaded, once a run has begun."""
    profile, printed = load_profile(board_name, rig, overrides=changes), b""
    files = firmware_files(profile, compiled=emulated)
    files["main.py"] = WEIGHER.format(source=int(source)).encode()
    if emulated:
        from seatloop_sim.boards.emulated import EmulatedPico

        board = EmulatedPico(Plant(profile), files)
    else:
        board = VirtualBoard(Plant(profile), files, "cpython")
    with contextlib.closing(board):
        while b">>> " not in printed and board.time_s() < PATIENCE_S:
            board.step()
            printed += board.cable.host_read()
    assert b"weighed " in printed, printed.decode(errors="replace")
    heap_bytes, modules = json.loads(printed.split(b"weighed ")[1].split(b"\n")[0])
    return heap_bytes, {name: SOURCES[name] for name in SOURCES.keys() & modules}


@pytest.mark.slow
def test_a_board_loads_only_what_its_profile_and_source_use():
    optional = {"from_telemetry", "from_imu", "from_axes", "rest", "car_tilt", "effects", "extras"}
    optional |= {"servo", "motor", "controller"}

    def loaded(*run):
        return optional & {part for name in weigh("esp32", *run)[1] for part in name.split(".")}

    assert loaded("seat-mover", Source.TELEMETRY) == {"from_telemetry", "rest", "servo"}
    assert loaded("seat-mover-wiper", *HEAVIEST["a car"]) == {"from_imu", "car_tilt", "motor"}
    belt = with_extras("seat-mover", "left_belt")
    assert loaded("seat-mover", Source.AXES, belt) == {"from_axes", "rest", "extras", "servo"}


@pytest.mark.parametrize("run", HEAVIEST)
def test_the_machine_code_fits(run):
    """With motors, which take the most, and room for a belt. Every board has the tracker."""
    sources = weigh("esp32", "seat-mover-wiper", *HEAVIEST[run])[1]
    require_code_to_fit(sources | {EXTRAS: SOURCES[EXTRAS]})


def test_a_game_also_leaves_room_for_belts_on_servos():
    changes = ["effects.road=1", *SERVO_BELTS, "pins.servos=[4, 14]"]
    sources = weigh("esp32", "seat-mover-wiper", Source.TELEMETRY, changes)[1]
    assert "seatloop_fw.belts" in sources
    require_code_to_fit(sources)


@pytest.mark.slow
def test_twice_the_machine_code_is_refused_with_the_excess():
    doubled = SOURCES | {f"{name}_again": source for name, source in SOURCES.items()}
    excess_bytes = 2 * code_bytes_of(SOURCES) - esp32_memory.CODE_BUDGET_BYTES
    with pytest.raises(AssertionError, match=f": {excess_bytes:,} B over"):
        require_code_to_fit(doubled)


@pytest.mark.long
@pytest.mark.parametrize("run", HEAVIEST)
def test_the_heap_leaves_room_for_the_last_stage_to_load(run):
    """It is an emulated Pico's, less the machine code kept there."""
    require_emulator()
    heap_bytes, sources = weigh("pico", "seat-mover-wiper", *HEAVIEST[run], emulated=True)
    heap_bytes -= sum(size + -size % HEAP_BLOCK_BYTES for size in function_sizes("rp2040", sources))
    esp32_memory.require_within("The heap", heap_bytes, esp32_memory.LOADING_BUDGET_BYTES)
