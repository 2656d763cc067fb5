"""The IMU at rest, against its datasheet."""

from collections.abc import Iterator
from math import degrees, pi, sqrt
from typing import NamedTuple

import numpy as np

from seatloop.commission.bench import Array, Workshop
from seatloop.samples import GRAVITY_MPS2
from seatloop.selftest.checks import Check, at_most, holds, not_tested
from seatloop.selftest.examination import Examination
from seatloop_fw import wire

REST_CHECKS = ("IMU rate", "Accel noise", "Gyro noise", "Gyro bias", "Accel drift", "Gyro drift")

_TIMES_TYPICAL = 3  # datasheets give typical figures, and at the narrowest range
_MOST_BIAS_DPS = 20  # the MPU-6050's, which is a limit
_RATE_ERROR_PCT = 4  # what Linux's driver allows an MPU's clock
# No datasheet gives drift in time. These would tilt the estimate by about half a degree.
_MOST_DRIFT_MG, _MOST_DRIFT_DPS = 10, 0.2
_NOISE_BANDWIDTHS = pi / sqrt(8)  # of a second-order filter, in units of its corner
_NOISY = (
    "Rest it on something solid, away from fans and motor wires, and check its 3.3 V. If it is "
    "still noisy, replace it."
)
_DRIFTING = "Fix it so that it can't creep, let it warm up for five minutes, and run this again."


class Datasheet(NamedTuple):
    """As the firmware sets the chip up."""

    rate_hz: int
    accel_noise_ug: float
    accel_filter_hz: float
    gyro_noise_dps: float
    gyro_filter_hz: float
    gyro_bias_dps: float


# An LSM6's gyroscope filter is taken to be half of its rate.
_DATASHEETS = {
    "MPU-6050": Datasheet(1000, 400, 94, 0.005, 98, 20),
    "MPU-6500": Datasheet(1000, 300, 92, 0.01, 92, 5),
    "ICM-42688-P": Datasheet(1000, 70, 97, 0.0028, 97, 0.5),
    "LSM6DS3": Datasheet(1666, 90, 100, 0.007, 833, 10),
    "LSM6DS3TR-C": Datasheet(833, 90, 93, 0.007, 833, 10),
    "LSM6DSOX": Datasheet(1666, 110, 83, 0.0038, 833, 1),
}
_NEAREST = "MPU-6500"  # the others share its driver


def check_at_rest(examination: Examination) -> Iterator[Check]:
    board = examination.board
    if not examination.has_imu:
        yield from (not_tested(name, "There is no working IMU.") for name in REST_CHECKS)
        return
    seconds = examination.seconds(30, 1.5)
    examination.person.tell(f"Leave the IMU still for {seconds:g} s.")
    bench = Workshop(board)
    bench.start(examination.profile)
    records = bench.watch(seconds)
    readings = bench.readings(records)
    bench.finish()
    if len(readings) < len(records) / 2:
        detail = f"It gave {len(readings)} live readings in {len(records)} ticks."
        yield holds("Accel noise", False, detail, "It is stuck. Check its wires, or replace it.")
        return
    part = board.imu["name"] if board.imu["name"] in _DATASHEETS else _NEAREST
    sheet, scales = _DATASHEETS[part], bench.run.scales
    # In ug and degrees a second
    readings *= [1e6] * 3 + [degrees(1)] * 3
    counts = [1e6 * scales.mps2_per_count / GRAVITY_MPS2, degrees(scales.radps_per_count)]
    accel, gyro = readings[:, :3], readings[:, 3:]
    examination.figures["imu_at_rest"] = {
        "mean_ug_dps": readings.mean(axis=0).round(4).tolist(),
        "deviation_ug_dps": readings.std(axis=0).round(4).tolist(),
    }
    source = f"The worst axis, against the {part}'s datasheet."
    for name, axes, count, filter_hz, typical, unit in (
        ("Accel noise", accel, counts[0], sheet.accel_filter_hz, sheet.accel_noise_ug, "ug"),
        ("Gyro noise", gyro, counts[1], sheet.gyro_filter_hz, sheet.gyro_noise_dps, "deg/s"),
    ):
        yield _judge_noise(name, axes, count, filter_hz, typical, f"{unit} per root Hz", source)

    bias_dps = round(float(np.abs(gyro.mean(axis=0)).max()), 2)
    limit_dps = min(_MOST_BIAS_DPS, _TIMES_TYPICAL * sheet.gyro_bias_dps)
    remedy = "Run this again with it still. If that is the same, replace it."
    yield at_most("Gyro bias", bias_dps, limit_dps, "deg/s", source, remedy)
    detail = f"Between the first and the last third of {seconds:g} s."
    drift_mg, drift_dps = round(_drift(accel) / 1000, 1), round(_drift(gyro), 3)
    yield at_most("Accel drift", drift_mg, _MOST_DRIFT_MG, "mg", detail, _DRIFTING)
    yield at_most("Gyro drift", drift_dps, _MOST_DRIFT_DPS, "deg/s", detail, _DRIFTING)

    if board.kind == "virtual":
        yield not_tested("IMU rate", "A virtual board's bus takes no time.")
    else:
        timed = board.ask(wire.TIME_IMU, wait_s=10)
        yield judge_rate(timed["intervals_us"], timed["read_us"], sheet.rate_hz)


def _judge_noise(
    name: str, axes: Array, count: float, filter_hz: float, typical: float, unit: str, detail: str
) -> Check:
    limit = round(_TIMES_TYPICAL * typical, 4)
    if (stuck := np.flatnonzero(np.ptp(axes, axis=0) == 0)).size:
        detail = f"Its {'xyz'[stuck[0]]} axis never changed by a count."
        return Check(name, "fail", 0, limit, unit, detail, "That axis is stuck. Replace the IMU.")
    rounding = count**2 / 12
    variance = max(0.0, float(axes.var(axis=0).max()) - rounding)
    density = float(f"{sqrt(variance / (_NOISE_BANDWIDTHS * filter_hz)):.3g}")
    return at_most(name, density, limit, unit, detail, _NOISY).against(typical)


def _drift(axes: Array) -> float:
    first, _, last = (third.mean(axis=0) for third in np.array_split(axes, 3))
    return float(np.abs(last - first).max())


def judge_rate(intervals_us: list[int], read_us: float, rated_hz: int) -> Check:
    """`intervals_us` lie between changed readings, which were polled every `read_us`."""
    period_us = 1e6 / rated_hz
    if read_us > period_us / 2:
        return not_tested(
            "IMU rate", f"A read takes {read_us:.0f} us, too long to see each sample."
        )
    remedy = "It isn't the chip that it claims to be, or its clock is faulty. Replace it."
    if not intervals_us:
        return holds("IMU rate", False, "Its readings never changed.", remedy)
    samples = len(intervals_us)
    if np.percentile(intervals_us, 25) < 1.5 * period_us:
        # Two samples in a row can be equal, and then an interval spans both.
        samples = sum(max(1, round(interval_us / period_us)) for interval_us in intervals_us)
    rate_hz = round(1e6 * samples / sum(intervals_us))
    limits = [round(rated_hz * (1 + sign * _RATE_ERROR_PCT / 100)) for sign in (-1, 1)]
    is_good = limits[0] <= rate_hz <= limits[1]
    return Check(
        "IMU rate",
        "pass" if is_good else "fail",
        rate_hz,
        "{} to {}".format(*limits),
        "Hz",
        "The accelerometer's, on the board's clock.",
        "" if is_good else remedy,
    ).against(rated_hz)
