"""The board's half of `seatloop selftest`. No other run imports it.

It has no machine code, and never enables the outputs. The only pin that it raises is a jumper's.
"""

import gc
from time import sleep_ms, sleep_us

import machine
from machine import Pin

from seatloop_fw import store, wire
from seatloop_fw.fixed import words
from seatloop_fw.hal.clock import CLOCK_MASK, ticks_us
from seatloop_fw.hal.imu import Burst, Imu
from seatloop_fw.settings import BoardSettings, KindSettings, Settings
from seatloop_fw.tick import Tick, Timing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from seatloop_fw.commands import Commands

_BINS_A_PERIOD = 32
_BINS = 3 * _BINS_A_PERIOD
_IMU_INTERVALS = 120
_MOST_IMU_READS = 1500
_SETTLE_MS = 3
_LONGEST_DEAD_MAN_US = 100_000

_jitter = words(_BINS)
_hangs_ms: "list[int]" = []
_jumper: "list[int]" = []  # its output and its input, once it has been found


def carry_out(
    commands: "Commands", settings: ptr32, code: int, argument: int
) -> "dict[str, object]":
    tick = commands.tick
    if code == wire.RESET:
        machine.reset()
    if code == wire.TELL_JITTER:
        return {"bins_a_period": _BINS_A_PERIOD, "ticks": [_jitter[n] for n in range(_BINS)]}
    if code == wire.TELL_FLASHED_PINS:
        _jumper.clear()  # every test begins here, and an earlier one's jumper may be long gone
        first = Settings.KIND + KindSettings.OUTPUT_PINS
        return {"pins": (store.load_settings() or [])[first : Settings.KIND + KindSettings.WORDS]}
    if code == wire.TRY_JUMPER:
        return {"jumper": _try_jumper(argument >> 8, argument & 0xFF)}
    if code == wire.READ_PIN:
        return {"is_high": _level(Pin(argument, Pin.IN, Pin.PULL_DOWN))}
    if code == wire.TIME_DEAD_MAN:
        commands.close_hardware()  # its driver may have the same state machine
        return {"fell_us": _time_dead_man(settings[BoardSettings.RATE_HZ])}
    if code == wire.RUN_SCENARIO:
        from seatloop_fw.scenario import digests

        if tick:
            tick.paused = True
        gc.collect()
        return digests(settings, argument >> 1, bool(argument & 1))
    assert tick, "configure first"
    if code == wire.TIME_IMU:
        tick.paused = True
        return _time_imu(tick.imu)
    if code == wire.HANG:
        _hangs_ms.append(argument)
        _hang(tick, 1000 * argument)
        return {"hangs_since_reset": len(_hangs_ms)}
    _watch_ticks(tick)
    return {"done": True}


def _since_us(then_us: int) -> int:
    return (ticks_us() - then_us) & CLOCK_MASK


def _watch_ticks(tick: Tick) -> None:
    """Until the run ends, keep the watchdog on, and count how far each tick is from its period."""
    for index in range(_BINS):
        _jitter[index] = 0
    tick.watchdog.start()
    feed, timing, last_us = tick.watchdog.feed, tick.timing, [-1]

    def feed_and_count() -> None:
        feed()
        started_us, period_us = timing[Timing.STARTED_US], timing[Timing.PERIOD_US]
        if last_us[0] >= 0:
            error_us = abs(((started_us - last_us[0]) & CLOCK_MASK) - period_us)
            _jitter[min(error_us * _BINS_A_PERIOD // period_us, _BINS - 1)] += 1
        last_us[0] = started_us

    tick.watchdog.feed = feed_and_count


def _hang(tick: Tick, duration_us: int) -> None:
    """Hang one tick, with the watchdog on and any jumper high. Returns unless that resets."""
    tick.restart(wire.FROM_TELEMETRY)
    tick.watchdog.start()
    feed, hung = tick.watchdog.feed, [False]

    def feed_and_hang() -> None:
        feed()
        began_us = ticks_us()
        while not hung[0] and _since_us(began_us) < duration_us:
            sleep_us(50)
        feed()
        hung[0] = True

    tick.watchdog.feed = feed_and_hang
    try:
        if _jumper:
            Pin(_jumper[0], Pin.OUT, value=1)
        tick.resume()
        while not hung[0] and not tick.error:
            machine.idle()
    finally:
        tick.watchdog.release()
        if _jumper:
            _let_go(_jumper[0])


def _level(pin: Pin) -> bool:
    sleep_ms(_SETTLE_MS)
    return bool(pin())


def _let_go(pin: int) -> None:
    Pin(pin, Pin.OUT, value=0)
    Pin(pin, Pin.IN, Pin.PULL_DOWN)


def _try_jumper(output: int, sense: int) -> str:
    """Weak pulls come first. A pin that resists them has a load on it, and is never driven."""
    _jumper.clear()
    Pin(sense, Pin.IN, None)  # type: ignore[arg-type]
    is_free = _level(Pin(output, Pin.IN, Pin.PULL_UP))
    Pin(output, Pin.IN, Pin.PULL_DOWN)
    if not is_free:
        return "loaded"
    level = Pin(sense, Pin.IN, Pin.PULL_DOWN)
    Pin(output, Pin.OUT, value=1)
    rose = _level(level)
    Pin(output, Pin.OUT, value=0)
    fell = not _level(level)
    _let_go(output)
    if not (rose and fell):
        return "missing"
    _jumper.extend((output, sense))
    return "found"


def _time_dead_man(rate_hz: int) -> "int | None":
    """From its last feed until the jumper falls. None if it never rose."""
    from seatloop_fw.kinds.motor.rp2_dead_man import Countdown

    output, sense = _jumper
    level = Pin(sense, Pin.IN, Pin.PULL_DOWN)
    dead_man = Countdown(output, rate_hz)
    try:
        for _ in range(4):
            dead_man.feed()
            sleep_ms(1)
        rose = level()
        dead_man.feed()
        fed_us = ticks_us()
        while level() and _since_us(fed_us) < _LONGEST_DEAD_MAN_US:
            sleep_us(20)
        return _since_us(fed_us) if rose else None
    finally:
        dead_man.close()
        _let_go(output)


def _time_imu(imu: Imu) -> "dict[str, object]":
    """Read the accelerometer as fast as the bus allows, and time the changes that noise makes."""
    sleep_ms(_SETTLE_MS)  # for a background read to end
    read, address = imu._bus.readfrom_mem_into, imu._address
    register = imu._register + imu._layout[Burst.ACCELEROMETER_AT]
    new, old = bytearray(6), bytearray(6)
    changes_us, count, reads = words(_IMU_INTERVALS + 2), 0, 0
    gc.collect()
    began_us = ticks_us()
    while count < _IMU_INTERVALS + 2 and reads < _MOST_IMU_READS:
        read(address, register, new)
        reads += 1
        if new != old:
            changes_us[count] = ticks_us()
            count += 1
            new, old = old, new
    read_us = _since_us(began_us) / reads
    # The first reading is no change.
    intervals = [(changes_us[n] - changes_us[n - 1]) & CLOCK_MASK for n in range(2, count)]
    return {"read_us": read_us, "intervals_us": intervals}
