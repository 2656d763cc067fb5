"""The ARMv6-M instructions that touch only memory, the divider or the timer, compiled by Numba.

These are nearly all that MicroPython runs, and rp2040py is twenty times slower at them. Each
function returns the cycles that its instruction takes on a Cortex-M0+, or `_NOT_OURS` if it has
changed nothing and rp2040py must run it. Numba's cache watches only this file, so everything that
it compiles is here.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Words = NDArray[np.uint32]
Bytes = NDArray[np.uint8]
Flags = tuple[bool, bool, bool, bool, bool, bool]
"""N, Z, C, V, PRIMASK and the event register."""

_NOT_OURS = 0
_SP, _LR, _PC = 13, 14, 15
_N, _Z, _C, _V, _PRIMASK, _EVENT, _CYCLES = range(7)
_DIVIDEND, _DIVISOR, _QUOTIENT, _REMAINDER, _DIRTY, STATUS_WORDS = range(7, 13)
_FLASH_START, _RAM_START = 0x1000_0000, 0x2000_0000
_CPUID, _DIVIDER = 0xD000_0000, 0xD000_0060
_TIMER_HIGH, _TIMER_LOW = 0x4005_4024, 0x4005_4028
_LINE_SHIFT = 3  # 8 bytes
_WORD = 0xFFFF_FFFF
_EXCEPTION_RETURN = 0xF000_0000

_Function = TypeVar("_Function", bound=Callable[..., object])


def _compiled(function: _Function) -> _Function:
    """Without these options, counting references and passing arrays would take most of the time."""
    return cast(_Function, njit(cache=True, forceinline=True, _nrt=False)(function))


class _Chip(NamedTuple):
    registers: Words
    status: Words
    rom: Bytes
    flash: Bytes
    ram: Bytes
    lines: Words
    miss_cycles: int
    started_us: float
    clock_mhz: float


@_compiled
def is_cached(lines: Words, address: int) -> bool:
    """Whether the flash cache hits. The line is then cached, first in its set of two."""
    line = address >> _LINE_SHIFT
    way = 2 * line & lines.size - 1
    if lines[way] == line:
        return True
    is_held: bool = lines[way + 1] == line
    lines[way], lines[way + 1] = line, lines[way]
    return is_held


@_compiled
def _signed(value: int, bits: int) -> int:
    sign = 1 << bits - 1
    return (value & 2 * sign - 1 ^ sign) - sign


@_compiled
def _wide(unsigned: int) -> int:
    """Widen to int64. Numba makes the sum of a signed and an unsigned integer a float."""
    return np.int64(unsigned)  # type: ignore[return-value]


@_compiled
def _get(chip: _Chip, number: int) -> int:
    return _wide(chip.registers[number])


@_compiled
def _from_bytes(memory: Bytes, offset: int, size: int) -> int:
    value = 0
    for index in range(size):
        value |= _wide(memory[offset + index]) << 8 * index
    return value


@_compiled
def _in_ram(chip: _Chip, address: int, size: int) -> bool:
    return _RAM_START <= address <= _RAM_START + chip.ram.size - size


@_compiled
def _load(chip: _Chip, address: int, size: int) -> int:
    """Negative if it isn't memory."""
    if _in_ram(chip, address, size):
        return _from_bytes(chip.ram, address - _RAM_START, size)
    if _FLASH_START <= address <= _FLASH_START + chip.flash.size - size:
        if chip.miss_cycles and not is_cached(chip.lines, address):
            chip.status[_CYCLES] += chip.miss_cycles
        return _from_bytes(chip.flash, address - _FLASH_START, size)
    return _from_bytes(chip.rom, address, size) if address <= chip.rom.size - size else -1


@_compiled
def _store(chip: _Chip, address: int, size: int, value: int) -> None:
    for index in range(size):
        chip.ram[address - _RAM_START + index] = value >> 8 * index


@_compiled
def _test(chip: _Chip, result: int) -> int:
    result &= _WORD
    chip.status[_N], chip.status[_Z] = result >> 31, result == 0
    return result


@_compiled
def _add(chip: _Chip, a: int, b: int, carry: int) -> int:
    total = a + b + carry
    chip.status[_C], chip.status[_V] = total >> 32, ((a ^ total) & (b ^ total)) >> 31 & 1
    return _test(chip, total)


