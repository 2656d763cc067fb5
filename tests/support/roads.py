"""What an IMU in a car feels, worked out from the car's motion, with the true G beside it."""

from dataclasses import dataclass, replace

import numpy as np

from seatloop.samples import GRAVITY_MPS2, ImuSample

RATE_HZ = 100
_BODY_ROLL_RAD_PER_G, _BODY_PITCH_RAD_PER_G = 0.04, 0.02


@dataclass(frozen=True)
class Drive:
    """Rows at `RATE_HZ`. The true G is horizontal: along the heading, and to its right."""

    force_mps2: np.ndarray
    rates_radps: np.ndarray
    true_g: np.ndarray

    @property
    def times_s(self):
        return np.arange(len(self.true_g)) / RATE_HZ

    def sensed(self, bias_dps=(0.1, -0.1, 0.1), seed=0):
        """With an IMU's noise, and its gyroscope's bias."""
        noise = np.random.default_rng(seed).normal(size=(2, *self.force_mps2.shape))
        return replace(
            self,
            force_mps2=self.force_mps2 + 0.05 * noise[0],
            rates_radps=self.rates_radps + 0.002 * noise[1] + np.radians(bias_dps),
        )

    def samples(self):
        rows = (self.times_s.tolist(), self.force_mps2.tolist(), self.rates_radps.tolist())
        for time_s, force, rates in zip(*rows, strict=True):
            yield ImuSample(time_s=time_s, specific_force_mps2=force, rates_radps=rates)

    def write(self, path, *, has_gyroscope=True):
        names = ["time_s", "ax_mps2", "ay_mps2", "az_mps2", "gx_radps", "gy_radps", "gz_radps"]
        rows = np.column_stack([self.times_s, self.force_mps2, self.rates_radps])
        count = 7 if has_gyroscope else 4
        np.savetxt(path, rows[:, :count], "%.5f", ",", header=",".join(names[:count]), comments="")
        return path


def on_road(seconds, speed, turn=0, climb=0, bank=0, slip=0):
    """Each is a constant, or values by time that are joined smoothly.

    The speed is in m/s, and negative in reverse. The path turns left in rad/s. The nose rises, the
    left side rises and the nose points left of the path in degrees.
    """
    times_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    speed, turn, climb, bank, slip = (_curve(times_s, v) for v in (speed, turn, climb, bank, slip))
    course, climb = np.cumsum(turn) / RATE_HZ, np.radians(climb)
    level = speed * np.cos(climb)
    velocity = np.column_stack(
        [level * np.cos(course), level * np.sin(course), speed * np.sin(climb)]
    )
    body_roll = _BODY_ROLL_RAD_PER_G * smoothed(speed * turn / GRAVITY_MPS2, 0.3).clip(-1, 1)
    body_pitch = _BODY_PITCH_RAD_PER_G * smoothed(_slope(speed) / GRAVITY_MPS2, 0.3).clip(-1, 1)
    attitude = np.radians(bank) + body_roll, -climb - body_pitch, course + np.radians(slip)
    return felt(velocity, *attitude)


def as_driven(samples):
    """From a game's velocity and attitude, smoothed over a few of its packets."""
    driven = (sample for sample in samples if not sample.interruption)
    rows = [(s.time_s, *s.velocity_mps, s.roll_rad, s.pitch_rad, s.yaw_rad) for s in driven]
    times_s, *columns = np.array(rows).T
    columns[3:] = np.unwrap(columns[3:])
    even_s = np.arange(times_s[0], times_s[-1], 1 / RATE_HZ)
    x, y, z, *angles = (smoothed(np.interp(even_s, times_s, column), 0.07) for column in columns)
    return felt(np.column_stack([x, y, z]), *angles)


def felt(velocity_mps, roll, pitch, yaw):
    """From the world velocity and the attitude, which must not wrap."""
    x, y, z = _slope(velocity_mps).T
    forward, left = _turned(x, y, yaw)
    up, along = _turned(z + GRAVITY_MPS2, forward, pitch)
    across, above = _turned(left, up, roll)
    pitching, yawing = _turned(_slope(pitch), _slope(yaw) * np.cos(pitch), roll)
    return Drive(
        np.column_stack([along, across, above]),
        np.column_stack([_slope(roll) - _slope(yaw) * np.sin(pitch), pitching, yawing]),
        np.column_stack([forward, -left]) / GRAVITY_MPS2,
    )


def g_in(trace, times_s):
    names = ("long_g", "lat_g")
    return np.column_stack([np.interp(times_s, trace["time_s"], trace[name]) for name in names])


def lagged(true_g):
    """As the estimator should show it, after its low-pass of 0.12 s."""
    times_s = np.arange(RATE_HZ) / RATE_HZ
    weights = np.exp(-times_s / 0.12) * np.where(times_s, 1, 0.5)
    columns = [np.convolve(column, weights / weights.sum()) for column in true_g.T]
    return np.column_stack(columns)[: len(true_g)]


def smoothed(values, seconds):
    """A centred mean."""
    count = round(seconds * RATE_HZ) | 1
    return np.convolve(np.pad(values, count // 2, "edge"), np.ones(count) / count, "valid")


def _curve(times_s, values):
    if not isinstance(values, dict):
        return np.full(len(times_s), float(values))
    return smoothed(np.interp(times_s, list(values), list(values.values())), 0.1)


def _slope(values):
    return np.gradient(values, axis=0) * RATE_HZ


def _turned(x, y, angle):
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
