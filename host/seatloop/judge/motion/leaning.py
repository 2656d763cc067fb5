"""Detects lost steps that came slowly or in a rush, as a lean that gravity shows afterwards.

The accelerometer doesn't drift as the gyroscope does, so it can compare moments that are far apart.
"""

from math import degrees

import numpy as np

from seatloop.judge.motion.fitting import ROW_S, SLUGGISH, Fitter
from seatloop.judge.motion.slipping import LEAST_SLIP, describe_slip
from seatloop.judge.motion.slopes import Array, pose_slopes
from seatloop.profile import Profile
from seatloop.samples import GRAVITY_MPS2, Vector

ROWS = 64
_LEAST_LEAN_DEG = 0.5  # a driver who shifts about can press a frame nearly so far into a carpet
_DRIFT_DEG_PER_S = 0.1 / 60  # as the accelerometer warms up
_GAIN_DOUBT = 0.15
_HEIGHT_DOUBT_M = 0.6  # of the IMU, which a profile seldom gives
_OFFSET_G = 0.1  # an uncalibrated accelerometer's, which turns heave into a false lean
_HOMED_S = 0.1
_LASTING_ROWS = 36
_SAME_DIRECTION = 0.8


class LeanFinder:
    """For one arming, since homing puts any slip right."""

    def __init__(self, profile: Profile, fitter: Fitter) -> None:
        self._fitter = fitter
        self._tilts_deg = fitter.turns_deg[:, :2]
        self._shifts_m = pose_slopes(profile.rig)[:, :3] * (1, 1, _OFFSET_G) / 1000
        reach_deg = np.linalg.norm(self._tilts_deg, axis=1).min()
        self._least_deg = max(_LEAST_LEAN_DEG, LEAST_SLIP * reach_deg)
        window = np.hanning(ROWS) / np.hanning(ROWS).sum()
        self._mean = window
        self._mean_acceleration = np.diff(window, 2, prepend=0, append=0) / ROW_S**2
        self._homing_weight = 1 / profile.ticks(_HOMED_S)
        self._level = np.zeros(3)
        """Up, as the IMU reads it with the rig level."""
        self._lean_deg = np.zeros(2)
        self._leaning_rows = 0

    def take_homing(self, force_mps2: Vector) -> None:
        """A tick of homing, which ends with the rig level and no step lost."""
        self._level += (force_mps2 - self._level) * self._homing_weight

    def find(self, lifts: Array, impulses: Array, slides_m: Array, new_rows: int) -> str | None:
        """Describe a slip, if it has lasted. `impulses` is the running sum of the IMU's force."""
        if not self._level.any():
            return None
        self._level /= _size(self._level)
        alignment = self._fitter.alignment
        force = self._mean @ np.diff(impulses[-ROWS - 1 :], axis=0)
        # For the command itself, and for a drive so slow that no sound one is slower.
        prompt, slow = alignment.gain * self._mean @ (lifts[-ROWS:, [0, SLUGGISH]].swapaxes(0, 1))
        asked_deg = (prompt + slow) / 2 @ self._tilts_deg
        tipping = np.radians([-asked_deg[1], asked_deg[0], 0]) @ alignment.rotation
        level = force / (np.linalg.norm(force) or 1) - tipping
        doubt_deg = _size((prompt - slow) / 2 @ self._tilts_deg) + _GAIN_DOUBT * _size(asked_deg)
        doubt_deg += self._jolt_deg(lifts[-ROWS:, 0], slides_m[-ROWS:])

        forward, left, _ = np.degrees(alignment.rotation @ (level - self._level))
        lean_deg, before_deg = np.array([left, -forward]), self._lean_deg
        if _size(lean_deg) - doubt_deg > self._least_deg:
            is_same = lean_deg @ before_deg > _SAME_DIRECTION * _size(lean_deg) * _size(before_deg)
            self._leaning_rows = self._leaning_rows + new_rows if is_same else 0
            self._lean_deg = lean_deg
        elif _size(lean_deg - before_deg) - doubt_deg > _size(before_deg) / 2:
            self._lean_deg, self._leaning_rows = np.zeros(2), 0  # it has clearly gone
        if doubt_deg < self._least_deg / 3:
            most_deg = _DRIFT_DEG_PER_S * ROW_S * new_rows
            self._level += (level - self._level) * most_deg / max(most_deg, _size(lean_deg))
        if self._leaning_rows < _LASTING_ROWS:
            return None
        return describe_slip(self._tilts_deg, lean_deg, _size(lean_deg))

    def _jolt_deg(self, lifts: Array, slides_m: Array) -> float:
        """The most that the rig's own acceleration can pass for a lean."""
        pushes = self._mean_acceleration @ lifts
        swing_mps2 = _HEIGHT_DOUBT_M * _size(np.radians(pushes @ self._tilts_deg))
        shift_mps2 = _size(pushes @ self._shifts_m) + _size(self._mean_acceleration @ slides_m)
        return degrees((swing_mps2 + shift_mps2) / GRAVITY_MPS2)


def _size(vector: Array) -> float:
    return float(np.linalg.norm(vector))
