"""Times the tick's arithmetic against the floating-point baseline, on the same inputs."""

from math import cos, sin
from time import ticks_cpu, ticks_diff

from seatloop_fw import wire
from seatloop_fw.baseline import Baseline
from seatloop_fw.fixed import words
from seatloop_fw.hal.chip import IS_ESP32
from seatloop_fw.hal.speed import clock_now_mhz
from seatloop_fw.pipeline import Pipeline, Scales
from seatloop_fw.settings import BoardSettings, SafetySettings
from seatloop_fw.signals import Signal

_TELEMETRY_HZ = 100
_SPEED_MPS = 20
_TURN_RADPS = 0.4


def compare_speeds(settings: ptr32, ticks: int) -> "dict[str, object]":
    """Time both on a car entering a corner, with the rig armed and a busy IMU. Uses no pins."""
    pipeline = Pipeline(settings)
    pipeline.restart(wire.FROM_TELEMETRY, Scales())
    pipeline.safety[SafetySettings.RAMP_TICKS] = 1  # skip the ramp, whose ticks are untypical
    baseline = Baseline(settings)
    signals, frame = pipeline.signals, words(wire.WithEffects.WORDS)
    rate_hz = settings[BoardSettings.RATE_HZ]
    sample_ticks = rate_hz // _TELEMETRY_HZ
    fixed_time = float_time = 0
    difference = 0.0

    for tick in range(ticks):
        has_sample = tick % sample_ticks == 0
        if has_sample:
            _fill(frame, tick // sample_ticks, sample_ticks / rate_hz)
        counts = [tick % 50, 90 - tick % 70, 2040 + tick % 13, 60 + tick % 7, -45, 25 - tick % 3]
        for axis, value in enumerate(counts):
            signals[Signal.COUNTS + axis] = value
        signals[Signal.INPUTS] = wire.IMU_READ | (wire.SAMPLE_TAKEN if has_sample else 0)
        signals[Signal.COMMAND] = wire.ARM if tick == 0 else 0

        started = ticks_cpu()
        pipeline.step(frame)
        fixed_time += ticks_diff(ticks_cpu(), started)

        share, sample = signals[Signal.BLEND_Q14] / 16384, frame if has_sample else None
        started = ticks_cpu()
        baseline.step(counts, sample, share)
        float_time += ticks_diff(ticks_cpu(), started)

        for index, position in enumerate(baseline.positions):
            fixed = signals[Signal.POSITION_Q14 + index] / 16384
            difference = max(difference, abs(fixed - position))

    per_us = clock_now_mhz() if IS_ESP32 else 1
    return {
        "clock_mhz": clock_now_mhz(),
        "compute_us": fixed_time / ticks / per_us,
        "baseline_compute_us": float_time / ticks / per_us,
        "difference_pct": 50 * difference,
    }


def _fill(frame: ptr32, number: int, interval_s: float) -> None:
    yaw = _TURN_RADPS * number * interval_s
    values = [number & wire.SEQUENCE_MASK, 0, wire.IS_VELOCITY | wire.HAS_SPEED, interval_s * 1e6]
    values += [1e4 * _SPEED_MPS * cos(yaw), 1e4 * _SPEED_MPS * sin(yaw), 100 * (number % 3)]
    values += [1000 * _SPEED_MPS, 1000 * _SPEED_MPS, 0]
    for angle in (yaw, -0.03, 0.02):
        values += [32768 * cos(angle), 32768 * sin(angle)]
    values += [50, -30, 1024 * _TURN_RADPS]
    for index, value in enumerate(values):
        frame[index] = round(value)
