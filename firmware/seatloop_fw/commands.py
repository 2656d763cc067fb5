"""What the board does for each of the host's commands."""

import binascii
import gc
import sys

import machine
import micropython
from micropython import const

from seatloop_fw import inbox, store, wire
from seatloop_fw.fixed import words
from seatloop_fw.hal import chip, console
from seatloop_fw.hal.memory import free_memory
from seatloop_fw.hardware import Hardware
from seatloop_fw.inbox import Inbox
from seatloop_fw.link import Link
from seatloop_fw.settings import LAYOUT_HASH, BoardSettings, Calibration, EffectsSettings, Settings
from seatloop_fw.signals import Signal
from seatloop_fw.stages import crash, estimator
from seatloop_fw.tick import Tick, Timing

_SCHEDULER_DEPTH = const(8)

_CHUNK_COUNT = const((Settings.WORDS + wire.CHUNK_WORDS - 1) // wire.CHUNK_WORDS)
_ALL_CHUNKS = (1 << _CHUNK_COUNT) - 1
_SAMPLE_KINDS = (wire.TELEMETRY_FRAME, wire.AXES_FRAME, wire.AXES_FRAME, 0, wire.IMU_FRAME)


class Commands:
    def __init__(self, link: Link) -> None:
        self.tick: Tick | None = None
        self.sample_kind = 0
        self.credit_bytes = 0
        self.is_fast = False
        self._link = link
        self._hardware: Hardware | None = None
        self._settings = words(_CHUNK_COUNT * wire.CHUNK_WORDS)
        self._chunks = 0
        self._heap_bytes = 0
        # The last reply. A retransmitted command gets this again, and is not executed twice.
        self._sequence = -1
        self._result = wire.DONE
        self._values = words(wire.Counters.WORDS)
        self._value_count = 0

    def boot(self) -> None:
        """Apply the flashed settings. Outputs stay off; a standalone rig waits for its button."""
        stored = store.load_settings()
        if not stored:
            return
        calibration = store.load_calibration()
        if calibration:
            stored[Settings.SENSOR : Settings.SENSOR + Calibration.WORDS] = calibration
        for index, word in enumerate(stored):
            self._settings[index] = word
        if self._configure() == wire.DONE and self.tick and stored[BoardSettings.STANDALONE]:
            self.tick.restart(wire.FROM_IMU | wire.OUTPUTS_ENABLED | wire.HOSTLESS)
            self.tick.resume()

    def close_hardware(self) -> None:
        hardware, self._hardware, self.tick = self._hardware, None, None
        if hardware:
            hardware.close()

    def restore_baud(self) -> None:
        if self.is_fast:
            self.is_fast = False
            console.set_baud(console.BOOT_BAUD)
            self._link.pace(console.BOOT_BAUD // 10)

    def store_chunk(self) -> None:
        fields = self._link.fields
        result = wire.BAD_SETTINGS
        if fields[wire.Chunk.NUMBER] < _CHUNK_COUNT:
            _join_halves(self._settings, fields)
            self._chunks |= 1 << fields[wire.Chunk.NUMBER]
            result = wire.DONE
        self._sequence = -1
        self._link.reply(fields[wire.Command.SEQUENCE], result, self._values, 0)

    def obey(self) -> None:
        fields = self._link.fields
        code = fields[wire.Command.CODE]
        if code == wire.HELLO or fields[wire.Command.SEQUENCE] != self._sequence:
            self._sequence = fields[wire.Command.SEQUENCE]
            self._value_count = 0
            self._result = self._carry_out(
                code, fields[wire.Command.ARGUMENT], fields[wire.Command.DUE]
            )
        self._link.reply(self._sequence, self._result, self._values, self._value_count)
        if code == wire.SET_BAUD and self._result == wire.DONE:
            self.is_fast = fields[wire.Command.ARGUMENT] != console.BOOT_BAUD
            console.set_baud(fields[wire.Command.ARGUMENT])

    def _carry_out(self, code: int, argument: int, due: int) -> int:
        tick = self.tick
        if code == wire.HELLO:
            return self._hello()
        if code < wire.HELLO or code == wire.STATUS or code == wire.FINISH or code == wire.RESEND:
            return self._in_mid_run(tick, code, argument, due) if tick else wire.NOT_CONFIGURED
        if tick and not tick.at_rest():
            return wire.BUSY
        if code == wire.SET_BAUD:
            return wire.DONE if chip.IS_ESP32 else wire.UNKNOWN_COMMAND
        if self._chunks != _ALL_CHUNKS:
            return wire.NOT_CONFIGURED
        if code == wire.CONFIGURE:
            return self._configure()
        if wire.RUN_SCENARIO <= code <= wire.TIME_DEAD_MAN:
            return self._test_itself(code, argument)
        return self._at_rest(tick, code, argument) if tick else wire.NOT_CONFIGURED

    def _in_mid_run(self, tick: Tick, code: int, argument: int, due: int) -> int:
        if code == wire.ARM and not tick.reporting:
            return wire.NOT_CONFIGURED  # the watchdog is on only during a run
        if code == wire.SWITCH:
            if not tick.pipeline.signals[Signal.MODE] & wire.MAY_SWITCH:
                return wire.UNKNOWN_COMMAND
            has_effects = self._settings[Settings.EFFECTS + EffectsSettings.WEIGHT_Q16]
            self.sample_kind = wire.EFFECTS_FRAME if has_effects else wire.TELEMETRY_FRAME
        if code < wire.HELLO:
            urgent = code == wire.STOP or code == wire.PARK
            return wire.DONE if inbox.post_command(tick.inbox, code, due, urgent) else wire.BUSY
        if code == wire.RESEND:
            tick.outbox.rewind(argument)
            return wire.DONE
        self._count(tick)
        if code == wire.FINISH:
            self._values[wire.Counters.ALLOCATED_BYTES] = gc.mem_alloc() - self._heap_bytes
            self._end_run(tick)
        return wire.DONE

    def _at_rest(self, tick: Tick, code: int, argument: int) -> int:
        if code == wire.START and argument & wire.SOURCE_MASK < len(_SAMPLE_KINDS):
            self._start(tick, argument & ~wire.HOSTLESS)
        elif code == wire.DESCRIBE:
            self._link.tell(tick.imu.facts)
        elif code == wire.MEMORY:
            self._end_run(tick)
            self._link.tell(free_memory())
        elif code == wire.SAVE_CALIBRATION:
            self._end_run(tick)
            end = Settings.SENSOR + Calibration.WORDS
            try:
                store.save_calibration([self._settings[i] for i in range(Settings.SENSOR, end)])
            except OSError as error:
                return self._failed(error)
        elif code == wire.BENCHMARK:
            from seatloop_fw.benchmark import compare_speeds

            self._end_run(tick)
            tick.paused = True
            self._link.tell(compare_speeds(self._settings, argument))
        else:
            return wire.UNKNOWN_COMMAND
        return wire.DONE

    def _test_itself(self, code: int, argument: int) -> int:
        try:
            from seatloop_fw.selftest import carry_out

            self._link.tell(carry_out(self, self._settings, code, argument))
        except Exception as error:
            return self._failed(error)
        return wire.DONE

    def _hello(self) -> int:
        """Greet a new host. If the previous host left the rig moving, park it first."""
        self._chunks = 0
        tick = self.tick
        if tick:
            self._end_run(tick)
            if not tick.at_rest():
                return wire.BUSY
        version = sys.implementation.version
        self._link.tell(
            {
                "protocol": wire.PROTOCOL_VERSION,
                "layout": LAYOUT_HASH,
                "runtime": "%s %d.%d.%d" % ((sys.implementation.name,) + version[:3]),
                "platform": sys.platform,
                "machine": chip.NAME,
                "serial": binascii.hexlify(machine.unique_id()).decode(),
                "watchdog_reset": machine.reset_cause() == machine.WDT_RESET,
                "reason": tick.pipeline.signals[Signal.REASON] if tick else wire.NO_REASON,
                "calibration": store.load_calibration(),
            }
        )
        return wire.DONE

    def _end_run(self, tick: Tick) -> None:
        tick.reporting = False
        tick.outbox.empty()
        self.sample_kind = 0
        if tick.at_rest():
            inbox.cancel_command(tick.inbox)  # a scheduled ARM must not outlive its run
        while not tick.error and not tick.at_rest():
            if inbox.post_command(tick.inbox, wire.PARK, wire.DUE_NOW, True):
                return
            machine.idle()
        tick.watchdog.release()

    def _configure(self) -> int:
        self.close_hardware()
        gc.collect()
        try:
            self._hardware = Hardware(self._settings)
        except ImportError:
            return wire.BAD_SETTINGS
        except Exception as error:  # a builder's own driver could raise anything
            return self._failed(error)
        self.tick = self._hardware.tick
        self.credit_bytes = self._settings[BoardSettings.CREDIT_BYTES]
        self._link.pace(self._settings[BoardSettings.BYTES_PER_SECOND])
        return wire.DONE

    def _failed(self, error: Exception) -> int:
        sys.print_exception(error)
        self._link.tell({"error": repr(error)})
        return wire.HARDWARE_ERROR

    def _start(self, tick: Tick, mode: int) -> None:
        tick.restart(mode)
        self.sample_kind = _SAMPLE_KINDS[mode & wire.SOURCE_MASK]
        if tick.pipeline.signals[Signal.HAS_EFFECTS]:
            self.sample_kind = wire.EFFECTS_FRAME
        self._link.bad_frames = 0
        values = self._values
        values[wire.Started.STATE] = tick.pipeline.signals[Signal.STATE]
        values[wire.Started.REASON] = tick.pipeline.signals[Signal.REASON]
        for index in range(wire.MAX_ACTUATORS):
            position_q22 = tick.pipeline.signals[Signal.FOUND_Q22 + index]
            values[wire.Started.POSITION_Q14 + index] = position_q22 >> 8
        self._value_count = wire.Started.WORDS
        gc.collect()
        self._heap_bytes = gc.mem_alloc()
        for _ in range(_SCHEDULER_DEPTH):
            pass  # each pass runs a timer callback queued during the setup, while still paused
        tick.reporting = True
        tick.resume()
        while not tick.pipeline.signals[Signal.TICK] and not tick.error:
            machine.idle()
        values[wire.Started.CLOCK_HIGH] = tick.timing[Timing.FIRST_US] >> 15
        values[wire.Started.CLOCK_LOW] = tick.timing[Timing.FIRST_US] & 0x7FFF

    def _count(self, tick: Tick) -> None:
        values, signals, timing = self._values, tick.pipeline.signals, tick.timing
        values[wire.Counters.STATE] = signals[Signal.STATE]
        values[wire.Counters.REASON] = signals[Signal.REASON]
        values[wire.Counters.TICKS] = signals[Signal.TICK]
        values[wire.Counters.MISSED_DEADLINES] = timing[Timing.MISSED_DEADLINES]
        values[wire.Counters.TICK_US_MAX] = timing[Timing.TICK_US_MAX]
        values[wire.Counters.LATENCY_US_MAX] = timing[Timing.LATENCY_US_MAX]
        values[wire.Counters.SPARE_1024_US] = timing[Timing.SPARE_1024_US]
        values[wire.Counters.BAD_FRAMES] = self._link.bad_frames
        values[wire.Counters.DROPPED_SAMPLES] = tick.inbox[Inbox.DROPPED]
        values[wire.Counters.DROPPED_TICKS] = tick.outbox.dropped_ticks()
        values[wire.Counters.DROPPED_EVENTS] = tick.pipeline.events[crash.Events.DROPPED]
        values[wire.Counters.IMU_ERRORS] = tick.imu.errors
        for index in range(4):
            rejected = tick.pipeline.estimator[estimator.Slot.REJECTIONS + index]
            values[wire.Counters.REJECTED_INTERVAL + index] = rejected
        values[wire.Counters.ALLOCATED_BYTES] = 0
        self._value_count = wire.Counters.WORDS


@micropython.viper
def _join_halves(settings: ptr32, fields: ptr32) -> object:
    first = fields[wire.Chunk.NUMBER] * wire.CHUNK_WORDS
    for index in range(wire.CHUNK_WORDS):
        high = (fields[wire.Chunk.HALVES + 2 * index] ^ 0x8000) - 0x8000
        settings[first + index] = (high << 16) | fields[wire.Chunk.HALVES + 2 * index + 1]