@_compiled
def _subtract(chip: _Chip, a: int, b: int) -> int:
    return _add(chip, a, b ^ _WORD, 1)


@_compiled
def _shift(chip: _Chip, kind: int, value: int, count: int) -> int:
    """LSL, LSR or ASR."""
    count = min(count, 33)
    if count and kind == 0:
        value <<= count
        chip.status[_C] = value >> 32 & 1
    elif count:
        value = (_signed(value, 32) if kind == 2 else value) >> count - 1
        chip.status[_C] = value & 1
        value >>= 1
    return _test(chip, value)


@_compiled
def _shift_add_or_subtract(chip: _Chip, op: int) -> int:
    kind, value, count = op >> 11, _get(chip, op >> 3 & 7), op >> 6 & 31
    if kind < 3:
        chip.registers[op & 7] = _shift(chip, kind, value, 32 if kind and not count else count)
    else:
        other = count & 7 if op & 0x400 else _get(chip, count & 7)
        result = _subtract(chip, value, other) if op & 0x200 else _add(chip, value, other, 0)
        chip.registers[op & 7] = result
    return 1


@_compiled
def _with_constant(chip: _Chip, op: int) -> int:
    kind, target, constant = op >> 11 & 3, op >> 8 & 7, op & 0xFF
    if kind == 0:  # MOVS
        chip.registers[target] = _test(chip, constant)
    elif kind == 1:  # CMP
        _subtract(chip, _get(chip, target), constant)
    elif kind == 2:
        chip.registers[target] = _add(chip, _get(chip, target), constant, 0)
    else:
        chip.registers[target] = _subtract(chip, _get(chip, target), constant)
    return 1


@_compiled
def _with_register(chip: _Chip, op: int) -> int:
    kind, a, b = op >> 6 & 15, _get(chip, op & 7), _get(chip, op >> 3 & 7)
    if kind == 0 or kind == 8:  # ANDS, TST
        result = _test(chip, a & b)
    elif kind == 1:
        result = _test(chip, a ^ b)
    elif kind <= 4:
        result = _shift(chip, kind - 2, a, b & 0xFF)
    elif kind <= 6:  # ADCS, SBCS
        result = _add(chip, a, b if kind == 5 else b ^ _WORD, 1 if chip.status[_C] else 0)
    elif kind == 7:  # RORS
        return _NOT_OURS
    elif kind <= 10:  # RSBS, CMP
        result = _subtract(chip, 0 if kind == 9 else a, b)
    elif kind == 11:  # CMN
        result = _add(chip, a, b, 0)
    elif kind == 12:
        result = _test(chip, a | b)
    elif kind == 13:
        result = _test(chip, a * b)
    else:  # BICS, MVNS
        result = _test(chip, a & ~b if kind == 14 else ~b)
    if kind not in (8, 10, 11):
        chip.registers[op & 7] = result
    return 1


@_compiled
def _with_high_register(chip: _Chip, op: int) -> int:
    kind, target, source = op >> 8 & 3, op & 7 | op >> 4 & 8, op >> 3 & 15
    value = _get(chip, source)
    if source == _PC or (target == _PC and kind < 2):
        return _NOT_OURS
    if kind == 1:  # CMP
        _subtract(chip, _get(chip, target), value)
        return 1
    if kind == 3:  # BX, BLX
        if op & 7 or value >= _EXCEPTION_RETURN:
            return _NOT_OURS
        if op & 0x80:
            chip.registers[_LR] = _get(chip, _PC) | 1
        target = _PC
    elif kind == 0:  # ADD, where the rest are MOV
        value += _get(chip, target)
    chip.registers[target] = value & (~1 if target == _PC else ~3 if target == _SP else ~0)
    return 2 if target == _PC else 1


@_compiled
def _read_peripheral(chip: _Chip, address: int, register: int) -> int:
    index = address - _DIVIDER >> 2
    if address in (_TIMER_HIGH, _TIMER_LOW):
        now_us = int(chip.started_us + chip.status[_CYCLES] / chip.clock_mhz)
        chip.registers[register] = now_us >> 32 if address == _TIMER_HIGH else now_us
        return 4
    if address == _CPUID:
        chip.registers[register] = 0
    elif 0 <= index < 6:
        slot = _DIVIDEND + (index & 1 if index < 4 else index - 2)
        chip.registers[register] = chip.status[slot]
        chip.status[_DIRTY] &= slot != _QUOTIENT
    elif index == 6:
        chip.registers[register] = 1 + 2 * chip.status[_DIRTY]  # callers wait the 8 cycles
    else:
        return _NOT_OURS
    return 1


