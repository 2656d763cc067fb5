"""Gain, phase and cross-coupling at each tone, and the bandwidth that they give."""

from dataclasses import dataclass
from itertools import pairwise
from math import degrees, log, log10, sqrt, tau

import numpy as np

from seatloop.measure.plan import Tone
from seatloop.measure.witness import Witness
from seatloop.system.envelope import Array

HALF_POWER_DB = -10 * log10(2)

_MIN_SIGNAL_TO_NOISE = 5
_NOISE_BINS = 16
_RAYLEIGH_MEDIAN = sqrt(log(4))


@dataclass(frozen=True)
class Point:
    frequency_hz: float
    amplitude: float
    gain_db: float
    gain_uncertainty_db: float
    phase_deg: float
    phase_uncertainty_deg: float
    cross_coupling_pct: float
    lost_in_noise: bool


def read_tones(witness: Witness, tones: list[Tone], scale: float, axis: Array) -> list[Point]:
    """The response at each tone, divided by `scale`. Rotation off `axis` is cross-coupling."""
    capture = witness.capture
    points: list[Point] = []
    last_phase = 0.0
    for tone in tones:
        radps, tick_s = tau * tone.frequency_hz, 1 / capture.rate_hz
        positions = witness.positions(tone.ticks)
        times_s = np.arange(len(positions)) * tick_s
        # A command is held for its whole tick, and a reading is delayed. Correct the phases for
        # both.
        asked = _phasor(capture.commanded[tone.ticks], radps * (times_s + tick_s / 2))
        moved = _phasor(positions, radps * (times_s - capture.imu_age_s))
        response = complex(moved / asked) / scale or 1e-9

        rates = capture.rates_radps[tone.ticks]
        turning = _phasor(rates, radps * times_s)
        along = abs(turning @ axis) or 1e-9
        across = np.linalg.norm(turning - (turning @ axis) * axis)
        doubt = min(1.0, _noise_near(rates @ witness.axis, tone.frequency_hz * tick_s) / along)
        is_lost = doubt > 1 / _MIN_SIGNAL_TO_NOISE
        phase = float(np.unwrap([last_phase, np.angle(response)])[1])
        last_phase = last_phase if is_lost else phase
        points.append(
            Point(
                frequency_hz=tone.frequency_hz,
                amplitude=tone.amplitude,
                gain_db=20 * log10(abs(response)),
                gain_uncertainty_db=20 * log10(1 + doubt),
                phase_deg=degrees(phase),
                phase_uncertainty_deg=degrees(doubt),
                cross_coupling_pct=float(100 * across / along),
                lost_in_noise=bool(is_lost),
            )
        )
    return points


def half_power_hz(points: list[Point], shift_db: float = 0) -> float | None:
    """Where the gain first falls through -3 dB, between two tones that are above the noise."""
    for before, after in pairwise(points):
        above_db, below_db = (each.gain_db + shift_db - HALF_POWER_DB for each in (before, after))
        if before.lost_in_noise or after.lost_in_noise or above_db < 0:
            return None
        if below_db < 0:
            share = above_db / (above_db - below_db)
            return float(before.frequency_hz * (after.frequency_hz / before.frequency_hz) ** share)
    return None


def _phasor(values: Array, phases_rad: Array) -> Array:
    basis = np.stack([np.cos(phases_rad), -np.sin(phases_rad), np.ones(len(phases_rad))], axis=1)
    real, imaginary, _ = np.linalg.lstsq(basis, values)[0]
    return np.asarray(real + 1j * imaginary)


def _noise_near(values: Array, cycles_per_tick: float) -> float:
    """The noise in the FFT bins around a tone. The median ignores the tone's harmonics."""
    amplitudes = 2 * np.abs(np.fft.rfft(values))[1:] / len(values)
    distances = np.abs(np.fft.rfftfreq(len(values))[1:] - cycles_per_tick)
    neighbours = amplitudes[np.argsort(distances)[1 : _NOISE_BINS + 1]]
    return float(np.median(neighbours) / _RAYLEIGH_MEDIAN)
