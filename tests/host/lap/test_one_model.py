"""The host's model against the simulator, which was written apart from it."""

from itertools import product
from math import tau

import numpy as np
import pytest
from pytest import approx

from seatloop.lap import player
from seatloop.lap.following import course_of, judged
from seatloop.lap.model import model_of
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from support.checks import bends
from support.commands import seatloop, summary_in
from support.laps import lap_of, motor
from support.recordings import recording
from support.twins import pushed

LAPS = [
    ("games/dirt2-clean.pcapng", 40, 58),
    ("games/ac-monza.pcap", 30, 48),
    ("more-games/gt7-lap-c.pcap", 10, 28),
]
WIPER = "seat-mover-wiper"
RIGS = {
    **{name: (name, ()) for name in shipped_names("rig")},
    "friction and load": (WIPER, ("plant.friction_duty=0.15", "plant.load_duty=0.1")),
    "off balance": (WIPER, (*motor(52, 60, 25, 4), "payload.center_mm=[-60, 20, 350]")),
    "overloaded": (WIPER, (*motor(51, 23, 10, 2.5), "cueing.swing_g=none")),
}


@pytest.mark.slow
@pytest.mark.parametrize("rig", [WIPER, "four-post-step"])
def test_the_machine_code_does_what_the_python_does(rig, monkeypatch):
    profile = load_profile("pico", rig, overrides=["effects.road=1", "cueing.gain=3"])
    samples = bends(1.6)
    samples[60] = pushed(1.2, -20)
    tape = next(lap_of(samples).tapes(profile))
    quick = player.Player(profile).play(tape)
    monkeypatch.setattr(player, "frozen", lambda thing: thing)
    for name in ("_command", "_follow"):
        monkeypatch.setattr(player, name, getattr(player, name).__wrapped__)
    plain = player.Player(profile).play(tape.view(np.recarray))
    assert np.ptp(plain.legs.positions) > 1
    assert quick.legs.positions == approx(plain.legs.positions, abs=1e-6)


@pytest.mark.slow
def test_the_result_does_not_depend_on_how_the_lap_is_cut_up():
    profile = load_profile("pico", WIPER)
    tape = next(lap_of(bends(3)).tapes(profile))
    whole, in_parts = player.Player(profile).play(tape), player.Player(profile)
    last = [in_parts.play(part) for part in np.split(tape, [800, 1600])][-1]
    assert last.rows.seat == approx(whole.rows.seat[-len(last.rows.seat) :])


def test_a_first_order_lag_trails_the_course_by_its_time_constant():
    changes = ["plant.lag_s=0.04", "plant.inertia_s=0.001", "plant.dead_band=0"]
    profile = load_profile("pico-step", "four-post-step", overrides=changes)
    commanded = np.outer(course_of(profile), [47] * 4)
    reached = player.follow(player.frozen(model_of(profile)), commanded, 1).positions
    found = judged(profile, commanded, reached)
    assert (found.overshoot_pct, found.lag_ms) == (
        0,
        approx(1000 * np.arctan(tau * 0.04) / tau, abs=1),
    )


@pytest.mark.long
@pytest.mark.sampled(every=len(LAPS), others="study")
@pytest.mark.parametrize(("case", "lap"), [*product(RIGS, LAPS)], ids=lambda each: str(each)[:20])
def test_check_and_size_agree_on_a_real_lap(case, lap, tmp_path):
    (rig, changes), (name, start_s, end_s) = RIGS[case], lap
    options = [recording(name), "--rig", rig, "--start", start_s, "--end", end_s]
    options += [f"--set={each}" for each in changes]
    for command in ("size", "check"):
        seatloop(command, *options, "--out", tmp_path / command)
    sized, checked = summary_in(tmp_path / "size"), summary_in(tmp_path / "check")
    ours, theirs = sized["cue"], checked["cue"]
    key = "rms_current_a" if rig == WIPER else "rms_torque_nm"
    efforts = [[need[key] for need in each["needs"] or ()] for each in (sized, checked)]
    print(
        case,
        name,
        [(c["score"], c["seat_score"], c["lag_ms"], c["head_swing_g"]) for c in (ours, theirs)],
        efforts,
    )

    assert checked["stops"] == []
    assert ours["score"] == approx(theirs["score"], abs=4)
    assert ours["seat_score"] == approx(theirs["seat_score"], abs=4)
    for axis in ("surge", "sway"):
        lags_ms = [each["axes"][axis]["lag_ms"] for each in (ours, theirs)]
        if None not in lags_ms:
            # The IMU feels far more of a slide than of the tilt, and not all can be taken out.
            share = 0.15 if axis == "sway" and "traction loss" in sized["extras"] else 0.1
            assert lags_ms[0] == approx(lags_ms[1], abs=5, rel=share)
        else:  # a washout's shove and tilt can blur it
            assert not sized["profile"]["cueing"]["direct"]
    if sized["motor"]:
        assert efforts[0][: len(efforts[1])] == approx(efforts[1], rel=0.1)
        is_hot = any(each["margin_pct"] < 0 for each in sized["margins"] if each["name"] == "Heat")
        assert (checked["failure"] or {}).get("channel") == ("heat" if is_hot else None)
