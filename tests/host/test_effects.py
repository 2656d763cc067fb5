"""Road effects, from a game's fields to a replay."""

from math import tau

import numpy as np
import pytest
from pytest import approx

from seatloop.effects.mixer import mixer_for
from seatloop.errors import ProfileError
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.samples import Surface
from seatloop.ticks.readings import Reader
from seatloop_sim import MANOEUVRES
from support.captures import accelerations, circling, decode, f1, f1_header, laid_out, lfs
from support.commands import seatloop, summary_in, trace_in
from support.recordings import recording
from support.twins import pushed

HEAVE, ROLL, PITCH = range(3)
QUICK = [f"--set={each}" for each in ("board.rate_hz=250", "safety.ramp_s=0.2", "imu.rest_s=0.1")]


def shaken(effect, fields_at, seconds=2):
    """Heave, roll and pitch at 100 Hz."""
    changes = (f"effects.{effect}=1", "effects.band_hz=6")
    reader = Reader(mixer_for(load_profile("pico", "four-post", overrides=changes)))
    times_s = np.arange(100 * seconds) / 100
    samples = (pushed(t, **{"forward_speed_mps": 30} | fields_at(t)) for t in times_s)
    return np.array([reader.read(sample).effects for sample in samples])


@pytest.mark.parametrize("effect", ["kerb", "road", "gear_change", "lock_up", "wheelspin"])
def test_an_effect_is_silent_in_plain_driving_and_for_a_game_that_lacks_its_input(effect):
    plain = {"gear": 3, "rpm": 5000, "slip": (0.05, -0.05) * 2, "suspension_m": (0.1,) * 4}
    for fields in ({}, plain | {"surface": (Surface.ROAD,) * 4}):
        assert not shaken(effect, lambda _, fields=fields: fields).any()


@pytest.mark.parametrize(
    ("effect", "fields", "axis"),
    [
        ("lock_up", {"slip": (-1, 0, 0, 0)}, PITCH),
        ("wheelspin", {"slip": (0, 0, 1, 1)}, ROLL),
        ("kerb", {"surface": (Surface.KERB,) * 4}, HEAVE),
    ],
)
def test_a_rumble_is_on_its_own_axis_at_the_top_of_the_band(effect, fields, axis):
    shakes = shaken(effect, lambda _: fields)[100:]
    assert np.abs(np.fft.rfft(shakes[:, axis])).argmax() == 6
    assert not np.delete(shakes, axis, axis=1).any()


def test_a_bump_under_the_left_wheels_lifts_the_left_side():
    shakes = shaken("road", lambda t: {"suspension_m": (0.03 * min(t, 0.1), 0) * 2})
    assert shakes[5, HEAVE] > 0 < shakes[5, ROLL]


def test_a_gear_change_through_neutral_is_one_nod():
    pitches = shaken("gear_change", lambda t: {"gear": 2 if t < 0.5 else 0 if t < 0.6 else 3})[:, 2]
    assert not pitches[:60].any()
    assert 60 < pitches.argmax() < pitches.argmin() < 90
    assert abs(pitches[130:]).max() < pitches.max() / 20


def test_an_unknown_effect_is_refused_with_the_known_ones():
    with pytest.raises(ProfileError, match=r"no effect 'curb'.*kerb"):
        load_profile(overrides=["effects.curb=1"])


@pytest.mark.slow
def test_an_effect_from_a_builders_package_is_checked_and_replayed(tmp_path):
    (tmp_path / "idle.py").write_text(
        "from math import sin\n"
        "from seatloop.effects import Effect, Shake\n"
        "class Idle(Effect):\n"
        "    def shake(self, sample, interval_s):\n"
        f"        return Shake(heave=sin({tau} * 4 * sample.time_s) * (sample.rpm > 0))\n"
    )
    (info := tmp_path / "idle-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: idle\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[seatloop.effects]\nidle = idle:Idle\n")
    where = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path)}}
    options = ("--rig", "four-post", "--set=effects.idle=1", "--set=cueing.gain=0", *QUICK)
    assert (
        seatloop(
            "check", "car", "--start", 4, "--end", 6, *options, "--out", "a", **where
        ).returncode
        == 0
    )
    assert seatloop("check", "a/run.mcap", *QUICK, "--out", "b", **where).returncode == 0
    first, replay = (trace_in(tmp_path / name)["heave_mm"] for name in "ab")
    assert max(first) > 0.5
    assert replay[:450] == first[:450]


