"""Samples and commands on their way from the main program to the tick.

The tick can interrupt the main program but never the reverse, and a viper function runs
uninterrupted, so no lock is needed.
"""

import micropython
from micropython import const

from seatloop_fw.fixed import words

_WRITTEN = const(0)
_READ = const(1)
_LAST_SEQUENCE = const(2)  # -1 before the first sample
_COMMAND_CODE = const(3)
_COMMAND_DUE = const(4)
SILENT_TICKS = const(5)  # since any good frame
DROPPED = const(6)
ARRIVAL_US = const(7)  # of the sample just taken; -1 if it was scheduled
_LINK_TIMEOUT_TICKS = const(8)
_FIRST_SLOT = const(9)
_SLOTS = const(64)
SAMPLE_WORDS = const(19)
_SLOT_WORDS = const(20)  # the sample, then when it arrived
# A decoded frame
_FRAME_SEQUENCE = const(0)
_FRAME_DUE = const(1)
# Signals
_COMMAND = const(1)
_SEQUENCE = const(2)
_TICK = const(30)
# Flags
_SAMPLE_TAKEN = const(1)
_LINK_SILENT = const(8)
_SEQUENCE_MASK = const(0x3FF)
_DUE_MASK = const(0x3FFF)
_DUE_NOW = const(0x4000)

_REPEAT_WINDOW = const(32)  # a sample this far behind the newest is an echo of an old one


def new_inbox() -> ptr32:
    return words(_FIRST_SLOT + _SLOTS * _SLOT_WORDS)


def empty(inbox: ptr32, link_timeout_ticks: int) -> None:
    for slot in range(_FIRST_SLOT):
        inbox[slot] = 0
    inbox[_LAST_SEQUENCE] = -1
    inbox[_LINK_TIMEOUT_TICKS] = link_timeout_ticks


def cancel_command(inbox: ptr32) -> None:
    inbox[_COMMAND_CODE] = 0


def post_command(inbox: ptr32, code: int, due: int, urgent: bool) -> bool:
    """False if another is still waiting. An urgent one replaces one that is for a later tick."""
    if inbox[_COMMAND_CODE] and (inbox[_COMMAND_DUE] == _DUE_NOW or not urgent):
        return False
    cancel_command(inbox)
    inbox[_COMMAND_DUE] = due
    inbox[_COMMAND_CODE] = code
    return True


@micropython.viper
def post_sample(inbox: ptr32, fields: ptr32, arrival_us: int) -> object:
    written = inbox[_WRITTEN]
    behind = (inbox[_LAST_SEQUENCE] - fields[_FRAME_SEQUENCE]) & _SEQUENCE_MASK
    repeated = 1 if inbox[_LAST_SEQUENCE] >= 0 and behind < _REPEAT_WINDOW else 0
    if repeated or (written - inbox[_READ]) & 0xFFFF == _SLOTS:
        inbox[DROPPED] = (inbox[DROPPED] + 1) & 0x7FFFFF
        return None
    inbox[_LAST_SEQUENCE] = fields[_FRAME_SEQUENCE]
    slot = _FIRST_SLOT + (written & (_SLOTS - 1)) * _SLOT_WORDS
    for index in range(SAMPLE_WORDS):
        inbox[slot + index] = fields[index]
    inbox[slot + SAMPLE_WORDS] = arrival_us if fields[_FRAME_DUE] == _DUE_NOW else -1
    inbox[_WRITTEN] = (written + 1) & 0xFFFF


@micropython.viper
def take(inbox: ptr32, signals: ptr32, sample: ptr32) -> int:
    """Hand this tick the command and the one sample that are due. Returns its input flags."""
    tick = signals[_TICK]
    inputs = 0
    if inbox[SILENT_TICKS] < inbox[_LINK_TIMEOUT_TICKS]:
        inbox[SILENT_TICKS] += 1
    else:
        inputs = _LINK_SILENT

    signals[_COMMAND] = 0
    due = inbox[_COMMAND_DUE]
    if inbox[_COMMAND_CODE] and (due == _DUE_NOW or (tick - due) & _DUE_MASK <= _DUE_MASK >> 1):
        signals[_COMMAND] = inbox[_COMMAND_CODE]
        inbox[_COMMAND_CODE] = 0

    read = inbox[_READ]
    inbox[ARRIVAL_US] = -1
    if read == inbox[_WRITTEN]:
        return inputs
    slot = _FIRST_SLOT + (read & (_SLOTS - 1)) * _SLOT_WORDS
    due = inbox[slot + _FRAME_DUE]
    if due != _DUE_NOW and (tick - due) & _DUE_MASK > _DUE_MASK >> 1:
        return inputs
    for index in range(SAMPLE_WORDS):
        sample[index] = inbox[slot + index]
    inbox[ARRIVAL_US] = inbox[slot + SAMPLE_WORDS]
    inbox[_READ] = (read + 1) & 0xFFFF
    signals[_SEQUENCE] = sample[_FRAME_SEQUENCE]
    return inputs | _SAMPLE_TAKEN
