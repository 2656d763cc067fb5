"""`rp2`: assembles PIO programs as the datasheet encodes them, for the plant's side to run.

It knows only what the firmware uses, with one bit of side-set on every instruction.
"""

import messages
import port

_FIFO_WORDS = 4
_WORDS = {"block": 1, "noblock": 0, "pins": 0, "x": 1, "y": 2, "osr": 7, "x_dec": 2, "y_dec": 4}
_JMP, _OUT, _PULL, _MOV = 0x0000, 0x6000, 0x8080, 0xA000


class PIO:
    OUT_LOW = 2
    SHIFT_LEFT = 0
    SHIFT_RIGHT = 1


class _Instruction:
    def __init__(self, program: list, code: int, label: "str | None" = None) -> None:
        self.code, self.label = code, label
        program.append(self)

    def side(self, level: int) -> "_Instruction":
        self.code |= level << 12
        return self

    def __getitem__(self, delay: int) -> "_Instruction":
        if delay > 15:
            raise ValueError("delay too large")
        self.code |= delay << 8
        return self


def asm_pio(sideset_init: int, out_init: "int | None" = None, out_shiftdir: int = 0) -> object:
    """As the real one does, it runs the function with the assembler's words as its globals."""

    def assemble(source: object) -> tuple:
        program, labels = [], {}

        def jmp(*arguments: object) -> _Instruction:
            condition = arguments[0] if len(arguments) > 1 else 0
            return _Instruction(program, _JMP | condition << 5, arguments[-1])

        words = dict(_WORDS, jmp=jmp)
        words["label"] = lambda name: labels.update({name: len(program)})
        words["pull"] = lambda waits: _Instruction(program, _PULL | waits << 5)
        words["out"] = lambda target, bits: _Instruction(program, _OUT | target << 5 | bits & 31)
        words["mov"] = lambda target, origin: _Instruction(program, _MOV | target << 5 | origin)
        source.__globals__.update(words)
        source()
        return out_shiftdir, [each.code | labels.get(each.label, 0) for each in program]

    return assemble


class StateMachine:
    def __init__(
        self, number: int, program: tuple, freq: int, sideset_base: object, out_base: object = None
    ) -> None:
        if not 0 <= number < (8 if port.options["chip"] == "rp2040" else 12):
            raise ValueError("invalid StateMachine")
        self._number = number
        self._waiting, self._counted_ms = 0, -1
        shifts_right, codes = program
        out_pin = out_base.number if out_base else -1
        for word in [freq, sideset_base.number, out_pin, shifts_right] + codes:
            port.world.set_pin(number, word, messages.PIO_SET_UP)

    def active(self, is_on: int) -> None:
        port.world.set_pin(self._number, is_on, messages.PIO_ACTIVE)

    def tx_fifo(self) -> int:
        if self._counted_ms != port.world.now_ms:
            self._counted_ms = port.world.now_ms
            self._waiting = port.world.down[messages.FIRST_FIFO_LEVEL + self._number]
        return self._waiting

    def put(self, word: int) -> None:
        while self.tx_fifo() == _FIFO_WORDS:
            port.world.step()
        self._waiting += 1
        port.world.set_pin(self._number, word, messages.PIO_WORD)
