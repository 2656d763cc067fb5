"""Runs the stages in order. They do all of a tick's arithmetic, and communicate by `signals`."""

import micropython

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q14, clear, copy, multiply, words
from seatloop_fw.settings import (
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
    effects,
    estimator,
    extras,
    legs,
    limiter,
    motion,
    safety,
    sensor,
    shaping,
    tilt,
    washout,
)
from seatloop_fw.stages.legs import step as solve_legs
from seatloop_fw.stages.limiter import step as limit
from seatloop_fw.stages.motion import wait as wait_for_sample
from seatloop_fw.stages.safety import step as supervise
from seatloop_fw.stages.sensor import step as calibrate
from seatloop_fw.stages.shaping import step as shape
from seatloop_fw.stages.tilt import step as find_up
from seatloop_fw.stages.washout import step as wash_out


class Scales:
    """An IMU's scale factors and delay. The defaults are the units of injected counts."""

    accelerometer_q16 = 65536  # 1/2048 g
    gyroscope_q16 = 71419  # 1/16.4 deg/s, in 1/1024 rad/s
    age_us = 0  # the filter's delay, and half the time between samples


class Pipeline:
    def __init__(self, settings: ptr32) -> None:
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
        self.effects = words(effects.Slot.WORDS)
        self.legs = words(legs.Slot.WORDS)
        self.extras = words(extras.Slot.WORDS)
        self.limiter = words(limiter.Slot.WORDS)
        self.safety = words(safety.Slot.WORDS)

    def restart(self, mode: int, scales: Scales) -> None:
        """Load the settings and clear the last run's state. A latched fault is kept."""
        for state, start, count, end in (
            (self.sensor, Settings.SENSOR, SensorSettings.WORDS, sensor.Slot.WORDS),
            (self.tilt, Settings.TILT, TiltSettings.WORDS, tilt.Slot.WORDS),
            (self.motion, Settings.MOTION, MotionSettings.WORDS, motion.Slot.WORDS),
            (self.crash, Settings.CRASH, CrashSettings.WORDS, crash.Slot.WORDS),
            (self.estimator, Settings.ESTIMATOR, EstimatorSettings.WORDS, estimator.Slot.WORDS),
            (self.shaping, Settings.SHAPING, ShapingSettings.WORDS, shaping.Slot.WORDS),
            (self.washout, Settings.WASHOUT, WashoutSettings.WORDS, washout.Slot.WORDS),
            (self.effects, Settings.EFFECTS, EffectsSettings.WORDS, effects.Slot.WORDS),
            (self.legs, Settings.LEGS, LegsSettings.WORDS, legs.Slot.WORDS),
            (self.extras, Settings.EXTRAS, ExtrasSettings.WORDS, extras.Slot.WORDS),
            (self.limiter, Settings.LIMITER, LimiterSettings.WORDS, limiter.Slot.WORDS),
            (self.safety, Settings.SAFETY, SafetySettings.WORDS, safety.Slot.WORDS),
        ):
            copy(state, self._settings, start, count)
            clear(state, count, end)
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
            find_up(self.tilt, signals)
            motion.from_imu(self.motion, signals, self.tilt)
        elif source >= wire.FROM_IMU or not inputs & wire.SAMPLE_TAKEN:
            wait_for_sample(self.motion, signals)
        elif source == wire.FROM_TELEMETRY:
            motion.from_telemetry(self.motion, signals, frame)
        else:
            motion.from_axes(self.motion, signals, frame)
        if signals[Signal.COMMAND]:
            self._obey(signals[Signal.COMMAND])

        supervise(self.safety, signals)
        shape(self.shaping, signals)
        wash_out(self.washout, signals)
        if signals[Signal.HAS_EFFECTS]:
            effects.step(self.effects, signals, frame)
        solve_legs(self.legs, signals)
        if signals[Signal.EXTRA_COUNT]:
            extras.step(self.extras, signals, frame)
        limit(self.limiter, signals)

    @micropython.viper
    def observe(self, signals: ptr32) -> object:
        """Run the stages that can wait until the outputs have been written."""
        if signals[Signal.MOTION] & (wire.ARRIVED | wire.BROKEN):
            crash.step(self.crash, signals, self.events)
            estimator.step(self.estimator, signals)
        if (
            signals[Signal.MODE] & wire.SOURCE_MASK < wire.FROM_IMU
            and signals[Signal.INPUTS] & wire.IMU_READ
        ):
            calibrate(self.sensor, signals)
            find_up(self.tilt, signals)

    def _obey(self, command: int) -> None:
        if command == wire.TUNE:
            copy(self.shaping, self._settings, Settings.SHAPING, ShapingSettings.WORDS)
            copy(self.washout, self._settings, Settings.WASHOUT, WashoutSettings.WORDS)
        elif command == wire.END_INPUT:
            self.signals[Signal.MOTION] = wire.INTERRUPTED | wire.BROKEN
