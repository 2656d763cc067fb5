from math import radians

import numpy as np
import pytest

from seatloop import rotations
from seatloop.board.client import Board, BoardStoppedError
from seatloop.commission import calibrating
from seatloop.commission.calibrating import FRONT_UP, POSES, Pose
from seatloop.commission.fitting import fit_poses, is_still
from seatloop.commission.pose_files import read_poses
from seatloop.errors import InputError
from seatloop.profile import load_profile
from seatloop.samples import GRAVITY_MPS2, ImuSample
from seatloop.ticks.calibration import Calibration
from seatloop_fw import wire
from seatloop_sim.faults import Fault
from support.benches import bench_for
from support.commands import seatloop
from support.recordings import recording

OFFSET_G, GAIN = np.array([0.04, -0.02, -0.11]), np.array([0.98, 1.01, 1.03])
UPS = np.array([pose.up for pose in POSES])


def read(ups):
    return list(np.array(ups) * GAIN + OFFSET_G)


def guided_readings(mounting=rotations.IDENTITY):
    ups = UPS @ np.array(mounting)
    return {pose: np.r_[force, 0, 0, 0] for pose, force in zip(POSES, read(ups), strict=True)}


def write_poses(path, header, scale, with_time):
    """Two seconds in each pose at 100 Hz, with a shaky half second after it."""
    noise = np.random.default_rng(0)
    rows = np.concatenate(
        [
            pose + noise.normal(0, size_g, (count, 3))
            for pose in read(UPS)
            for size_g, count in ((0.004, 200), (0.2, 50))
        ]
    )
    rows = np.c_[np.arange(len(rows)) / 100, rows * scale] if with_time else (rows * scale).round()
    np.savetxt(path, rows, "%.4f", ",", header=header, comments="")
    return path


def test_a_real_mpu6050_gives_the_offsets_and_gains_published_with_it():
    poses = read_poses(recording("imu/mpu6050-ten-poses.csv")).poses
    fit = fit_poses(poses)
    assert len(poses) == 10
    assert fit.offset_g == pytest.approx((0.0426, -0.0220, -0.1120), abs=0.003)
    assert fit.gain == pytest.approx((0.995, 1.003, 1.021), abs=0.002)
    assert [np.linalg.norm(fit.corrected(pose)) for pose in poses] == pytest.approx(
        [1] * 10, abs=0.005
    )


@pytest.mark.parametrize(
    ("header", "scale", "with_time"),
    [("ax,ay,az", 4096, False), ("time_s,ax_mps2,ay_mps2,az_mps2", GRAVITY_MPS2, True)],
)
def test_poses_are_found_in_counts_and_in_our_own_csv(tmp_path, header, scale, with_time):
    fit = fit_poses(read_poses(write_poses(tmp_path / "a.csv", header, scale, with_time)).poses)
    assert fit.offset_g == pytest.approx(OFFSET_G, abs=0.001)
    assert fit.gain == pytest.approx(GAIN, abs=0.001)


def test_columns_with_no_unit_that_are_not_counts_are_refused(tmp_path):
    with pytest.raises(InputError, match="have no unit"):
        read_poses(write_poses(tmp_path / "a.csv", "ax,ay,az", 1000, False))


def test_a_file_is_stored_only_on_a_board_that_is_named(tmp_path):
    path = write_poses(tmp_path / "a.csv", "ax,ay,az", 16384, False)
    assert "Nothing was stored" in seatloop("calibrate", "--from", path).stdout
    assert "Stored on the board" in seatloop("calibrate", "--from", path, "--port", "sim://").stdout


@pytest.mark.parametrize(
    ("poses", "complaint"),
    [
        (read(UPS[:5]), "needs 6"),
        (read([UPS[-1]] * 8), "don't determine"),
        (read([(np.cos(a), np.sin(a), 0) for a in range(8)]), "z axis"),
        ([*read(UPS[:6]), *read(1.05 * UPS[6:7]), *read(UPS[7:])], "No offsets and gains fit"),
        ([pose / 2 for pose in read(UPS)], "gain of 0.49"),
    ],
)
def test_poses_that_cannot_give_a_sound_fit_are_refused(poses, complaint):
    with pytest.raises(InputError, match=complaint):
        fit_poses(poses)


