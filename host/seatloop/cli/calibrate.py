"""`seatloop calibrate`."""

from math import degrees
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import Keyboard, open_keyboard
from seatloop.cli.options import Setup, refuse, with_setup_but_results
from seatloop.errors import BoardError, InputError

if TYPE_CHECKING:
    from seatloop.board.client import Board
    from seatloop.commission.bench import Array, Workshop
    from seatloop.commission.calibrating import Pose
    from seatloop.commission.fitting import Fit
    from seatloop.profile import Profile
    from seatloop.ticks.calibration import Calibration

_TRIES = 5


@click.command()
@click.option(
    "--from",
    "recording",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Fit the poses in a recording. The result goes to a board only with --port.",
)
@with_setup_but_results
def calibrate(setup: Setup, recording: Path | None) -> None:
    """Find the IMU's offsets, gains and mounting from eight poses, and store them on the board."""
    if recording and not setup.port:
        refuse("firmware", "faults", because="without --port, no board is used")
    if recording:
        _from_file(setup, recording)
    else:
        _from_poses(setup)


def _from_file(setup: Setup, path: Path) -> None:
    from seatloop.commission.bench import begin_faults
    from seatloop.commission.fitting import fit_poses
    from seatloop.commission.pose_files import read_poses
    from seatloop.ticks.calibration import Calibration

    profile, found = setup.profile(), read_poses(path)
    for warning in found.warnings:
        click.echo(f"Warning: {warning}", err=True)
    fit = fit_poses(found.poses)
    _show(fit)
    if not setup.port:
        click.echo("Nothing was stored. Add --port auto to put this on the board.")
        return
    with setup.connect(profile) as board:
        begin_faults(board)
        kept = board.identity.calibration or Calibration()  # a file says nothing of the mounting
        _save(board, profile, fit.calibration(kept.mounting, kept.gyroscope_offset_radps))


def _from_poses(setup: Setup) -> None:
    from seatloop.commission.bench import Workshop, begin_faults
    from seatloop.commission.calibrating import POSES, solve
    from seatloop.commission.doctor import missing_imu
    from seatloop.rotations import to_angles

    profile = setup.profile()
    with setup.connect(profile, "auto") as board, open_keyboard() as keyboard:
        begin_faults(board)
        bench = Workshop(board)
        bench.start(profile)
        if problem := missing_imu(board, profile):
            raise BoardError(f"There is no IMU to calibrate. {problem.detail} {problem.remedy}")
        click.echo(
            f"Take the {board.imu['name']} off the rig, and note which of its edges will face "
            "forward and which left. Only the last pose has to be exact. The outputs stay off."
        )
        readings = {}
        for number, pose in enumerate(POSES, 1):
            click.echo(f"{number} of {len(POSES)}: {pose.instruction}.")
            readings[pose] = _take_pose(bench, keyboard, pose)
        bench.finish()
        fit, calibration = solve(readings)
        _show(fit)
        roll, pitch, yaw = (degrees(angle) for angle in to_angles(calibration.mounting))
        click.echo(f"Mounting  roll {roll:+.1f}, pitch {pitch:+.1f}, yaw {yaw:+.1f} degrees")
        rates = ", ".join(f"{degrees(rate):+.2f}" for rate in calibration.gyroscope_offset_radps)
        click.echo(f"Gyroscope {rates} degrees a second at rest")
        _save(board, profile, calibration)


def _take_pose(bench: "Workshop", keyboard: Keyboard, pose: "Pose") -> "Array":
    from seatloop.commission.calibrating import measure_pose, turn_simulated_chip
    from seatloop_sim import SimulatedPort

    for _ in range(_TRIES):
        if isinstance(bench.board.port, SimulatedPort):
            turn_simulated_chip(bench.board.port, pose)
        else:
            keyboard.forget()
            click.echo("  Let go of it, and press Enter.")
            while (key := keyboard.wait(bench.poll)) != "\n":
                if key is None:
                    raise InputError(
                        "The input ended before the last pose, so nothing was stored. Run "
                        "`seatloop calibrate` at a terminal."
                    )
        if (reading := measure_pose(bench)) is not None:
            return reading
        click.echo("  It was moving.")
    raise InputError(
        f"The IMU was moving on all {_TRIES} tries, so nothing was stored. Rest it against "
        "something on a steady table, with its wires slack, and calibrate again."
    )


def _show(fit: "Fit") -> None:
    click.echo(f"Offset    {', '.join(f'{1000 * part:+.1f}' for part in fit.offset_g)} mg")
    click.echo(f"Gain      {', '.join(f'{part:.4f}' for part in fit.gain)}")
    click.echo(f"At rest   1 g within {100 * fit.misfit:.2f} % in all {len(fit.rest_g)} poses")


def _save(board: "Board", profile: "Profile", calibration: "Calibration") -> None:
    from seatloop.commission.bench import require_faults_took_effect
    from seatloop.commission.calibrating import save

    if save(board, profile, calibration):
        click.echo("Warning: the first try at saving failed. Check the board's supply.", err=True)
    require_faults_took_effect(board)
    click.echo("Stored on the board, and read back.")
