"""The main program: it moves frames between the link and the tick, and does no arithmetic."""

from time import ticks_diff, ticks_ms, ticks_us

from machine import idle
from micropython import const

from seatloop_fw import wire
from seatloop_fw.commands import Commands
from seatloop_fw.hal.console import has_input
from seatloop_fw.inbox import post_sample
from seatloop_fw.link import Link
from seatloop_fw.tick import Tick

_HEARTBEAT_FRAME = const(72)
_COMMAND_FRAME = const(67)
_SETTINGS_FRAME = const(83)
_INBOX_SILENT_TICKS = const(5)
_TICK_STARTED_US = const(3)

_HOST_GONE_MS = const(1500)


def run() -> None:
    """Serve until Ctrl-C or an error. Either way, the outputs are left off."""
    link = Link()
    commands = Commands(link)
    try:
        commands.boot()
        _serve(link, commands)
    except Exception as error:
        commands.close_bench()
        link.tell({"reason": wire.TICK_ERROR, "error": repr(error)})
        raise
    finally:
        commands.close_bench()
        commands.restore_baud()


def _serve(link: Link, commands: Commands) -> None:
    heard_ms = ticks_ms()
    quiet_us = ticks_us()  # the latest moment at which no byte was waiting
    while True:
        tick = commands.tick
        if tick and tick.error:
            raise tick.error
        polled_us = ticks_us()
        if has_input():
            if _dispatch(link.receive(), link, commands, quiet_us):
                heard_ms = ticks_ms()
            continue
        quiet_us = polled_us
        if tick and tick.outbox.send_one(link):
            continue
        if commands.is_fast and ticks_diff(ticks_ms(), heard_ms) > _HOST_GONE_MS:
            commands.restore_baud()  # or no one else could connect
        if tick and not has_input():
            quiet_us = _sleep(tick)
        elif not tick:
            idle()


def _sleep(tick: Tick) -> int:
    """Wait for an interrupt. Returns when it came: a byte that is waiting now came no earlier."""
    before_us = tick.timing[_TICK_STARTED_US]
    idle()
    woke_us = ticks_us()
    started_us = tick.timing[_TICK_STARTED_US]
    return woke_us if started_us == before_us else started_us


def _dispatch(kind: int, link: Link, commands: Commands, arrival_us: int) -> bool:
    if not kind:
        return False
    tick = commands.tick
    if tick:
        tick.inbox[_INBOX_SILENT_TICKS] = 0
    if tick and kind == commands.sample_kind:
        post_sample(tick.inbox, link.fields, arrival_us)
    elif kind == _HEARTBEAT_FRAME:
        link.credit_bytes = commands.credit_bytes
    elif kind == _COMMAND_FRAME:
        commands.obey()
    elif kind == _SETTINGS_FRAME:
        commands.store_chunk()
    return True
