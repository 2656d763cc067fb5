"""Runs the stages in order. They do all of a tick's arithmetic, and communicate by `signals`.

A stage that only some profiles or sources use is imported once one of them does, because a classic
ESP32 has little room for machine code.
"""

import micropython

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q14, clear, copy, multiply, words
from seatloop_fw.settings import (
    BoardSettings,
    CrashSettings,
    EffectsSettings,
    EstimatorSettings,
    ExtrasSettings,
    LegsSettings,
    LimiterSettings,
    MotionSettings,
    SafetySettings,
    SensorSettings,
    Settings,
    ShapingSettings,
    TiltSettings,
    WashoutSettings,
)
from seatloop_fw.signals import Signal
from seatloop_fw.stages import (
    crash,
    estimator,
    legs,
    limiter,
    motion,
    safety,
    sensor,
    shaping,
    tilt,
    washout,
)
from seatloop_fw.stages.effects import Slot as EffectsSlot
from seatloop_fw.stages.extras import Slot as ExtrasSlot
from seatloop_fw.stages.legs import step as solve_legs
from seatloop_fw.stages.limiter import step as limit
from seatloop_fw.stages.motion import wait as wait_for_sample
from seatloop_fw.stages.safety import step as supervise
from seatloop_fw.stages.sensor import step as calibrate
from seatloop_fw.stages.shaping import step as shape
from seatloop_fw.stages.tilt import step as find_up
from seatloop_fw.stages.washout import step as wash_out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_READERS = ("from_telemetry", "from_axes", "from_axes", "from_imu", "from_imu")  # by source


class Scales:
    """An IMU's scale factors and delay. The defaults are the units of injected counts."""

    accelerometer_q16 = 65536  # 1/2048 g
    gyroscope_q16 = 71419  # 1/16.4 deg/s, in 1/1024 rad/s
    age_us = 0  # the filter's delay, and half the time between samples


