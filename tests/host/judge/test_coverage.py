"""A pass rests on samples that were used, and says so if they prove little."""

from math import nan

import pytest

from seatloop.profile import load_profile
from seatloop.profile.checks import weakened_trips
from seatloop.profile.loading import shipped_names
from seatloop.samples import Interruption
from support.checks import bends, checked
from support.twins import moving, pushed

TIMES_S = [n / 50 for n in range(50)]


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (bends(3, rate_hz=2), "too far apart: 0.5 s"),
        ([moving(n / 3.9, 20 + n) for n in range(8)], "too far apart: 0.256 s"),
        ([moving(time_s, 130) for time_s in TIMES_S], "over 360 km/h"),
        ([pushed(time_s, 9.8) for time_s in TIMES_S], "over 6 g"),
        ([pushed(t, nan if n % 20 > 1 else 1) for n, t in enumerate(TIMES_S)], "aren't numbers"),
        ([pushed(t, interruption=Interruption.PAUSE) for t in TIMES_S], "paused"),
    ],
    ids=["2 Hz", "3.9 Hz", "too fast", "too hard", "not numbers", "paused"],
)
def test_an_input_that_was_nearly_all_rejected_fails_with_the_cause(tmp_path, samples, cause):
    failure = checked(tmp_path, samples)["failure"]
    assert failure["channel"] == "input"
    assert cause in failure["message"]


@pytest.mark.parametrize(
    ("samples", "warning"),
    [
        ([moving(time_s, 0) for time_s in TIMES_S], "proves little"),
        ([moving(time_s, 3 * time_s) for time_s in TIMES_S], "proves little"),
        ([pushed(time_s, 1 if time_s < 0.5 else 7) for time_s in TIMES_S], "24 of 50 samples"),
        (bends(1), None),
    ],
    ids=["at rest", "creeping", "half rejected", "driven"],
)
def test_a_thin_input_passes_with_a_warning(tmp_path, samples, warning):
    summary = checked(tmp_path, samples)
    assert summary["verdict"] == "pass"
    assert [warning in text for text in summary["warnings"]] == [True] * bool(warning)


@pytest.mark.parametrize(
    "change",
    [
        "pot_range=[1, 4094]",
        "jump_counts=4000",
        "following_error=2",
        "progress_counts=4",
        "proportional=0.2",
    ],
)
def test_a_setting_that_weakens_a_trip_is_named(tmp_path, change):
    summary = checked(tmp_path, bends(0.1), f"actuators.{change}", rig="seat-mover-wiper")
    assert any(text.startswith(f"actuators.{change.split('=')[0]}") for text in summary["warnings"])


def test_no_shipped_rig_weakens_one():
    assert not any(any(weakened_trips(load_profile(rig=rig))) for rig in shipped_names("rig"))
