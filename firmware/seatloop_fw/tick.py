"""The timer callback: read the inputs, run the pipeline, drive the outputs, keep the record."""

import micropython
from machine import Pin
from micropython import const

from seatloop_fw import wire
from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import clear, words
from seatloop_fw.hal.clock import CLOCK_MASK, ticks_us
from seatloop_fw.hal.imu import Imu
from seatloop_fw.hal.speed import clock_now_mhz
from seatloop_fw.hal.watchdog import Watchdog
from seatloop_fw.inbox import Inbox, empty, new_inbox, take
from seatloop_fw.layout import Layout, word
from seatloop_fw.outbox import Outbox, record
from seatloop_fw.pipeline import Pipeline, Scales
from seatloop_fw.settings import BoardSettings
from seatloop_fw.signals import Signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_HALF_CLOCK = const(0x20000000)
_USUAL_TICK_CYCLES = const(100_000)  # with a sample to work on, on an RP2040
_MAX_BACKLOG = const(50)  # missed deadlines, less those met since, that trip an overrun


class Timing(Layout):
    PERIOD_US = word()
    DUE_US = word()  # -1 before the first tick
    USUAL_TICK_US = word()
    BACKLOG = word()
    BUTTON = word()  # the next tick's input, read once this one's outputs are written
    STARTED_US = word()
    FIRST_US = word()
    MISSED_DEADLINES = word()
    TICK_US_MAX = word()
    LATENCY_US_MAX = word()
    SPARE_1024_US = word()  # the main program's idle time, in units of 1024 us
    SPARE_US = word()  # the remainder of the idle time


class Tick:
    def __init__(self, settings: ptr32, imu: Imu, actuators: Actuators) -> None:
        self.pipeline = Pipeline(settings)
        self.inbox = new_inbox()
        self.outbox = Outbox(settings, self.pipeline.events)
        self.timing = words(Timing.WORDS)
        self.watchdog = Watchdog(settings[BoardSettings.WATCHDOG_MS])
        self.imu = imu
        self.actuators = actuators
        self.paused = True
        self.reporting = False
        self.error: BaseException | None = None
        self._settings = settings
        # Both switches close to ground, so a cut stop wire reads as a stop.
        switches = (
            _switch(settings[BoardSettings.STOP_PIN]),
            _switch(settings[BoardSettings.BUTTON_PIN]),
        )
        # Unpacking a whole tuple in the tick is faster than looking up one method.
        sense = actuators.sense if actuators.senses else None
        self._hardware = switches + (imu.read, sense, actuators.drive, actuators.confirm)
        self._stages = (self.pipeline.steer, self.pipeline.observe)
        sample = words(wire.WithEffects.WORDS)
        self._arrays = (sample, self.inbox, self.timing, self.outbox.ring, self.outbox.sources)
        self._signals = self.pipeline.signals

    def restart(self, mode: int) -> None:
        """Begin a run at tick 0. It stays paused until `resume`."""
        self.paused = True
        source = mode & wire.SOURCE_MASK
        if source == wire.FROM_IMU and not self._settings[BoardSettings.IMU_OFF_RIG]:
            mode &= ~wire.OUTPUTS_ENABLED  # an IMU on the rig would feed back the rig's own motion
        self.pipeline.restart(
            mode, Scales() if source == wire.FROM_INJECTED_IMU else self.imu.scales
        )
        self.actuators.restart(self.pipeline.signals)
        self.imu.restart()
        empty(self.inbox, self._settings[BoardSettings.LINK_TIMEOUT_TICKS])
        self.outbox.empty()
        clear(self.timing, 0, Timing.WORDS)
        self.timing[Timing.PERIOD_US] = 1_000_000 // self._settings[BoardSettings.RATE_HZ]
        self.timing[Timing.DUE_US] = -1
        # Until it has been read, so that one which is held down from the start is never seen up
        self.timing[Timing.BUTTON] = wire.BUTTON_DOWN if self._hardware[1] else 0
        self.timing[Timing.USUAL_TICK_US] = _USUAL_TICK_CYCLES // clock_now_mhz()
        self.watchdog.release()

    def resume(self) -> None:
        if self.pipeline.signals[Signal.MODE] & wire.OUTPUTS_ENABLED:
            self.watchdog.start()
        self.paused = False

    def run(self, _timer: object) -> None:
        # Exceptions in a timer callback, including Ctrl-C, never reach the main program by
        # themselves.
        try:
            if not self.paused:
                self._run(self._signals)
            elif self.error:
                self.actuators.stop()  # repeated, as a classic ESP32 may drop the first write
        except BaseException as error:
            self.paused = True
            self.error = error
            self.actuators.stop()

    @micropython.viper
    def _run(self, signals: ptr32) -> object:
        started_us = ticks_us()
        stop_is_open, button_is_up, read_imu, sense, drive, confirm = self._hardware
        steer, observe = self._stages
        sample, waiting, times, ring, sources = self._arrays
        timing = ptr32(times)
        inbox = ptr32(waiting)
        source = signals[Signal.MODE] & wire.SOURCE_MASK

        inputs = int(take(inbox, signals, sample)) | timing[Timing.BUTTON]
        if timing[Timing.BACKLOG] == _MAX_BACKLOG:
            inputs |= wire.OVERLOADED
        if stop_is_open and stop_is_open():
            inputs |= wire.STOP_OPEN
        if source == wire.FROM_INJECTED_IMU and inputs & wire.SAMPLE_TAKEN:
            inputs |= wire.IMU_READ
            for axis in range(6):
                signals[Signal.COUNTS + axis] = ptr32(sample)[wire.Counts.COUNTS + axis]
        elif source == wire.FROM_IMU and read_imu(signals):
            inputs |= wire.IMU_READ
        signals[Signal.INPUTS] = inputs
        if sense:
            sense(signals)

        steer(signals, sample)
        drive(signals)
        if inbox[Inbox.ARRIVAL_US] >= 0:
            latency_us = (int(ticks_us()) - inbox[Inbox.ARRIVAL_US]) & CLOCK_MASK
            if latency_us > timing[Timing.LATENCY_US_MAX]:
                timing[Timing.LATENCY_US_MAX] = latency_us

        if source < wire.FROM_IMU and read_imu(signals):  # here the IMU only measures the rig
            signals[Signal.INPUTS] |= wire.IMU_READ
        observe(signals)
        if self.reporting:
            record(ring, signals, sources)
        signals[Signal.TICK] = (signals[Signal.TICK] + 1) & wire.TICK_MASK
        if button_is_up:
            timing[Timing.BUTTON] = 0 if button_is_up() else wire.BUTTON_DOWN
        if sense:
            confirm()
        self.watchdog.feed()
        _keep_time(timing, started_us, ticks_us())

    def at_rest(self) -> bool:
        state = self.pipeline.signals[Signal.STATE]
        return state == wire.DISARMED or state == wire.FAULT