class Pipeline:
    def __init__(self, settings: ptr32) -> None:
        if settings[BoardSettings.IMU_OFF_RIG] and settings[Settings.TILT + TiltSettings.IN_CAR]:
            # It is large, so it must come before the reports' buffer grows a classic ESP32's heap.
            import seatloop_fw.stages.car_tilt  # noqa: F401
        self._settings = settings
        self.signals = words(Signal.WORDS)
        self.events = words(crash.Events.WORDS)
        self.sensor = words(sensor.Slot.WORDS)
        self.tilt = words(tilt.Slot.WORDS)
        self.motion = words(motion.Slot.WORDS)
        self.crash = words(crash.Slot.WORDS)
        self.estimator = words(estimator.Slot.WORDS)
        self.shaping = words(shaping.Slot.WORDS)
        self.washout = words(washout.Slot.WORDS)
        self.effects = words(EffectsSlot.WORDS)
        self.legs = words(legs.Slot.WORDS)
        self.extras = words(ExtrasSlot.WORDS)
        self.limiter = words(limiter.Slot.WORDS)
        self.safety = words(safety.Slot.WORDS)
        # Each stage's state, where its settings begin, their number, and the state's length
        self._for_the_game = (
            (self.motion, Settings.MOTION, MotionSettings.WORDS, motion.Slot.WORDS),
            (self.crash, Settings.CRASH, CrashSettings.WORDS, crash.Slot.WORDS),
            (self.estimator, Settings.ESTIMATOR, EstimatorSettings.WORDS, estimator.Slot.WORDS),
            (self.shaping, Settings.SHAPING, ShapingSettings.WORDS, shaping.Slot.WORDS),
            (self.washout, Settings.WASHOUT, WashoutSettings.WORDS, washout.Slot.WORDS),
            (self.effects, Settings.EFFECTS, EffectsSettings.WORDS, EffectsSlot.WORDS),
            (self.extras, Settings.EXTRAS, ExtrasSettings.WORDS, ExtrasSlot.WORDS),
        )

    def restart(self, mode: int, scales: Scales) -> None:
        """Load the settings and clear the last run's state. A latched fault is kept."""
        for_the_rig = (
            (self.sensor, Settings.SENSOR, SensorSettings.WORDS, sensor.Slot.WORDS),
            (self.tilt, Settings.TILT, TiltSettings.WORDS, tilt.Slot.WORDS),
            (self.legs, Settings.LEGS, LegsSettings.WORDS, legs.Slot.WORDS),
            (self.limiter, Settings.LIMITER, LimiterSettings.WORDS, limiter.Slot.WORDS),
            (self.safety, Settings.SAFETY, SafetySettings.WORDS, safety.Slot.WORDS),
        )
        self._begin(for_the_rig + self._for_the_game)
        for matrix, scale_q16 in (
            (SensorSettings.ACCELEROMETER_MATRIX_Q14, scales.accelerometer_q16),
            (SensorSettings.GYROSCOPE_MATRIX_Q14, scales.gyroscope_q16),
        ):
            for slot in range(matrix, matrix + 9):
                self.sensor[slot] = multiply(self.sensor[slot], scale_q16, 16)
        self.tilt[TiltSettings.ADVANCE_Q22] = scales.age_us * 4295 >> 10
        clear(self.events, 0, crash.Events.QUEUE)
        signals = self.signals
        stopped = signals[Signal.STATE], signals[Signal.REASON]
        clear(signals, 0, Signal.WORDS)
        signals[Signal.STATE], signals[Signal.REASON] = stopped
        signals[Signal.MODE] = mode
        signals[Signal.EXTRA_COUNT] = self.extras[ExtrasSettings.COUNT]
        if mode & wire.SOURCE_MASK == wire.FROM_TELEMETRY:
            signals[Signal.HAS_EFFECTS] = self.effects[EffectsSettings.WEIGHT_Q16]
        signals[Signal.SCALE_Q14] = ONE_Q14
        self._load_stages(mode & wire.SOURCE_MASK)

    def _begin(self, stages: "tuple[tuple[ptr32, int, int, int], ...]") -> None:
        for state, start, count, end in stages:
            copy(state, self._settings, start, count)
            clear(state, count, end)

    def _load_stages(self, source: int) -> None:
        self._take = _step_of(_READERS[source])
        self._correct_tilt: Callable[[ptr32, ptr32, ptr32], object] | None = None
        if source >= wire.FROM_IMU and self.tilt[TiltSettings.IN_CAR]:
            self._ride_in_car()
        else:
            self._remove_bias, self.bias = _step_of("rest"), self.sensor
        # An import in mid-run would hold up the ticks.
        if self.signals[Signal.HAS_EFFECTS] or self.signals[Signal.MODE] & wire.MAY_SWITCH:
            self._add_effects = _step_of("effects")
        if self.signals[Signal.EXTRA_COUNT]:
            self._move_extras = _step_of("extras")

    def _ride_in_car(self) -> None:
        """In a car, acceleration doesn't average out, and a smooth corner looks like rest."""
        from seatloop_fw.stages import car_tilt

        self.tilt[TiltSettings.WEIGHT_Q22] = 0
        self.bias = car_tilt.new_state(self.tilt[TiltSettings.RATE_HZ])
        car_tilt.begin(self.bias, self.tilt)
        self._remove_bias = car_tilt.remove_bias
        if self.tilt[TiltSettings.LEVEL]:
            clear(self.sensor, SensorSettings.GYROSCOPE_MATRIX_Q14, SensorSettings.OFFSETS_Q16)
            clear(self.sensor, SensorSettings.OFFSETS_Q16 + 3, SensorSettings.REST_TICKS)
        else:
            self._correct_tilt = car_tilt.step

    def step(self, frame: ptr32) -> None:
        """Run one tick. `frame` is its sample, and is valid only if `SAMPLE_TAKEN` is set."""
        self.steer(self.signals, frame)
        self.observe(self.signals)

    @micropython.viper
    def steer(self, signals: ptr32, frame: ptr32) -> object:
        """Run the stages that the actuator outputs depend on."""
        inputs = signals[Signal.INPUTS]
        source = signals[Signal.MODE] & wire.SOURCE_MASK
        signals[Signal.DECISIONS] = 0
        signals[Signal.MOTION] = 0
        if source >= wire.FROM_IMU and inputs & wire.IMU_READ:
            calibrate(self.sensor, signals)
            self._remove_bias(self.bias, signals)
            find_up(self.tilt, signals)
            self._take(self.motion, signals, self.tilt)
        elif source >= wire.FROM_IMU or not inputs & wire.SAMPLE_TAKEN:
            wait_for_sample(self.motion, signals)
        else:
            self._take(self.motion, signals, frame)
        if signals[Signal.COMMAND]:
            self._obey(signals[Signal.COMMAND])

        supervise(self.safety, signals)
        shape(self.shaping, signals)
        wash_out(self.washout, signals)
        if signals[Signal.HAS_EFFECTS]:
            self._add_effects(self.effects, signals, frame)
        solve_legs(self.legs, signals)
        if signals[Signal.EXTRA_COUNT]:
            self._move_extras(self.extras, signals, frame)
        limit(self.limiter, signals)

    @micropython.viper
    def observe(self, signals: ptr32) -> object:
        """Run the stages that can wait until the outputs have been written."""
        is_source = signals[Signal.MODE] & wire.SOURCE_MASK >= wire.FROM_IMU
        was_read = signals[Signal.INPUTS] & wire.IMU_READ
        if is_source and was_read and self._correct_tilt:
            self._correct_tilt(self.bias, signals, self.tilt)
        if signals[Signal.MOTION] & (wire.ARRIVED | wire.BROKEN):
            crash.step(self.crash, signals, self.events)
            estimator.step(self.estimator, signals)
        if was_read and not is_source:
            calibrate(self.sensor, signals)
            self._remove_bias(self.bias, signals)
            find_up(self.tilt, signals)

    def _obey(self, command: int) -> None:
        if command == wire.TUNE:
            copy(self.shaping, self._settings, Settings.SHAPING, ShapingSettings.WORDS)
            copy(self.washout, self._settings, Settings.WASHOUT, WashoutSettings.WORDS)
        elif command == wire.SWITCH:
            self._begin(self._for_the_game)
            signals = self.signals
            clear(signals, Signal.LONG_Q16, Signal.LINES)
            clear(signals, Signal.CUE_Q26, Signal.AXES_Q14)
            signals[Signal.IN_IMPACT] = 0
            signals[Signal.HAS_EFFECTS] = self.effects[EffectsSettings.WEIGHT_Q16]
        elif command == wire.END_INPUT:
            self.signals[Signal.MOTION] = wire.INTERRUPTED | wire.BROKEN


def _step_of(stage: str) -> "Callable[..., object]":
    step: Callable[..., object] = __import__(
        "seatloop_fw.stages." + stage, None, None, ("step",)
    ).step
    return step
