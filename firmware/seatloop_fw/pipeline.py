"""The stages, joined: all of a tick's arithmetic, from `signals` in to `signals` out."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import clear, copy, multiply, words
from seatloop_fw.stages import (
    crash,
    estimator,
    legs,
    limiter,
    motion,
    motors,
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

# Signals
_INPUTS = const(0)
_COMMAND = const(1)
_DECISIONS = const(3)
_MODE = const(10)
_MOTION = const(11)
_STATE = const(21)
_DRIVING = const(23)
_SCALE_Q14 = const(26)
# Flags and ids
_SAMPLE_TAKEN = const(1)
_IMU_READ = const(2)
_INTERRUPTED = const(1)
_ARRIVED = const(128)
_BROKEN = const(512)
_TUNE = const(6)
_END_INPUT = const(7)
_FROM_TELEMETRY = const(0)
_FROM_IMU = const(3)
_SOURCE_MASK = const(7)

_SIGNAL_WORDS = wire.size_of(wire.SIGNALS)
_SHAPING_START = wire.offset_of(wire.SETTINGS, "shaping")
_SHAPING_WORDS = wire.size_of(wire.SHAPING)
_WASHOUT_START = wire.offset_of(wire.SETTINGS, "washout")
_WASHOUT_WORDS = wire.size_of(wire.WASHOUT)


class Scales:
    """What an IMU's counts mean. These are the units of injected counts."""

    accelerometer_q16 = 65536  # 1/2048 g
    gyroscope_q16 = 71419  # 1/16.4 deg/s, in 1/1024 rad/s
    age_us = 0  # the filter's delay, and half the time between samples


class Pipeline:
    def __init__(self, settings: ptr32) -> None:
        self._settings = settings
        self.signals = words(_SIGNAL_WORDS)
        self.events = words(crash.FIRST_EVENT + crash.EVENT_SLOTS * crash.EVENT_WORDS)
        self.sensor = words(sensor.WORDS)
        self.tilt = words(tilt.WORDS)
        self.motion = words(motion.WORDS)
        self.crash = words(crash.WORDS)
        self.estimator = words(estimator.WORDS)
        self.shaping = words(shaping.WORDS)
        self.washout = words(washout.WORDS)
        self.legs = words(legs.WORDS)
        self.limiter = words(limiter.WORDS)
        self.safety = words(safety.WORDS)
        self.motors = words(motors.WORDS)
        self.has_motors = False

    def restart(self, mode: int, scales: Scales) -> None:
        """Load the settings and forget the last run, but for a fault and where the rig stands."""
        for name, count in wire.SETTINGS:
            state = getattr(self, name, None)
            if state is not None:
                copy(state, self._settings, wire.offset_of(wire.SETTINGS, name), count)
                clear(state, count, limiter.POSITION_Q22 if name == "limiter" else len(state))
        for slot in range(9):
            self.sensor[slot] = multiply(self.sensor[slot], scales.accelerometer_q16, 16)
            self.sensor[slot + 9] = multiply(self.sensor[slot + 9], scales.gyroscope_q16, 16)
        self.tilt[wire.offset_of(wire.TILT, "advance_q22")] = scales.age_us * 4295 >> 10
        clear(self.events, 0, crash.FIRST_EVENT)
        clear(self.signals, 0, _STATE)
        clear(self.signals, _DRIVING, _SIGNAL_WORDS)
        self.signals[_MODE] = mode
        self.signals[_SCALE_Q14] = 1 << 14
        self.has_motors = self.motors[0] > 0

    def step(self, frame: ptr32) -> None:
        """One tick. `frame` is the sample that it took, if the inputs say that it took one."""
        self.steer(self.signals, frame)
        self.observe(self.signals)

    @micropython.viper
    def steer(self, signals: ptr32, frame: ptr32) -> object:
        """All that the actuators are waiting for."""
        inputs = signals[_INPUTS]
        source = signals[_MODE] & _SOURCE_MASK
        signals[_DECISIONS] = 0
        signals[_MOTION] = 0
        if source >= _FROM_IMU and inputs & _IMU_READ:
            calibrate(self.sensor, signals)
            find_up(self.tilt, signals)
            motion.from_imu(self.motion, signals, self.tilt)
        elif source >= _FROM_IMU or not inputs & _SAMPLE_TAKEN:
            wait_for_sample(self.motion, signals)
        elif source == _FROM_TELEMETRY:
            motion.from_telemetry(self.motion, signals, frame)
        else:
            motion.from_axes(self.motion, signals, frame)
        if signals[_COMMAND]:
            self._obey(signals[_COMMAND])

        supervise(self.safety, signals)
        shape(self.shaping, signals)
        wash_out(self.washout, signals)
        solve_legs(self.legs, signals)
        limit(self.limiter, signals)
        if self.has_motors:
            motors.step(self.motors, signals)

    @micropython.viper
    def observe(self, signals: ptr32) -> object:
        """What can wait until they have been written."""
        if signals[_MOTION] & (_ARRIVED | _BROKEN):
            crash.step(self.crash, signals, self.events)
            estimator.step(self.estimator, signals)
        if signals[_MODE] & _SOURCE_MASK < _FROM_IMU and signals[_INPUTS] & _IMU_READ:
            calibrate(self.sensor, signals)
            find_up(self.tilt, signals)

    def _obey(self, command: int) -> None:
        if command == _TUNE:
            copy(self.shaping, self._settings, _SHAPING_START, _SHAPING_WORDS)
            copy(self.washout, self._settings, _WASHOUT_START, _WASHOUT_WORDS)
        elif command == _END_INPUT:
            self.signals[_MOTION] = _INTERRUPTED | _BROKEN
