"""The compiled instructions, against rp2040py's own core."""

import random

import numpy as np
import pytest
from rp2040py.boards import build_rp2040

from seatloop_sim.boards import thumb

RAM, CODE, DATA_BYTES = 0x2000_0000, 0x2000_2000, 2048
# None is the largest of its sign: rp2040py adds a carry first, and so loses that overflow.
AWKWARD = [0, 1, 2, 31, 0x7FFF_FFFE, 0x8000_0000, 0xFFFF_FFFE]
BLX_LR, PUSH_WITH_LR, SEV = 0x47F0, 0xB5, 0xBF40
SHIFTS_BY_REGISTER = range(0x4080, 0x4140)


@pytest.mark.slow
def test_each_instruction_gives_the_same_registers_flags_memory_and_cycles():
    mcu, draw = build_rp2040("pico"), random.Random(0)
    core, ram = mcu.core, np.frombuffer(mcu.sram, np.uint8)
    registers, data = (
        np.asarray(core.registers),
        np.frombuffer(draw.randbytes(DATA_BYTES), np.uint8),
    )
    arrays = (
        np.zeros(thumb.STATUS_WORDS, np.uint32),
        ram[:0],
        ram[:0],
        ram,
        np.zeros(2, np.uint32),
    )
    compared = 0
    # Those from 0x4000 to 0x4400 have the most to go wrong in the fewest encodings.
    for op in [*range(0xE800), *range(0xF000, 0xF800), *list(range(0x4000, 0x4400)) * 10]:
        if op == BLX_LR:  # rp2040py overwrites the register first
            continue
        if 0x5000 <= op < 0x6000:  # an address and an offset
            before = [draw.choice([RAM, 0]) + 4 * draw.randrange(64) for _ in range(13)]
        elif 0x6000 <= op < 0x9000 or 0xC000 <= op < 0xD000:
            before = [RAM + 4 * draw.randrange(64) for _ in range(13)]
        elif op in SHIFTS_BY_REGISTER:  # rp2040py's carry is wrong for a shift of 0, or past 32
            before = [draw.getrandbits(24) << 8 | draw.randint(1, 32) for _ in range(13)]
        else:
            before = [draw.choice([draw.getrandbits(32), draw.choice(AWKWARD)]) for _ in range(13)]
        before += [RAM + 512, draw.getrandbits(28), CODE + draw.choice([0, 2])]
        flags = tuple(draw.random() < 0.5 for _ in range(6))
        mcu.write_uint16(before[15], op)
        mcu.write_uint16(before[15] + 2, 0xD000 | draw.getrandbits(14))

        registers[:], ram[:DATA_BYTES] = before, data
        cycles, our_flags = thumb.run(registers, *arrays, 0, 0.0, 125.0, flags, 1)
        ours = (cycles, our_flags, registers.tolist(), ram[:DATA_BYTES].tobytes())
        registers[:], ram[:DATA_BYTES] = before, data
        core.n, core.z, core.c, core.v, core.pm, core.event_registered = flags
        taken = core.execute_instruction() if cycles else 0  # one that is left must change nothing
        taken += op >> 8 == PUSH_WITH_LR  # rp2040py stores that register in no time
        flags_after = (core.n, core.z, core.c, core.v, core.pm, core.event_registered or op == SEV)
        theirs = flags_after, registers.tolist(), ram[:DATA_BYTES].tobytes()
        assert ours == (taken, *theirs), f"{op:#06x} on {[hex(word) for word in before]} {flags}"
        compared += cycles > 0
    assert compared > 55_000


@pytest.mark.parametrize(
    ("is_signed", "dividend", "divisor", "results"),
    [
        (True, 7, 2, (3, 1)),
        (True, -7, 2, (-3, -1)),
        (True, 7, -2, (-3, 1)),
        (False, -7, 2, (0x7FFF_FFFC, 1)),
        (False, 7, 0, (-1, 7)),
        (True, -7, 0, (1, -7)),
    ],
)
def test_the_divider_rounds_towards_zero_and_is_dirty_until_its_quotient_is_read(
    is_signed, dividend, divisor, results
):
    """As section 2.3.1.5 of the datasheet has it, and the SDK's divider.h for a divisor of 0."""
    ram, registers = np.zeros(64, np.uint8), np.zeros(16, np.uint32)
    store, load, first = 0x6000, 0x6800, 0x68 if is_signed else 0x60
    steps = [(store, 1, first), (store, 2, first + 4), (load, 3, 0x78), (load, 2, 0x74)]
    steps += [(load, 1, 0x70), (load, 4, 0x78)]
    ram.view(np.uint16)[:6] = [op | offset << 4 | register for op, register, offset in steps]
    registers[[0, 1, 2, 15]] = [0xD000_0000, dividend % 2**32, divisor % 2**32, RAM]
    status = np.zeros(thumb.STATUS_WORDS, np.uint32)
    thumb.run(registers, status, ram[:0], ram[:0], ram, status[:2], 0, 0.0, 125.0, (False,) * 6, 6)
    assert registers.view(np.int32)[1:5].tolist() == [*results, 0b11, 0b01]
