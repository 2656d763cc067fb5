"""A fixed run through the stages, whose every word must be the same on any chip. Uses no pins.

Its inputs are integers, because floats differ between a chip and a computer.
"""

from array import array
from binascii import crc32

from seatloop_fw import wire
from seatloop_fw.fixed import copy, words
from seatloop_fw.pipeline import Pipeline, Scales
from seatloop_fw.settings import BoardSettings, KindSettings, Settings
from seatloop_fw.signals import Signal

_TICKS = 160
_STILL_TICKS = 60
_COMMANDS = {1: wire.ARM, 140: wire.PARK}
_HIT_TICKS = range(100, 106)
_CRASH_LOSS_MMPS = 900
_ONE_G = 2048


def digests(settings: ptr32, source: int, has_motors: bool) -> "dict[str, object]":
    """For each stage, a CRC-32 of its whole state after every tick."""
    pipeline = Pipeline(settings)
    pipeline.restart(source | wire.OUTPUTS_ENABLED, Scales())
    signals, frame = pipeline.signals, words(wire.WithEffects.WORDS)
    states = {
        name: state
        for name, state in pipeline.__dict__.items()
        if isinstance(state, array) and name[0] != "_"
    }
    if has_motors:
        from seatloop_fw.kinds.motor import loop

        own = words(Settings.WORDS - Settings.KIND)
        copy(own, settings, Settings.KIND, Settings.WORDS - Settings.KIND)
        shared, motors = loop.new_state(own)
        for index, motor in enumerate([shared] + motors):
            states["motor %d" % index if index else "loop"] = motor  # type: ignore[assignment]
    sums = dict.fromkeys(states, 0)

    for tick in range(_TICKS):
        signals[Signal.COMMAND] = _COMMANDS.get(tick, 0)
        signals[Signal.INPUTS] = wire.IMU_READ | (0 if tick % 2 else wire.SAMPLE_TAKEN)
        _feel(signals, tick)
        if source == wire.FROM_AXES:
            for index in range(wire.MAX_ACTUATORS):
                frame[wire.Axes.AXES_Q14 + index] = _wave(tick, 170 + 30 * index, 18_000)
        else:
            _drive(frame, tick, 2_000_000 // settings[BoardSettings.RATE_HZ])
        if has_motors:
            for index in range(own[KindSettings.COUNT]):  # each shaft follows its duty
                counts = signals[Signal.POT_COUNTS + index] or 2048
                signals[Signal.POT_COUNTS + index] = counts + signals[Signal.DUTY_Q10 + index] // 64
            loop.locate(shared, signals)
        pipeline.step(frame)
        if has_motors:
            loop.step(shared, signals, motors)
        for name, state in states.items():
            sums[name] = crc32(state, sums[name])
    return dict(sums)


def _wave(tick: int, period: int, height: int) -> int:
    """A triangle that starts at 0."""
    return abs((4 * tick + 3 * period) % (4 * period) - 2 * period) * height // period - height


def _feel(signals: ptr32, tick: int) -> None:
    """The IMU rests, and is then rocked and knocked."""
    for axis in range(6):
        rocking = _wave(max(0, tick - _STILL_TICKS), 50 + 13 * axis, 900)
        signals[Signal.COUNTS + axis] = rocking + tick * (axis + 2) % 7 + _ONE_G * (axis == 2)
    if tick in _HIT_TICKS:
        signals[Signal.COUNTS] = -14 * _ONE_G


def _drive(frame: ptr32, tick: int, interval_us: int) -> None:
    """The car weaves under braking, and hits something."""
    hits = max(0, min(tick, _HIT_TICKS[-1]) - _HIT_TICKS[0])
    speed_mmps = 30_000 - 25 * tick - _CRASH_LOSS_MMPS * hits
    frame[wire.Telemetry.SEQUENCE] = tick // 2
    frame[wire.Telemetry.FLAGS] = wire.IS_VELOCITY | wire.HAS_SPEED
    frame[wire.Telemetry.INTERVAL_US] = interval_us
    frame[wire.Telemetry.SPEED_MMPS] = frame[wire.Telemetry.FORWARD_MMPS] = speed_mmps
    for axis in range(3):
        frame[wire.Telemetry.VECTOR + axis] = _wave(
            tick, 130 - 40 * axis, 200 if axis == 2 else 12_000
        )
        sine = _wave(tick, 150 + 20 * axis, 3000)
        frame[wire.Telemetry.ATTITUDE_Q15 + 2 * axis] = 32768 - (sine * sine >> 16)
        frame[wire.Telemetry.ATTITUDE_Q15 + 2 * axis + 1] = sine
        frame[wire.Telemetry.RATES_Q10 + axis] = _wave(tick, 70 + 9 * axis, 500)
        frame[wire.WithEffects.EFFECTS_Q14 + axis] = _wave(tick, 17 + 6 * axis, 300)
    frame[wire.Telemetry.VECTOR] = 10 * speed_mmps
