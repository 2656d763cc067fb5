"""The virtual board's PIO, from section 3.4 of the RP2040's datasheet.

It runs JMP, OUT, PULL and MOV, with delays and one bit of side-set, and times each edge.
"""

from collections import deque

from seatloop.errors import BoardError
from seatloop_sim.plant.pins import STEP_S, Pins

_MASK = 0xFFFF_FFFF
_JMP, _OUT, _PULL, _MOV = 0, 3, 4, 5
_PINS, _X, _Y, _OSR = 0, 1, 2, 7
_COUNTED_DOWN = {2: _X, 4: _Y}  # by a jump's condition


class StateMachine:
    def __init__(self, set_up: list[int], pins: Pins) -> None:
        """`set_up` has its clock, side-set pin, out pin and shift direction, then its program."""
        clock_hz, self._side_pin, self._out_pin, self._shifts_right, *codes = set_up
        self.fifo: deque[int] = deque()
        self._pins = pins
        self._program = [
            (code >> 13, code >> 12 & 1, code >> 8 & 15, code >> 5 & 7, code & 31) for code in codes
        ]
        self._cycle_us, self._step_cycles = 1e6 / clock_hz, round(clock_hz * STEP_S)
        self._registers = {_X: 0, _Y: 0, _OSR: 0}
        self._counter = self._cycle = self._side = 0
        pins.set(self._side_pin, 0)
        pins.set(self._out_pin, 0)

    def run_step(self, start_us: float) -> None:
        program, registers, end = self._program, self._registers, self._step_cycles
        counter, cycle = self._counter, self._cycle
        while cycle < end:
            operation, side, delay, target, operand = program[counter]
            if side != self._side:
                self._side = side
                self._pins.edge(self._side_pin, start_us + cycle * self._cycle_us, side)
            following = (counter + 1) % len(program)
            if operation == _JMP and not target:
                following = operand
            elif operation == _JMP:
                register = _COUNTED_DOWN[target]
                if operand == counter and not delay:  # a delay loop, so skip its passes
                    turns = min(registers[register], end - cycle - 1)
                    registers[register] -= turns
                    cycle += turns
                if registers[register]:
                    following = operand
                registers[register] = (registers[register] - 1) & _MASK
            elif operation == _MOV:
                registers[target] = registers[operand]
            elif operation == _PULL and (self.fifo or not target & 1):
                registers[_OSR] = self.fifo.popleft() if self.fifo else registers[_X]
            elif operation == _PULL:
                cycle = end  # it stalls
                break
            elif operation == _OUT:
                self._shift_out(target, operand or 32, start_us + cycle * self._cycle_us)
            else:
                raise BoardError("The virtual board has no such PIO instruction. Use emu://.")
            counter, cycle = following, cycle + 1 + delay
        self._counter, self._cycle = counter, cycle - end

    def _shift_out(self, target: int, bits: int, time_us: float) -> None:
        word = self._registers[_OSR]
        if self._shifts_right:
            value, self._registers[_OSR] = word & (1 << bits) - 1, word >> bits
        else:
            value, self._registers[_OSR] = word >> 32 - bits, word << bits & _MASK
        if target == _PINS:
            self._pins.edge(self._out_pin, time_us, value & 1)
        else:
            self._registers[target] = value


class Pio:
    """The PIO block, which keeps running whatever the CPU does."""

    def __init__(self, pins: Pins) -> None:
        self.running: dict[int, StateMachine] = {}
        self._pins = pins
        self._set_ups: dict[int, list[int]] = {}

    def set_up(self, number: int, word: int) -> None:
        self._set_ups.setdefault(number, []).append(word)

    def activate(self, number: int, is_on: int) -> None:
        if is_on:
            self.running[number] = StateMachine(self._set_ups.pop(number), self._pins)
        else:
            self.running.pop(number, None)

    def put(self, number: int, word: int) -> None:
        self.running[number].fifo.append(word & _MASK)