def _switch(pin: int) -> "Callable[[], object] | None":
    return Pin(pin, Pin.IN, Pin.PULL_UP) if pin >= 0 else None


@micropython.viper
def _keep_time(timing: ptr32, started_us: int, ended_us: int) -> object:
    """A tick misses its deadline if it ends after the next is due."""
    timing[Timing.STARTED_US] = started_us
    took_us = (ended_us - started_us) & CLOCK_MASK
    if took_us > timing[Timing.TICK_US_MAX]:
        timing[Timing.TICK_US_MAX] = took_us
    if timing[Timing.DUE_US] < 0:
        timing[Timing.DUE_US] = started_us
        timing[Timing.FIRST_US] = started_us
    # No tick starts early, so the earliest start so far gives the timer's phase.
    late_us = ((started_us - timing[Timing.DUE_US] + _HALF_CLOCK) & CLOCK_MASK) - _HALF_CLOCK
    if late_us < 0:
        late_us = 0
    period_us = timing[Timing.PERIOD_US]
    if late_us + took_us > period_us:
        timing[Timing.MISSED_DEADLINES] = (timing[Timing.MISSED_DEADLINES] + 1) & 0x7FFFFF
        if timing[Timing.BACKLOG] < _MAX_BACKLOG:
            timing[Timing.BACKLOG] += 1
    elif timing[Timing.BACKLOG]:
        timing[Timing.BACKLOG] -= 1
    timing[Timing.DUE_US] = (started_us - late_us % period_us + period_us) & CLOCK_MASK


@micropython.viper
def has_time_for(timing: ptr32, work_us: int, last_start_us: int) -> bool:
    """Whether the next tick would still meet its deadline, if it had to wait for this work.

    Also true once a tick has started since `last_start_us`, because waiting longer gains nothing.
    """
    left_us = ((timing[Timing.DUE_US] - int(ticks_us()) + _HALF_CLOCK) & CLOCK_MASK) - _HALF_CLOCK
    if (
        timing[Timing.STARTED_US] != last_start_us
        or timing[Timing.DUE_US] < 0
        or left_us < -timing[Timing.PERIOD_US]
    ):
        return True  # in the last two cases the ticks have stopped, or not begun
    longest_us = timing[Timing.TICK_US_MAX]
    if longest_us < timing[Timing.USUAL_TICK_US]:
        longest_us = timing[Timing.USUAL_TICK_US]
    return left_us + timing[Timing.PERIOD_US] - longest_us >= work_us