@_compiled
def _write_divider(chip: _Chip, address: int, value: int) -> int:
    """Its registers are the unsigned operands, the signed ones, and the results (2.3.1.5)."""
    index, status = address - _DIVIDER >> 2, chip.status
    if not 0 <= index < 6:
        return _NOT_OURS
    status[_DIVIDEND + (index & 1 if index < 4 else index - 2)], status[_DIRTY] = value, 1
    if index < 4:
        bits = 32 if index >= 2 else 33
        a, b = _signed(_wide(status[_DIVIDEND]), bits), _signed(_wide(status[_DIVISOR]), bits)
        quotient = (abs(a) // abs(b) if b else -1) * (-1 if (a < 0) != (b < 0) else 1)
        status[_QUOTIENT], status[_REMAINDER] = quotient, a - quotient * b
    return 1


@_compiled
def _load_or_store(chip: _Chip, op: int) -> int:
    group, register, base = op >> 12, op & 7, _get(chip, op >> 3 & 7)
    size, is_load, is_signed = 4, op & 0x800 != 0, False
    if group == 4:  # a literal
        register, address = op >> 8 & 7, (_get(chip, _PC) + 2 & ~3) + 4 * (op & 0xFF)
    elif group == 5:  # STR, STRH, STRB, LDRSB, LDR, LDRH, LDRB or LDRSH, with two registers
        kind, address = op >> 9 & 7, base + _get(chip, op >> 6 & 7)
        size, is_load, is_signed = (4, 2, 1, 1, 4, 2, 1, 2)[kind], kind >= 3, kind & 3 == 3
    elif group == 9:
        register, address = op >> 8 & 7, _get(chip, _SP) + 4 * (op & 0xFF)
    else:
        size = 4 if group == 6 else group - 6
        address = base + size * (op >> 6 & 31)
    address &= _WORD
    if not is_load:
        if not _in_ram(chip, address, size):
            return _write_divider(chip, address, _get(chip, register))
        _store(chip, address, size, _get(chip, register))
        return 2
    value = _load(chip, address, size)
    if value < 0:
        return _read_peripheral(chip, address, register)
    chip.registers[register] = _signed(value, 8 * size) if is_signed else value
    return 2


@_compiled
def _load_or_store_several(chip: _Chip, op: int) -> int:
    """PUSH, POP, STM or LDM."""
    is_stack, is_load, chosen = op >> 12 == 11, op & 0x800 != 0, op & 0xFF
    pointer = _SP if is_stack else op >> 8 & 7
    if is_stack and op & 0x100:
        chosen |= 1 << (_PC if is_load else _LR)
    size = 0
    for register in range(16):
        size += 4 * (chosen >> register & 1)
    is_push = is_stack and not is_load
    address = _get(chip, pointer) - (size if is_push else 0)
    if not (_in_ram(chip, address, size) or (is_load and _load(chip, address, 4) >= 0)):
        return _NOT_OURS
    is_return = chosen >> _PC
    if is_return and _load(chip, address + size - 4, 4) >= _EXCEPTION_RETURN:
        return _NOT_OURS
    end = address if is_push else address + size
    for register in range(16):
        if chosen >> register & 1:
            if is_load:
                chip.registers[register] = _load(chip, address, 4) & (~1 if register == _PC else ~0)
            else:
                _store(chip, address, 4, _get(chip, register))
            address += 4
    if not chosen >> pointer & 1:
        chip.registers[pointer] = end
    return 1 + size // 4 + is_return


@_compiled
def _miscellaneous(chip: _Chip, op: int) -> int:
    kind, stack = op >> 8, _get(chip, _SP)
    if kind < 0xB0:  # ADR, or an address on the stack
        base = stack if op & 0x800 else _get(chip, _PC) + 2 & ~3
        chip.registers[kind & 7] = base + 4 * (op & 0xFF)
    elif kind == 0xB0:
        chip.registers[_SP] = stack + (-4 if op & 0x80 else 4) * (op & 0x7F)
    elif kind == 0xB2:  # SXTH, SXTB, UXTH, UXTB
        value, bits = _get(chip, op >> 3 & 7), 8 if op & 0x40 else 16
        chip.registers[op & 7] = value & (1 << bits) - 1 if op & 0x80 else _signed(value, bits)
    elif op & 0x600 == 0x400:
        return _load_or_store_several(chip, op)
    elif op >> 6 == 0xBA00 >> 6:  # REV
        value = _get(chip, op >> 3 & 7)
        chip.registers[op & 7] = (
            value << 24 | value << 8 & 0xFF_0000 | value >> 8 & 0xFF00 | value >> 24
        )
    elif op == 0xB672:  # CPSID. CPSIE may let an interrupt in, so rp2040py runs that.
        chip.status[_PRIMASK] = 1
    elif op == 0xBF40:  # SEV, which rp2040py ignores
        chip.status[_EVENT] = 1
    elif op != 0xBF00:  # NOP
        return _NOT_OURS
    return 1


@_compiled
def _holds(chip: _Chip, condition: int) -> bool:
    n, z, c, v = chip.status[_N], chip.status[_Z], chip.status[_C], chip.status[_V]
    tests = (z != 0, c != 0, n != 0, v != 0, c != 0 and z == 0, n == v, n == v and z == 0)
    return bool(tests[condition >> 1] != condition & 1)


@_compiled
def _branch_or_wide(chip: _Chip, op: int) -> int:
    following = _get(chip, _PC) + 2
    if op < 0xDE00:
        if not _holds(chip, op >> 8 & 15):
            return 1
        chip.registers[_PC] = following + 2 * _signed(op, 8)
        return 2
    if op >> 11 == 0x1C:
        chip.registers[_PC] = following + 2 * _signed(op, 11)
        return 2
    second = _load(chip, following - 2, 2) if op >> 11 == 0x1E else 0
    is_primask_read = op == 0xF3EF and second & 0xF0FF == 0x8010
    if is_primask_read:
        chip.registers[second >> 8 & 15] = chip.status[_PRIMASK]
    if is_primask_read or (op == 0xF3BF and second >> 8 == 0x8F):  # or a barrier
        chip.registers[_PC] = following
        return 3
    if second & 0xD000 != 0xD000:  # not BL
        return _NOT_OURS
    sign = op >> 10 & 1
    high = sign << 2 | (~(second >> 13 ^ sign) & 1) << 1 | ~(second >> 11 ^ sign) & 1
    chip.registers[_LR] = following | 1
    offset = _signed(high << 21 | (op & 0x3FF) << 11 | second & 0x7FF, 24)
    chip.registers[_PC] = following + 2 * offset
    return 3


@_compiled
def _execute(chip: _Chip, op: int) -> int:
    if op < 0:
        return _NOT_OURS
    if op < 0x2000:
        return _shift_add_or_subtract(chip, op)
    if op < 0x4000:
        return _with_constant(chip, op)
    if op < 0x4400:
        return _with_register(chip, op)
    if op < 0x4800:
        return _with_high_register(chip, op)
    if op < 0xA000:
        return _load_or_store(chip, op)
    if op < 0xC000:
        return _miscellaneous(chip, op)
    return _load_or_store_several(chip, op) if op < 0xD000 else _branch_or_wide(chip, op)


@_compiled
def run(
    registers: Words,
    status: Words,
    rom: Bytes,
    flash: Bytes,
    ram: Bytes,
    lines: Words,
    miss_cycles: int,
    started_us: float,
    clock_mhz: float,
    flags: Flags,
    most_cycles: int,
) -> tuple[int, Flags]:
    """Returns the cycles taken, which are under `most_cycles` if rp2040py must run the next."""
    chip = _Chip(registers, status, rom, flash, ram, lines, miss_cycles, started_us, clock_mhz)
    status[_N], status[_Z], status[_C], status[_V], status[_PRIMASK], status[_EVENT] = flags
    status[_CYCLES] = 0
    while status[_CYCLES] < most_cycles:
        address = _get(chip, _PC) & ~1
        registers[_PC] = address + 2
        taken = _execute(chip, _load(chip, address, 2))
        if taken == _NOT_OURS:
            registers[_PC] = address
            break
        status[_CYCLES] += taken
    n, z, c, v, primask, event = status[:_CYCLES]
    return int(status[_CYCLES]), (n > 0, z > 0, c > 0, v > 0, primask > 0, event > 0)
