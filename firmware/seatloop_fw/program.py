"""The main program: it moves frames between the link and the tick, and does no arithmetic.

Ticks interrupt it only at its bytecode's jumps, so each call that it makes must be short.
"""

import sys
from time import sleep_us, ticks_diff, ticks_ms

import micropython
from machine import idle
from micropython import const

from seatloop_fw import wire
from seatloop_fw.commands import Commands
from seatloop_fw.hal.chip import IS_RP2, IS_RP2040
from seatloop_fw.hal.clock import CLOCK_MASK, ticks_us
from seatloop_fw.hal.console import has_input
from seatloop_fw.hal.speed import clock_now_mhz
from seatloop_fw.inbox import Inbox, post_sample
from seatloop_fw.link import Link
from seatloop_fw.outbox import MORE_WAITING
from seatloop_fw.tick import Tick, Timing, has_time_for

if IS_RP2:
    from seatloop_fw.hal.rp2_sleep import forget_interrupts, sleep
else:
    forget_interrupts, sleep = tuple, idle

_HOST_GONE_MS = const(1500)
# Timings on an RP2040
_WAKING_US = const(60)  # a generous bound on the interrupts that end a sleep
_RECEIVE_CYCLES = const(45_000)  # to read and decode the longest sample
_REPORT_CYCLES = const(56_000)  # to pack a report's last record, and write it


def run() -> None:
    """Serve until Ctrl-C or an error. Either way, the outputs are left off."""
    link = Link()
    commands = Commands(link)
    try:
        commands.boot()
        while True:
            kind = (
                _stream(link, commands, commands.tick) if commands.tick else _wait(link, commands)
            )
            if kind == wire.COMMAND_FRAME:
                commands.obey()
            elif kind == wire.SETTINGS_FRAME:
                commands.store_chunk()
    except Exception as error:
        commands.close_hardware()
        sys.print_exception(error)
        link.tell({"reason": wire.TICK_ERROR, "error": repr(error)})
        raise
    finally:
        commands.close_hardware()
        commands.restore_baud()


def _wait(link: Link, commands: Commands) -> int:
    """Wait for the next good frame on a board with no settings, and return its kind."""
    since_ms = ticks_ms()
    while True:
        if not has_input():
            idle()
        elif kind := link.receive():
            return kind
        if ticks_diff(ticks_ms(), since_ms) > _HOST_GONE_MS:
            commands.restore_baud()  # or the next host could not connect


def _stream(link: Link, commands: Commands, tick: Tick) -> int:
    """Receive samples and send reports until a frame arrives for `commands`. Returns its kind."""
    outbox, inbox, timing = tick.outbox, tick.inbox, tick.timing
    sample_kind = commands.sample_kind
    pack = outbox.pack
    receive_us, report_us = _RECEIVE_CYCLES // clock_now_mhz(), _REPORT_CYCLES // clock_now_mhz()
    heard_ms = ticks_ms()
    quiet_us = ticks_us()  # a byte that is waiting came no earlier than this
    while not tick.error:
        forget_interrupts()
        started_us = timing[Timing.STARTED_US]
        polled_us = ticks_us()
        if has_input():
            _wait_for_time(timing, receive_us, started_us)
            started_us = timing[Timing.STARTED_US]
            kind = _receive(link, inbox, sample_kind, quiet_us)
            if not kind:
                continue
            if kind == sample_kind:
                _wait_for_time(timing, report_us, started_us)  # the next tick is a long one
            elif kind != wire.HEARTBEAT_FRAME:
                return kind
            link.credit_bytes = commands.credit_bytes
            heard_ms = ticks_ms()
            continue

        quiet_us = polled_us
        if started_us != timing[Timing.STARTED_US]:
            continue  # input goes first, and some may have come during that tick
        packed = pack()
        if packed == MORE_WAITING or (packed and outbox.send(link)):
            continue
        if commands.is_fast and ticks_diff(ticks_ms(), heard_ms) > _HOST_GONE_MS:
            commands.restore_baud()
        quiet_us = _rest(timing, started_us, polled_us)
    raise tick.error


@micropython.viper
def _rest(timing: ptr32, started_us: int, polled_us: int) -> int:
    """Sleep until an interrupt, unless a tick has just run. Returns when the link was last idle."""
    if timing[Timing.STARTED_US] != started_us:
        return polled_us
    # The others only poll. On an RP2350, the spin lock in `has_input` ends the sleep that follows
    # (pico-sdk issue 1812).
    since_us = int(ticks_us()) if IS_RP2040 else polled_us
    sleep()
    slept_us = (int(ticks_us()) - since_us) & CLOCK_MASK
    spare_us = timing[Timing.SPARE_US] + slept_us
    timing[Timing.SPARE_US] = spare_us & 1023
    timing[Timing.SPARE_1024_US] = (timing[Timing.SPARE_1024_US] + (spare_us >> 10)) & 0x7FFFFF
    if slept_us > _WAKING_US and IS_RP2040:  # a received byte would have ended the sleep
        return (since_us + slept_us - _WAKING_US) & CLOCK_MASK
    return polled_us


def _wait_for_time(timing: ptr32, work_us: int, started_us: int) -> None:
    while not has_time_for(timing, work_us, started_us):
        sleep_us(10)  # idle() could start just after the tick, and sleep until the next one


@micropython.viper
def _receive(link, inbox: ptr32, sample_kind: int, arrival_us: int) -> int:  # type: ignore[no-untyped-def]
    """Read a frame and queue its sample, with no tick between. Returns its kind; 0 if corrupt."""
    kind = int(link.receive())
    if kind:
        inbox[Inbox.SILENT_TICKS] = 0
        if kind == sample_kind:
            post_sample(inbox, link.fields, arrival_us)
    return kind
