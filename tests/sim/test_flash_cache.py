"""The flash cache's model, on cases worked by hand."""

import struct

import numpy as np
import pytest
from rp2040py.boards import build_rp2040

from seatloop.board.port import open_simulated_port
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop_sim.boards import thumb
from seatloop_sim.boards.processor import CACHE_LINES, MISS_FLASH_CLOCKS, Processor
from support.commands import require_emulator

FLASH, RAM, FLUSH = 0x1000_0000, 0x2000_0000, 0x1400_0004
A, B, C = 0, 8192, 16384  # all in the first set
NOTHING, BRANCH_TO_ITSELF = 0x46C0, 0xE7FE
LOAD_WORD, LOAD_BYTE, LOAD_HALF = 0x6801, 0x7801, 0x8801  # into r1, from r0


def waits(*offsets):
    lines = np.zeros(CACHE_LINES, np.uint32)
    return [0 if thumb.is_cached(lines, FLASH + offset) else 56 for offset in offsets]


@pytest.mark.parametrize(
    ("offsets", "cycles"),
    [
        pytest.param((4, 0, 7, 8, 15, 16), [56, 0, 0, 56, 0, 56], id="a line is 8 aligned bytes"),
        pytest.param((A, B, A, B), [56, 56, 0, 0], id="a set holds two"),
        pytest.param((A, B, C, A, B, C), [56] * 6, id="three in turn always miss"),
        pytest.param((A, B, A, C, A, B), [56, 56, 0, 56, 0, 56], id="the least recent goes"),
        pytest.param((A, B, B, A), [56, 56, 0, 0], id="a repeat takes no second way"),
        pytest.param((A, B, 4096, A, B), [56, 56, 56, 0, 0], id="4 kB on is another set"),
    ],
)
def test_a_few_reads(offsets, cycles):
    assert waits(*offsets) == cycles


@pytest.mark.parametrize(("size", "misses"), [(16384, 0), (16392, 3), (19456, 1152)])
def test_a_loop_over_16_kb_fits_and_each_line_more_costs_its_set_three_misses(size, misses):
    lines = range(0, size, 8)
    assert sum(waits(*lines, *lines)[len(lines) :]) == 56 * misses


@pytest.fixture
def chip():
    """With a function that runs one instruction, and counts its misses."""
    mcu = build_rp2040("pico")
    processor = Processor(mcu)
    processor.miss_cycles = 56

    def misses():
        before_ns = mcu.clock.nanos
        mcu.clock.create_alarm(processor.stop).schedule(1)
        processor.run()
        return (mcu.clock.nanos - before_ns) // 8 // 56

    return mcu, misses


@pytest.mark.slow
def test_the_processor_pays_for_fetches_and_loads_from_flash_alone(chip):
    mcu, misses = chip
    code = struct.pack("<5H", NOTHING, NOTHING, LOAD_WORD, LOAD_WORD, NOTHING)
    mcu.flash[:10] = mcu.sram[:10] = code
    mcu.flash[64:68] = mcu.flash[128:132] = mcu.sram[64:68] = struct.pack("<I", 0x8765_4321)

    def misses_by_instruction(start, loaded):
        mcu.core.pc, mcu.core.registers[0], mcu.core.registers[1] = start, loaded, 0
        counts = [misses() for _ in range(5)]
        assert mcu.core.registers[1] == 0x8765_4321
        return counts

    assert misses_by_instruction(RAM, RAM + 64) == [0, 0, 0, 0, 0]
    assert misses_by_instruction(FLASH, FLASH + 64) == [1, 0, 1, 0, 1]
    assert misses_by_instruction(FLASH, FLASH + 64) == [0, 0, 0, 0, 0]
    assert misses_by_instruction(RAM, FLASH + 128) == [0, 0, 1, 0, 0]


@pytest.mark.slow
def test_every_width_shares_one_cache_which_the_flush_register_empties(chip):
    mcu, misses = chip
    mcu.flash[8:16] = bytes(range(1, 9))

    def load(instruction, offset):
        mcu.write_uint16(RAM, instruction)
        mcu.core.pc, mcu.core.registers[0] = RAM, FLASH + offset
        return misses(), mcu.core.registers[1]

    found = [load(LOAD_BYTE, 9), load(LOAD_HALF, 10), load(LOAD_WORD, 12)]
    assert found == [(1, 2), (0, 0x0403), (0, 0x0807_0605)]
    load(LOAD_BYTE, 8 + B)
    mcu.write_uint32(FLUSH, 1)
    assert [load(LOAD_BYTE, offset)[0] for offset in (8, 8 + B)] == [1, 1]


def blank_pico(options=""):
    require_emulator()
    return open_simulated_port(f"emu://?blank=yes{options}", load_profile()).board


@pytest.mark.slow
@pytest.mark.parametrize(("options", "cycles_a_line"), [("", 4), ("&cache=yes", 4 + 56)])
def test_misses_take_the_emulated_boards_time(options, cycles_a_line):
    board = blank_pico(options)
    board._mcu.write_uint32(0x1800_0014, 2)  # the divider, as the boot stage sets it
    board._mcu.flash[:8002] = struct.pack("<4001H", *[NOTHING] * 4000, BRANCH_TO_ITSELF)
    board.run_ahead(2400 / 125e6)
    assert (board._mcu.core.pc - FLASH) / 8 == pytest.approx(2400 / cycles_a_line, abs=1)


def test_a_miss_costs_what_the_image_sets_the_flash_interface_to():
    board = blank_pico()
    for _ in range(20):
        board.step()
    divider, control = (board._mcu.read_uint32(0x1800_0000 + offset) for offset in (0x14, 0xF4))
    is_quad_address, command_length = control & 3 == 2, control >> 8 & 3
    address_clocks, wait_clocks = control >> 2 & 15, control >> 11 & 31
    assert is_quad_address
    assert not command_length
    assert (divider, address_clocks + wait_clocks + 64 // 4) == (2, MISS_FLASH_CLOCKS)


@pytest.mark.parametrize(
    ("url", "message"),
    [("sim://?cache=yes", "has no flash cache"), ("emu://?cache=1", "cache=yes")],
)
def test_an_option_that_would_do_nothing_is_refused(url, message):
    with pytest.raises(BoardError, match=message):
        open_simulated_port(url, load_profile())
