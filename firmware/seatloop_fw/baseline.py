"""The baseline for `seatloop benchmark`: one driving tick's arithmetic in plain floating point.

It follows the stages' usual path, with telemetry arriving and no collision. It leaves out their
state machines and the motors' position loop, so it errs on the fast side. Nothing else uses it.
"""

from math import asin, atan2, cos, sin, sqrt

from seatloop_fw import wire
from seatloop_fw.settings import (
    CrashSettings,
    EstimatorSettings,
    Leg,
    LegsSettings,
    LimiterSettings,
    SensorSettings,
    Settings,
    ShapingSettings,
    TiltSettings,
    WashoutSettings,
)

_G = 9.80665


def _clamp(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


class Baseline:
    def __init__(self, settings: ptr32) -> None:
        def read(first: int, bits: int = 0, count: int = 1) -> "list[float]":
            return [settings[first + index] / (1 << bits) for index in range(count)]

        self.period_s = 1 / read(Settings.TILT + TiltSettings.RATE_HZ)[0]
        self.tilt_weight = read(Settings.TILT + TiltSettings.WEIGHT_Q22, 22)[0]
        self.accelerometer = read(Settings.SENSOR + SensorSettings.ACCELEROMETER_MATRIX_Q14, 25, 9)
        gyroscope = read(Settings.SENSOR + SensorSettings.GYROSCOPE_MATRIX_Q14, 14, 9)
        self.gyroscope = [entry * 0.00106423 for entry in gyroscope]
        self.offsets = read(Settings.SENSOR + SensorSettings.OFFSETS_Q16, 16, 6)
        self.slow_s = read(Settings.CRASH + CrashSettings.SLOW_US)[0] / 1e6
        self.fast_s = read(Settings.CRASH + CrashSettings.FAST_US)[0] / 1e6
        self.smoothing_s = read(Settings.ESTIMATOR + EstimatorSettings.SMOOTHING_US)[0] / 1e6
        self.gains = read(Settings.SHAPING + ShapingSettings.GAIN_Q16, 16, 8)
        self.limits = read(Settings.SHAPING + ShapingSettings.LIMIT_Q20, 20, 8)
        self.tilt_step = read(Settings.WASHOUT + WashoutSettings.TILT_STEP_Q26, 26)[0]
        self.lead_ticks = read(Settings.WASHOUT + WashoutSettings.LEAD_TICKS)[0]
        mantissa, shift, self.tracker_lead = read(Settings.WASHOUT + WashoutSettings.CORNER, 0, 3)
        self.corner = mantissa / 2 ** (15 + shift)
        self.most_speed, self.most_change = read(
            Settings.WASHOUT + WashoutSettings.MOST_SPEED_Q34, 34, 2
        )
        self.angles, self.speeds = [0.0] * 2, [0.0] * 2
        filters = read(Settings.WASHOUT + WashoutSettings.FILTERS, 0, 64)
        weights = [filters[i] / 2 ** (16 + filters[i + 1]) for i in range(0, len(filters), 2)]
        cues = read(Settings.WASHOUT + WashoutSettings.CHANNELS, 0, 8)
        self.channels = [
            (int(cues[index]), weights[4 * index : 4 * index + 4], [0.0] * 4)
            for index in range(int(read(Settings.WASHOUT + WashoutSettings.CHANNEL_COUNT)[0]))
        ]
        self.leg_kind = read(Settings.LEGS + LegsSettings.LEG_KIND)[0]
        self.per_radian = read(Settings.LEGS + LegsSettings.ANGLE_Q14, 14, 66)[64] / 1.5707963
        words = read(Settings.LEGS + LegsSettings.LEGS, 14, 72)
        size = Leg.WORDS
        scales = (8, 8, 8, 1, 1, 1, 1, 1, 0.25, 1, 1, 1)  # of each word of a leg, from 14 bits
        self.legs = [
            [words[leg * size + index] * scales[index] for index in range(size)]
            for leg in range(int(read(Settings.LEGS + LegsSettings.LEG_COUNT)[0]))
        ]
        self.max_step = read(Settings.LIMITER + LimiterSettings.MAX_STEP_Q22, 22)[0]
        self.max_change = read(Settings.LIMITER + LimiterSettings.MAX_CHANGE_Q26, 26)[0]
        self.recovery = read(Settings.LIMITER + LimiterSettings.RECOVERY_Q22, 22)[0]

        self.gravity, self.trend, self.up = [0.0, 0.0, 1.0], [0.0] * 3, [0.0] * 3
        self.anchor, self.sums = [0] * 6, [0.0] * 6
        self.velocity: list[float] | None = None
        self.slow, self.fast, self.live = [0.0] * 2, [0.0] * 3, [0.0] * 2
        self.sudden_g = self.peak_g = 0.0
        self.cues, self.tilts, self.sines = [0.0] * 8, [0.0] * 2, [0.0] * 2
        self.scale = 1.0
        self.positions, self.steps = [0.0] * len(self.legs), [0.0] * len(self.legs)

    def step(self, counts: "list[int]", frame: "ptr32 | None", blend: float) -> None:
        self._find_up(counts)
        if frame is not None:
            self._take_sample(frame)
        share = blend * self.scale
        self._limit(self._solve([value * share for value in self._wash_out()]))

    def _find_up(self, counts: "list[int]") -> None:
        readings: list[float] = []
        for matrix, (a, b, c) in ((self.accelerometer, counts[:3]), (self.gyroscope, counts[3:])):
            for row in (0, 3, 6):
                readings.append(matrix[row] * a + matrix[row + 1] * b + matrix[row + 2] * c)
        for axis in range(6):
            readings[axis] -= self.offsets[axis]
            self.sums[axis] += readings[axis]
            if abs(counts[axis] - self.anchor[axis]) > (128 if axis < 3 else 16):
                self.anchor = counts[:]

        p, q, r = (rate * self.period_s for rate in readings[3:])
        for vector in (self.gravity, self.trend):
            x, y, z = vector
            u, v, w = x + (y * r - z * q) / 2, y + (z * p - x * r) / 2, z + (x * q - y * p) / 2
            vector[0] = x + v * r - w * q
            vector[1] = y + w * p - u * r
            vector[2] = z + u * q - v * p
        gravity, trend, weight = self.gravity, self.trend, self.tilt_weight
        for axis in range(3):
            trend[axis] += 2 * weight * (_clamp(readings[axis], 8) - gravity[axis] - trend[axis])
            gravity[axis] += weight * trend[axis]
        x, y, z = gravity
        norm = max(sqrt(x * x + y * y + z * z), 0.25)
        x, y, z = x / norm, y / norm, z / norm
        p, q, r = (rate * 0.0033 for rate in readings[3:])
        self.up = [x + y * r - z * q, y + z * p - x * r, z + x * q - y * p]

    def _take_sample(self, frame: ptr32) -> None:
        interval_s = frame[3] / 1e6
        before, self.velocity = self.velocity, [frame[4 + axis] / 1e4 for axis in range(3)]
        if before is None:
            return
        x, y, z = ((self.velocity[axis] - before[axis]) / interval_s / _G for axis in range(3))
        cy, sy, cp, sp, cr, sr = (frame[10 + index] / 32768 for index in range(6))
        level = (x * cy + y * sy, y * cy - x * sy, z)
        for axis in range(3):
            self.fast[axis] += (
                interval_s / (self.fast_s + interval_s) * (level[axis] - self.fast[axis])
            )
        for axis in range(2):
            self.slow[axis] += (
                interval_s / (self.slow_s + interval_s) * (level[axis] - self.slow[axis])
            )
            self.live[axis] += (
                interval_s / (self.smoothing_s + interval_s) * (level[axis] - self.live[axis])
            )
        self.sudden_g = sqrt((level[0] - self.slow[0]) ** 2 + (level[1] - self.slow[1]) ** 2)
        self.peak_g = max(self.peak_g, abs(level[1]))

        up = level[0] * sp + (z + 1) * cp
        felt = [level[0] * cp - (z + 1) * sp, level[1] * cr + up * sr, up * cr - level[1] * sr - 1]
        felt += [frame[16 + axis] / 1024 for axis in range(3)] + [felt[1], felt[0]]
        for cue, _, _ in self.channels:
            wanted = felt[cue] * self.gains[cue]
            size = min(abs(wanted), 1.5)
            size = (size - max(0.0, size - 0.5) ** 2 / 2) * self.limits[cue]
            self.cues[cue] = -size if wanted < 0 else size

    def _wash_out(self) -> "list[float]":
        outputs = [0.0] * 8
        for cue, weights, memory in self.channels:
            value = self.cues[cue]
            for index in range(4):
                if weights[index]:
                    change = weights[index] * (value - memory[index])
                    low = memory[index] + change
                    memory[index] = low + change
                    value = low if index else value - low
            outputs[cue] = value
        if self.lead_ticks:
            for cue in (6, 7):
                change, self.sines[cue - 6] = outputs[cue] - self.sines[cue - 6], outputs[cue]
                outputs[cue] = _clamp(outputs[cue] + change * self.lead_ticks, self.limits[cue])
        pitch = asin(outputs[7])
        roll = asin(outputs[6] / cos(pitch))
        if self.corner:
            return outputs[:3] + self._track((outputs[3] + roll, outputs[4] + pitch)) + [outputs[5]]
        for axis, angle in ((0, roll), (1, pitch)):
            self.tilts[axis] += _clamp(angle - self.tilts[axis], self.tilt_step)
            outputs[3 + axis] += self.tilts[axis]
        return outputs[:6]

    def _track(self, goals: "tuple[float, float]") -> "list[float]":
        angles, speeds, changes = self.angles, self.speeds, []
        for axis in range(2):
            error = goals[axis] - angles[axis] + self.tracker_lead * speeds[axis]
            wanted = _clamp(self.corner / 2 * error, self.most_speed)
            changes.append(2 * self.corner * (wanted - speeds[axis]))
        a, b = abs(changes[0]), abs(changes[1])
        haste = max(1.0, (max(a, b) + 0.375 * min(a, b)) / self.most_change)
        for axis in range(2):
            speeds[axis] += changes[axis] / haste
            angles[axis] += speeds[axis] + self.tracker_lead * changes[axis] / haste
        return angles

    def _solve(self, pose: "list[float]") -> "list[float]":
        sr, sp, sy = sin(pose[3]), sin(pose[4]), sin(pose[5])
        cr, cp, cy = cos(pose[3]), cos(pose[4]), cos(pose[5])
        rotation = (
            (cy * cp - 1, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
            (sy * cp, sy * sp * sr + cy * cr - 1, sy * sp * cr - cy * sr),
            (-sp, cp * sr, cp * cr - 1),
        )
        targets = []
        for leg in self.legs:
            ratio, growth = leg[8], leg[10]
            vector = []
            for axis in range(3):
                row = rotation[axis]
                moved = pose[axis] + row[0] * leg[0] + row[1] * leg[1] + row[2] * leg[2]
                change = moved * ratio
                vector.append(leg[3 + axis] + change)
                growth += moved * (leg[3 + axis] + change / 2)
            if self.leg_kind == wire.POST:
                targets.append(moved)
            elif self.leg_kind == wire.LINEAR:
                targets.append((sqrt(1 + 2 * growth * ratio) - 1) / ratio)
            else:
                rise, run = vector[2], vector[0] * leg[6] + vector[1] * leg[7]
                angle = asin(_clamp(growth / sqrt(rise * rise + run * run), 0.96)) - atan2(
                    run, rise
                )
                targets.append(angle * self.per_radian - leg[11])
        return targets

    def _limit(self, targets: "list[float]") -> None:
        largest = max(abs(target) for target in targets)
        self.scale = min(1.0, self.scale + min(self.recovery, (1 - largest) / 4 * self.scale))
        fit = max(1.0, largest)
        steps = [target / fit - now for target, now in zip(targets, self.positions)]
        furthest = max(abs(step) for step in steps)
        haste = max(1.0, furthest / self.max_step)
        if self.max_change:
            haste = max(haste, sqrt(furthest / self.max_change))
            changes = [step / haste - last for step, last in zip(steps, self.steps)]
            haste = max(1.0, max(abs(change) for change in changes) / self.max_change)
            steps = self.steps = [last + more / haste for last, more in zip(self.steps, changes)]
            haste = 1.0
        self.positions = [now + step / haste for now, step in zip(self.positions, steps)]
