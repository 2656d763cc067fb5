"""The block is held to OpenXR-MotionCompensation's layout, and its pose to the simulated rig's."""

import mmap
import struct
import sys
from dataclasses import replace
from math import degrees, radians

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from seatloop.drive.drive import Command
from seatloop.drive.playback import Playback
from seatloop.drive.vr import BLOCK_BYTES, Block, packed, reader_settings
from seatloop.inputs import open_recording
from seatloop.inputs.timing import part_of
from seatloop.profile import load_profile
from seatloop.run.choices import Choices, open_input
from seatloop.ticks.states import State
from support.commands import seatloop
from support.driving import QUICK_RAMPS, stepped
from support.poses import driven_with_vr, watching
from support.recordings import recording

LAPS = ["games/dirt2-clean.pcapng", "games/ac-monza.pcap", "more-games/gt7-lap-c.pcap"]
POSE = (5, -3, 4, radians(3), radians(-4), radians(6))
QUICK_HOMING = ("actuators.wake_s=0.01", "actuators.homing_speed=50")


def stretch_of(name, start_s=20, seconds=20):
    lap = open_recording(recording(name))
    samples = list(part_of(lap.samples(), start_s, start_s + seconds))
    return replace(lap, samples=lambda: (replace(s, time_s=s.time_s - start_s) for s in samples))


def slalom(rig, *changes):
    overrides = (*QUICK_RAMPS, *(QUICK_HOMING if "post" in rig else ()), *changes)
    return open_input(Choices(rig=rig, overrides=overrides), "car:slalom")


def test_the_block_holds_the_readers_own_numbers_and_decodes_to_the_pose():
    sway, surge, heave, yaw, roll, pitch = numbers = struct.unpack("<6d", packed(POSE))
    assert numbers == pytest.approx((3.3096, 4.9267, 3.8437, 6, 3, 4), abs=1e-4)
    # As the reader does, in its own axes: x right, y up and z back.
    turn = Rotation.from_euler("YXZ", [yaw, pitch, -roll], degrees=True)
    assert turn.as_quat() == pytest.approx((0.033471, 0.053198, -0.027951, 0.997631), abs=1e-6)
    assert turn.apply([sway, heave, -surge]) == pytest.approx((3, 4, -5))


def test_the_readers_offsets_lead_from_the_head_to_the_centre_of_rotation():
    changes = ("rig.pivot_mm=[100, 0]", "payload.head_mm=[-50, 20, 900]")
    settings = reader_settings(load_profile(rig="four-post-step", overrides=changes))
    assert "type = flypt\noffset_forward = 15\noffset_down = 90\noffset_right = 2\n" in settings


@pytest.mark.long
@pytest.mark.parametrize("name", LAPS)
def test_on_a_real_lap_it_has_a_third_of_the_commands_error_or_less(name, tmp_path):
    lap = stretch_of(name)
    profile = load_profile(rig="seat-mover-wiper", game=lap.game)
    assert profile.plant.dead_band >= 0.5
    watch = driven_with_vr(lap, profile, tmp_path, 12)
    assert watch.error_deg(watch.written) < min(0.15, watch.error_deg(watch.commanded) / 3)


@pytest.mark.long
@pytest.mark.parametrize(
    ("rig", "url"),
    [
        ("four-post-step", "sim://"),
        ("four-post-step", "sim://?imu=none"),
        ("seat-mover-wiper", "sim://?imu=none"),
        ("four-post-full", "sim://"),
    ],
)
def test_it_beats_the_command_on_step_drives_and_with_no_imu(rig, url, tmp_path):
    lap = stretch_of(LAPS[0])
    profile = load_profile(rig=rig, game=lap.game, overrides=QUICK_HOMING * ("post" in rig))
    watch = driven_with_vr(lap, profile, tmp_path, 5, url=url)
    assert watch.error_deg(watch.written) < min(0.15, watch.error_deg(watch.commanded) / 2)
    assert np.std(np.subtract(*np.transpose(watch.heights_mm))) < 0.5


@pytest.mark.long
def test_it_looks_ahead_by_what_it_is_told(tmp_path):
    lap = stretch_of(LAPS[0])
    profile = load_profile(rig="seat-mover-wiper", game=lap.game)
    watch = driven_with_vr(lap, profile, tmp_path, 5, ahead_s=0.03)
    # Without looking ahead, the best that it could do is the true pose of the moment.
    assert watch.error_deg(watch.written, 30) < watch.error_deg(watch.true, 30) / 2


@pytest.mark.slow
def test_the_gyroscope_shows_what_the_profile_does_not_know(tmp_path):
    """The servos are far slower than their profile says."""
    lap, profile = slalom("seat-mover")
    world = slalom("seat-mover", "plant.lag_s=0.06")[1]
    errors = {}
    for imu in ("mpu6050", "none"):
        watch = driven_with_vr(
            lap, profile, tmp_path / imu, 4, url=f"sim://?imu={imu}", world=world
        )
        errors[imu] = watch.error_deg(watch.written)
    assert errors["mpu6050"] < 0.8 * errors["none"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["park", "stop", "drive-alarm"])
def test_it_goes_on_through_parking_and_faults(ending, tmp_path):
    feed = Playback(*slalom("four-post-step"))
    with (
        mmap.mmap(-1, BLOCK_BYTES) as memory,
        stepped(feed, tmp_path, vr=Block(memory, 0)) as bench,
    ):
        bench.start().until(lambda: abs(degrees(bench.plant.platform.pose[3])) > 0.8)
        watch = watching(bench, memory)
        if ending == "drive-alarm":
            bench.plant.actuators[0].suffer(ending)
        else:
            bench.drive.tell(Command(ending))
        bench.until(lambda: bench.session.state in (State.DISARMED, State.FAULT))
        bench.wait(1.5)
    written_mm, true_mm = watch.heights_mm[-1]
    assert (true_mm < -40) == (ending != "stop")
    assert written_mm == pytest.approx(true_mm, abs=4)  # released, it lies on its stops
    assert watch.error_deg(watch.written, part=slice(-100, None)) < 0.4


@pytest.mark.slow
def test_the_command_writes_a_file_and_spares_one_that_is_not_a_block(tmp_path):
    arguments = ["drive", "--from", "car:slalom", "--rig", "four-post-step", "--seconds", 0.2]
    result = seatloop(*arguments, "--vr-map", "pose", cwd=tmp_path)
    assert "type = flypt" in result.stderr
    block = (tmp_path / "pose").read_bytes()
    assert (len(block), any(block[48:])) == (4096, False)
    assert struct.unpack_from("<6d", block) == pytest.approx((0, 0, -47, 0, 0, 0), abs=0.5)

    (tmp_path / "notes.txt").write_text("mine")
    result = seatloop(*arguments, "--vr-map", "notes.txt", cwd=tmp_path)
    assert (result.returncode, (tmp_path / "notes.txt").read_text()) == (2, "mine")
    assert "no --vr" in seatloop(*arguments, "--vr-ahead-ms", 20, cwd=tmp_path).stderr
    if sys.platform != "win32":
        assert "--vr-map FILE" in seatloop(*arguments, "--vr", cwd=tmp_path).stderr
