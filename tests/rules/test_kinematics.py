"""Check values are from the closed-form solutions, cross-checked with two other programs."""

from math import radians, sin

import pytest
from pytest import approx

from seatloop.reference import Kinematics
from support.twins import FirmwareTwin, profile_with

from seatloop_fw.stages import legs  # isort: skip


def by_reference(profile, pose):
    return Kinematics(profile.rig).solve(pose)


def by_firmware(profile, pose, scale=1):
    twin = FirmwareTwin(profile)
    scaled = [part / profile.rig.unit_mm for part in pose[:3]] + list(pose[3:])
    twin.put("pose_q22", [round(part * 2**22) for part in scaled])
    twin.put("load_q14", [2 << 14])  # as the last tick might have left it
    twin.put("scale_q14", [round(scale * 2**14)])
    legs.step(twin.pipeline.legs, twin.signals)
    targets = twin.get("target_q14", profile.actuator_count)
    return [target * profile.rig.travel for target in targets], twin.get("load_q14")[0]


@pytest.fixture(params=[(by_firmware, 0.025), (by_reference, 0.001)], ids=["firmware", "reference"])
def check(request):
    solve, tolerance = request.param

    def check(rig, overrides, pose, expected):
        pose = (*pose[:3], *map(radians, pose[3:]))
        positions, strain = solve(profile_with(*overrides, rig=rig), pose)
        assert (strain > 1) == (None in expected)
        for position, wanted in zip(positions, expected, strict=True):
            assert wanted is None or position == approx(wanted, abs=tolerance)

    return check


@pytest.mark.parametrize(
    ("roll", "pitch", "cranks"),
    [
        (0, 0, [0, 0]),
        (0, 5, [26.593, 26.593]),
        (0, -5, [-26.467, -26.467]),
        (5, 0, [16.963, -16.948]),
        (4, -3, [-1.642, -30.071]),
        (8, 8, [None, 13.509]),
    ],
)
def test_the_seat_mover(check, roll, pitch, cranks):
    check("seat-mover", [], (0, 0, 0, roll, pitch, 0), cranks)


def test_posts(check):
    pose = (0, 0, 10, 2, -1.5, 0)
    check("four-post", [], pose, [33.555, 12.622, 7.378, -13.555])
    check("three-post", [], pose, [25.706, 9.996, -10.937])


HEXAPOD = [  # pose, crank angles, and the lengths of linear legs
    ((0, 0, 0, 0, 0, 0), [0] * 6, [134.332] * 6),
    ((0, 0, 10, 0, 0, 0), [24.095] * 6, [143.437] * 6),
    (
        (10, 0, 0, 0, 0, 0),
        [-7.460, -7.460, 7.082, 3.532, 3.532, 7.082],
        [131.308, 131.308, 138.600, 134.103, 134.103, 138.600],
    ),
    (
        (0, 0, 0, 5, 0, 0),
        [-12.267, 12.408, 15.577, 2.826, -2.726, -14.829],
        [129.459, 139.121, 140.328, 135.450, 133.261, 128.487],
    ),
    (
        (0, 0, 0, 0, 5, 0),
        [-10.079, -10.079, -5.513, 16.231, 16.231, -5.513],
        [130.362, 130.362, 132.138, 140.554, 140.554, 132.138],
    ),
    ((0, 0, 0, 0, 0, 5), [-4.806, 6.131] * 3, [131.511, 137.458] * 3),
    (
        (5, -3, 4, 3, -4, 6),
        [1.345, 28.949, 21.906, 10.552, -10.932, 14.747],
        [134.358, 145.287, 142.184, 138.647, 127.698, 141.734],
    ),
    ((0, 0, 30, 0, 0, 0), [None] * 6, [161.964] * 6),
]
DESK_SIZE = [
    "rig.base_radius_mm=100",
    "rig.platform_radius_mm=80",
    "rig.height_mm=121.4558",
    "rig.stroke_mm=100",
]


@pytest.mark.parametrize(("pose", "cranks", "lengths"), HEXAPOD)
def test_the_stewart_platform(check, pose, cranks, lengths):
    check("stewart", ["rig.head_mm=[0, 0, 0]"], pose, cranks)
    extensions = [length - 134.3322 for length in lengths]
    check("stewart-linear", ["rig.head_mm=[0, 0, 0]", *DESK_SIZE], pose, extensions)


def test_the_centre_of_rotation_is_the_head(check):
    # Pitching about a point 100 mm up is pitching about the platform, moved to keep it still.
    moved = (-8.7156, 0, 0.3805, 0, radians(5), 0)
    expected, _ = by_reference(profile_with("rig.head_mm=[0, 0, 0]", rig="stewart"), moved)
    check("stewart", ["rig.head_mm=[0, 0, 100]"], (0, 0, 0, 0, 5, 0), expected)


def test_a_crank_that_is_not_level_at_neutral_still_starts_from_zero(check):
    check("seat-mover", ["rig.rod_mm=492"], (0, 0, 0, 0, 0, 0), [0, 0])


def test_the_firmwares_series_hold_at_its_largest_angles():
    profile, pose = profile_with(rig="stewart-linear"), (20, -30, 10, 0.45, -0.2, 0.45)
    assert by_firmware(profile, pose)[0] == approx(by_reference(profile, pose)[0], abs=0.1)


@pytest.mark.parametrize("pitch_deg", [10.6, 11, 14, -10.4, -10.8, -14])
def test_near_and_past_dead_centre_a_crank_stops_short_of_it_and_says_how_far(pitch_deg):
    profile, pose = profile_with(), (0, 0, 0, 0, radians(pitch_deg), 0)
    (cranks_deg, strain), expected = by_firmware(profile, pose), by_reference(profile, pose)
    assert cranks_deg == approx(expected[0], abs=0.1)
    assert strain == approx(expected[1], abs=0.002)


def test_a_pose_that_was_scaled_down_reports_its_strain_well_before_dead_centre():
    profile, pose = profile_with(), (0, 0, 0, 0, radians(7), 0)
    assert by_firmware(profile, pose, 0.8)[1] == approx(by_reference(profile, pose)[1], abs=0.002)


@pytest.mark.parametrize("roll_rad", [0.00101, 0.00203, 0.00305, 0.00407])
def test_a_short_stroke_on_a_wide_frame_keeps_its_precision_while_it_heaves(roll_rad):
    posts = "rig.posts_mm=[[200, 450], [200, -450], [-200, 450], [-200, -450]]"
    limits = [f"cueing.{cue}.limit_deg=0.2" for cue in ("roll", "pitch", "roll_tilt", "pitch_tilt")]
    short = ("rig.stroke_mm=20", "cueing.heave.limit_mm=9")
    profile = profile_with(posts, *short, *limits, rig="four-post")
    front_left_mm = by_firmware(profile, (0, 0, 5, roll_rad, 0, 0))[0][0]
    assert front_left_mm == approx(5 + 450 * sin(roll_rad), abs=0.001)