@pytest.mark.parametrize("angles_deg", [(0, 0, 45), (180, 0, 90), (20, -35, 160)])
def test_any_mounting_is_found_and_every_pose_then_reads_as_it_lay(angles_deg):
    mounting = rotations.from_angles(*map(radians, angles_deg))
    readings = guided_readings(mounting)
    _, found = calibrating.solve(readings)
    assert np.array(found.mounting) == pytest.approx(np.array(mounting), abs=1e-6)
    for pose, reading in readings.items():
        corrected = np.array(found.accelerometer) @ reading[:3] - found.accelerometer_offset_g
        assert corrected == pytest.approx(pose.up, abs=1e-6)


def test_front_and_back_mixed_up_are_refused():
    readings = guided_readings()
    readings[FRONT_UP], readings[POSES[1]] = readings[POSES[1]], readings[FRONT_UP]
    with pytest.raises(InputError, match="which edge is the front"):
        calibrating.solve(readings)


def test_a_steady_turn_in_one_pose_is_refused():
    readings = guided_readings()
    readings[POSES[4]][5] = radians(5)
    with pytest.raises(InputError, match=r"turning at 5\.0 degrees a second in pose 5"):
        calibrating.solve(readings)


def test_a_slow_tilt_is_not_rest():
    noise = np.random.default_rng(0).normal(0, 0.005, (1000, 3))
    assert is_still(noise)
    assert not is_still(noise + np.linspace(0, radians(1.5), 1000)[:, None] * (1, 0, 0))


@pytest.mark.slow
def test_a_simulated_chip_mounted_on_its_side_has_its_own_errors_found_and_stored():
    profile = load_profile("esp32")
    mounting = np.array(rotations.from_angles(radians(90), 0, radians(30)))
    with bench_for(profile, "sim://?seed=3&imu=lsm6ds3") as (bench, plant):
        port, readings = bench.board.port, {}
        bench.start(profile)
        for pose in POSES:
            calibrating.turn_simulated_chip(port, Pose("", tuple(pose.up @ mounting)))
            readings[pose] = calibrating.measure_pose(bench)
        fit, calibration = calibrating.solve(readings)

        shaken = (
            ImuSample(time_s=n / 20, specific_force_mps2=(n % 2, 0, 9.8), rates_radps=(0, 0, 0))
            for n in range(40)
        )
        port.play_imu(shaken, port.now_s())
        assert calibrating.measure_pose(bench) is None

        bench.finish()
        assert not calibrating.save(bench.board, profile, calibration)
        port.board.reset()
        stored = Board(port).identity.calibration
    errors = plant.imu.errors
    assert fit.offset_g == pytest.approx(
        np.divide(errors.accel_offset_mps2, GRAVITY_MPS2), abs=1e-3
    )
    assert fit.gain == pytest.approx(errors.accel_gain, abs=1e-3)
    assert np.array(stored.mounting) == pytest.approx(mounting, abs=2e-3)
    assert stored.gyroscope_offset_radps == pytest.approx(
        mounting @ errors.gyro_offset_radps, abs=1e-3
    )


@pytest.mark.slow
def test_a_power_cut_in_mid_write_keeps_the_old_calibration_and_a_save_outlives_one():
    profile = load_profile()
    old, new = (Calibration(accelerometer_offset_g=(size, 0, 0)) for size in (0.125, 0.25))
    with bench_for(profile) as (bench, _):
        port = bench.board.port
        calibrating.save(bench.board, profile, old)
        board = Board(port)
        port.faults.add(Fault("power-cut-in-write", 0))
        board.configure(profile, new)
        with pytest.raises(BoardStoppedError):
            board.command(wire.SAVE_CALIBRATION)
        board = Board(port)
        assert board.identity.calibration == old

        port.faults.add(Fault("power-cut-in-write", 0))
        assert calibrating.save(board, profile, new)
        assert Board(port).identity.calibration == new
        port.faults.require_effect()


@pytest.mark.slow
def test_the_command_turns_a_simulated_chip_by_itself():
    result = seatloop("calibrate", "--port", "sim://", "--board", "esp32")
    assert result.returncode == 0
    assert "in all 8 poses" in result.stdout
    assert "Stored on the board" in result.stdout
