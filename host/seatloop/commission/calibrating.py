"""Guides the user through the calibration poses, and saves the result to the board's flash."""

from dataclasses import dataclass
from math import degrees, sqrt

import numpy as np

from seatloop.board.client import Board
from seatloop.commission.bench import Array, Workshop
from seatloop.commission.fitting import Fit, find_mounting, fit_poses, is_still
from seatloop.errors import BoardError, InputError
from seatloop.inputs.imu.survey import as_vector
from seatloop.profile import Profile
from seatloop.profile.chips import BOOT_BAUD
from seatloop.samples import GRAVITY_MPS2, ImuSample, Vector
from seatloop.ticks.calibration import Calibration
from seatloop_fw import wire
from seatloop_sim import SimulatedPort

_SETTLE_S = 0.2  # for the jolt of the key press to die away
_MEASURE_S = 1.0
_MAX_TURNING_RADPS = 0.03
_CORNER = 1 / sqrt(3)


@dataclass(frozen=True)
class Pose:
    instruction: str
    up: Vector
    """In the rig's frame."""


FRONT_UP = Pose("Stand it with its front edge up", (1, 0, 0))
LEFT_UP = Pose("Stand it with its left edge up", (0, 1, 0))
IN_PLACE = Pose("Fix it in its place, with the seat level", (0, 0, 1))
# The two corner poses constrain a chip that is mounted askew, and give the fit redundant data, so
# that its residual can be checked.
POSES = (
    FRONT_UP,
    Pose("Stand it with its front edge down", (-1, 0, 0)),
    LEFT_UP,
    Pose("Stand it with its left edge down", (0, -1, 0)),
    Pose("Lay it upside down", (0, 0, -1)),
    Pose("Prop it at a slant, front left corner highest", (_CORNER, _CORNER, _CORNER)),
    Pose("Prop it at a slant, front right corner highest", (_CORNER, -_CORNER, _CORNER)),
    IN_PLACE,
)


def turn_simulated_chip(port: SimulatedPort, pose: Pose) -> None:
    """Turn the simulated chip to this pose. It keeps its noise, offsets and gains."""
    force_mps2 = as_vector(GRAVITY_MPS2 * np.array(pose.up))
    resting = ImuSample(time_s=0, specific_force_mps2=force_mps2, rates_radps=(0, 0, 0))
    port.play_imu(iter([resting]), port.now_s())
    if port.plant.imu:
        port.plant.imu.ideal = False


def measure_pose(bench: Workshop) -> Array | None:
    """The mean reading, or None if the chip was moving."""
    bench.watch(_SETTLE_S)
    records = bench.watch(_MEASURE_S)
    readings = bench.readings(records)
    if len(readings) < 0.9 * len(records):
        raise BoardError(
            f"The IMU gave {len(readings)} readings in {len(records)} ticks. A wire may have come "
            "loose as it was turned: check with `seatloop doctor`, then calibrate again."
        )
    return readings.mean(axis=0) if is_still(readings) else None


def solve(readings: dict[Pose, Array]) -> tuple[Fit, Calibration]:
    # A steady rotation passes the stillness test, so compare each pose's rates with the others'.
    rates_radps = np.array([reading[3:] for reading in readings.values()])
    offset_radps = np.median(rates_radps, axis=0)
    turning_radps = np.linalg.norm(rates_radps - offset_radps, axis=1)
    if turning_radps.max() > _MAX_TURNING_RADPS:
        raise InputError(
            f"The IMU was turning at {degrees(turning_radps.max()):.1f} degrees a second in pose "
            f"{turning_radps.argmax() + 1}. Calibrate again, and let it rest in each."
        )
    fit = fit_poses(list(readings.values()))
    mounting = find_mounting(*(fit.corrected(readings[p]) for p in (IN_PLACE, FRONT_UP, LEFT_UP)))
    return fit, fit.calibration(mounting, as_vector(np.array(mounting) @ offset_radps))


def save(board: Board, profile: Profile, calibration: Calibration) -> bool:
    """Store the calibration and read it back. That resets the session, so close `board` next.

    Returns True if it took two tries, which happens if the board restarts during the save.
    """
    try:
        _store(board, profile, calibration)
    except BoardError:
        try:
            board.port.set_baud(BOOT_BAUD)
            _store(Board(board.port), profile, calibration)
        except (BoardError, OSError) as error:
            raise BoardError(
                f"The calibration couldn't be saved, and the board keeps the one it had. {error}"
            ) from error
        return True
    return False


def _store(board: Board, profile: Profile, calibration: Calibration) -> None:
    board.configure(profile, calibration)
    board.command(wire.SAVE_CALIBRATION)
    if board.ask(wire.HELLO, wire.PROTOCOL_VERSION)["calibration"] != calibration.to_words():
        raise BoardError("It read back wrong. Check that the flash has room (`mpremote df`).")