@pytest.mark.long
@pytest.mark.parametrize("rig", ["seat-mover-wiper", "stewart"])
def test_every_effect_agrees_with_the_reference_on_a_real_lap(tmp_path, rig):
    names = ("kerb", "road", "gear_change", "lock_up", "wheelspin")
    options = ("--rig", rig, "--end", 40, *(f"--set=effects.{name}=2" for name in names))
    seatloop("check", recording("games/pcars1-dubai.pcap"), *options, "--out", tmp_path)
    assert summary_in(tmp_path)["failure"] is None


def assert_wheels_follow_the_forces(samples):
    """Cornering loads the outer wheels, braking the front ones, and tyres slip as they pull."""
    samples, forces = zip(*accelerations(samples), strict=True)
    forward, left, _ = np.clip(forces, -20, 20).T
    springs = np.array([sample.suspension_m for sample in samples])
    slips = np.array([sample.slip or (0,) * 4 for sample in samples]).clip(-0.3, 0.3)
    assert np.corrcoef(left, springs @ [-1, 1, -1, 1])[0, 1] > 0.8
    assert np.corrcoef(forward, springs @ [-1, -1, 1, 1])[0, 1] > 0.6
    assert np.corrcoef(forward, slips.mean(axis=1))[0, 1] > 0.6
    assert 0.02 < np.ptp(springs) < 0.3
    assert {2, 3, 4} <= {sample.gear for sample in samples} <= set(range(-1, 9))
    assert 5000 < max(sample.rpm for sample in samples) < 15_000


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    "name",
    ["dirt1-teleport-and-hit.pcap", "ac-monza.pcap", "pcars1-dubai.pcap", "forza-laguna-seca.csv"],
)
def test_a_real_laps_wheels_follow_its_forces(name):
    assert_wheels_follow_the_forces(open_recording(recording(f"games/{name}")).samples())


@pytest.mark.slow
def test_the_built_in_cars_wheels_follow_its_forces():
    assert_wheels_follow_the_forces(MANOEUVRES["lap"](seed=0))
    assert any(Surface.KERB in sample.surface for sample in MANOEUVRES["kerbs"](seed=0))


def test_f1s_other_packets_bring_its_gear_and_wheels_with_the_rear_ones_first():
    record = 29 + 19 * 60
    car = laid_out(
        1352, f1_header(6, 0), (record + 15, "bH", 5, 11000), (record + 56, "4B", 1, 0, 7, 0)
    )
    wheels = laid_out(237, f1_header(13, 0), (29, "4f", 10, 20, 30, 40), (93, "4f", 0.5, 0, -1, 0))
    (sample,), _ = decode("f1", [(0, car), (0, wheels), (0, f1(circling(0)))])
    assert (sample.gear, sample.rpm, sample.slip) == (5, 11000, (-1, 0, 0.5, 0))
    assert sample.suspension_m == approx((0.03, 0.04, 0.01, 0.02))
    assert sample.surface == ("loose", "road", "kerb", "road")


def test_a_bad_number_among_the_wheels_costs_only_the_effects():
    fields = (0, "4s", b"LFST"), (8, "64s", lfs(circling(1))), (92, "B3xf", 3, 100 * tau)
    for wheel, expected in ((0.05, approx(0.05)), (float("nan"), None)):
        (sample,), _ = decode("lfs", [(0, laid_out(272, *fields, (112, "f", wheel)))])
        assert (sample.gear, sample.rpm) == (2, approx(6000))
        assert (sample.suspension_m and sample.suspension_m[2]) == expected


@pytest.mark.parametrize("name", ["ac-monza.pcap", "racechrono-lap.csv"])
def test_a_derived_yaw_rate_adds_up_to_the_turning_of_the_path(name):
    samples = [s for s in open_recording(recording(f"games/{name}")).samples() if s.rates_radps]
    samples = [sample for sample in samples if sample.forward_speed_mps > 10]
    times_s, rates = np.transpose([(sample.time_s, sample.rates_radps[2]) for sample in samples])
    if samples[0].position_m:
        x, y, _ = np.gradient([sample.position_m for sample in samples], axis=0).T
        headings = np.unwrap(np.arctan2(y, x))
    else:
        headings = np.unwrap([sample.yaw_rad for sample in samples])
    turned = np.cumsum(rates * np.diff(times_s, prepend=times_s[0]))
    derived, true = (np.diff(each[::100]) for each in (turned, headings))
    assert np.median(np.abs(derived - true)) < 0.02
    bends = np.abs(true) > 0.1
    assert np.median(derived[bends] / true[bends]) == approx(1, abs=0.1)
    assert np.abs(rates).max() <= 2
