"""The firmware's homing, against legs that are nothing but heights and a home signal."""

from array import array

import pytest
from pytest import approx

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.ticks.states import State, explain
from seatloop_fw import wire
from seatloop_fw.kinds.rp2_step_dir import goals
from seatloop_fw.kinds.rp2_step_dir.state import Slot, new_state
from seatloop_fw.settings import Settings
from support.extras import with_extras
from support.twins import FirmwareTwin, profile_with

PULSES_A_MM = 100
QUICK = ("board.rate_hz=250", "actuators.homing_speed=25", "actuators.wake_s=0.02")


class Legs(FirmwareTwin):
    """Heights are in millimetres above home."""

    def __init__(self, heights, *changes, rig="four-post-step", outputs=True):
        super().__init__(profile_with(*QUICK, *changes, rig=rig), outputs=outputs)
        self.homing = new_state(self._settings[Settings.KIND :])
        self.heights = list(heights)
        self.signals_home = lambda index, height: height <= 0
        self.ways = [1] * len(heights)
        self.not_ready = 0
        self.twists, self.lowest = [], min(heights)

    def _step(self, flags, command, *_):
        self.put("inputs", [flags, command])
        lines = sum(self.signals_home(*leg) << leg[0] for leg in enumerate(self.heights))
        goals.listen(self.homing, self.signals, lines | self.not_ready << wire.MAX_ACTUATORS)
        self.pipeline.steer(self.signals, array("i", [0] * wire.Telemetry.WORDS))
        goals.step(self.homing, self.signals)
        for index in range(len(self.heights)):
            goal, sent = self.homing[Slot.GOAL + index], Slot.SENT + index
            self.heights[index] += self.ways[index] * (goal - self.homing[sent]) / PULSES_A_MM
            self.homing[sent] = goal
        self.twists.append(abs(self.heights[0] - sum(self.heights[1:3]) + sum(self.heights[3:4])))
        self.lowest = min(self.lowest, *self.heights)

    def home(self):
        self.tick(command=wire.CLEAR)
        self.tick(command=wire.ARM)
        deadline_s = self.time_s + self.profile.actuators.longest_homing_s(self.profile)
        while self.state is State.HOMING:
            assert self.time_s < deadline_s
            self.tick()
        return self

    def park(self):
        self.tick(command=wire.PARK)
        while self.state is State.PARKING:
            self.tick()
        return self

    def trip(self, index):
        self.not_ready = 1 << index
        self.run(0.02)

    @property
    def is_holding(self):
        return bool(self.homing[Slot.IS_HOLDING])

    @property
    def stop(self):
        return explain(self.reason).name, (self.reason >> 4) + 1


@pytest.mark.parametrize(
    "heights",
    [
        (0, 0, 0, 0),
        (-1, -1, -1, -1),
        (50, 50, 50, 50),
        (10, 40, 60, 90),
        (80, 5, 80, 5),
        (97,) * 4,
    ],
)
def test_from_any_flat_pose_it_ends_a_margin_above_home_without_twisting(heights):
    legs = Legs(heights).home()
    assert legs.state is State.ARMING
    assert legs.heights == approx([3] * 4, abs=0.45)  # a signal takes three ticks to count
    assert max(legs.twists) < 0.8  # two legs have each backed off by 0.4
    legs.run(1.2)
    assert legs.heights == approx([50] * 4, abs=0.45)


def test_it_is_slow_and_waits_for_the_drives_to_wake():
    legs = Legs([50] * 4, "actuators.wake_s=0.5")
    legs.tick(command=wire.ARM)
    legs.run(0.5)
    assert legs.heights == [50] * 4
    legs.run(1)
    assert legs.heights == approx([25] * 4, abs=0.5)


def test_one_dead_signal_stops_it_before_the_frame_is_twisted_past_its_limit():
    legs = Legs([20] * 4)
    legs.signals_home = lambda index, height: height <= 0 and index != 2
    assert legs.home().stop == ("homing-failed", 3)
    assert max(legs.twists) == approx(2, abs=0.25)


@pytest.mark.parametrize(("homing", "lowest"), [("switch", -10), ("torque", 1.5)])
def test_with_no_signal_at_all_it_searches_about_a_stroke_and_goes_back(homing, lowest):
    legs = Legs([100] * 4, f"actuators.homing={homing}")
    legs.signals_home = lambda *_: False
    assert legs.home().stop == ("homing-failed", 1)
    assert (legs.lowest, *legs.heights) == approx([lowest, *[100] * 4], abs=0.25)


def test_a_signal_that_is_stuck_on_is_found_before_any_leg_goes_down():
    legs = Legs([40] * 4)
    legs.signals_home = lambda index, _: index == 1
    assert legs.home().stop == ("homing-failed", 2)
    assert legs.heights == approx([43] * 4, abs=0.15)


def test_a_signal_that_never_lets_go_again_is_a_failure():
    legs, stuck = Legs([5] * 4), set()

    def signals_home(index, height):
        stuck.update([3] if height <= 0 else [])
        return height <= 0 or index in stuck

    legs.signals_home = signals_home
    assert legs.home().stop == ("homing-failed", 4)


def test_two_ticks_of_noise_on_a_line_change_nothing():
    legs = Legs([20] * 4)
    legs.signals_home = lambda _, height: height <= 0 or legs.ticks % 5 > 2
    assert legs.home().heights == approx([3] * 4, abs=0.45)


def test_a_drive_that_is_not_ready_stops_all_once_it_has_had_time_to_wake():
    legs = Legs([20] * 4, "actuators.wake_s=0.2")
    legs.not_ready = 0b0100
    assert legs.home().stop == ("drive-alarm", 3)
    assert (legs.time_s, legs.heights) == (approx(0.2, abs=0.02), [20] * 4)


@pytest.mark.parametrize("command", [wire.STOP, wire.PARK])
def test_after_any_stop_it_homes_again_from_wherever_it_then_is(command):
    legs = Legs([0] * 4).home()
    legs.run(1.2)
    legs.tick(command=command)
    legs.run(3)
    assert legs.heights == approx([50 if command == wire.STOP else 3] * 4, abs=0.45)
    legs.heights = [17, 17, 9, 9]
    assert legs.home().heights == approx([3] * 4, abs=0.45)


def test_with_its_outputs_off_it_has_nothing_to_wait_for():
    legs = Legs([20] * 4, outputs=False).home()
    assert (legs.state, legs.heights) == (State.ARMING, [20] * 4)


def test_three_legs_cannot_twist_and_so_go_down_freely():
    three = ("rig.posts_mm=[[600, 0], [-400, 300], [-400, -300]]", "actuators.reversed=[0, 0, 0]")
    legs = Legs([90, 0, 0], *three, "actuators.pulses_per_unit=[100, 100, 100]").home()
    assert legs.heights == approx([3] * 3, abs=0.45)


@pytest.mark.parametrize("parks", [False, True])
def test_the_state_is_homing_until_the_drives_are_ready(make, parks):
    twin = make(*QUICK, rig="four-post-step")
    twin.tick(command=wire.ARM, flags=wire.NOT_READY)
    twin.run(0.1, flags=wire.NOT_READY)
    assert twin.state is State.HOMING
    twin.tick(command=wire.PARK * parks, flags=wire.NOT_READY * parks)
    assert twin.state is (State.DISARMED if parks else State.ARMING)


def flying(*changes, heights=(0,) * 4):
    legs = Legs(heights, "safety.ramp_s=0.2", *changes).home()
    legs.run(0.5)
    return legs


def backwards(heights):
    """Every drive is reversed, so the torque signal comes from the top stop as well."""
    legs = Legs(heights, "safety.ramp_s=0.2")
    legs.ways = [-1] * 4
    legs.signals_home = lambda _, height: not -0.05 < height < 100.05
    return legs


def test_reversed_legs_turn_back_before_the_top_stop_even_if_homing_was_interrupted():
    legs = backwards([0] * 4)
    legs.tick(command=wire.ARM)
    legs.run(1.5)
    legs.tick(command=wire.STOP)
    assert legs.home().stop == ("homing-failed", 1)
    assert legs.heights == approx([0] * 4, abs=0.15) and legs.is_holding


@pytest.mark.parametrize("height", [40, 97])
def test_a_stop_that_the_legs_did_not_lie_on_may_be_the_top_so_a_park_holds(height):
    legs = backwards([height] * 4).home().park()
    assert legs.heights == approx([97] * 4, abs=0.45)
    assert (legs.state, legs.is_holding) == (State.DISARMED, True)


@pytest.mark.parametrize(
    ("height", "change"),
    [(0, "homing=torque"), (40, "homing=switch"), (40, "brakes=true")],
    ids=["lay on it", "has a switch", "can't fall"],
)
def test_a_park_releases_them_at_a_bottom_that_is_known(height, change):
    legs = flying(f"actuators.{change}", heights=[height] * 4).park()
    assert legs.heights == approx([3] * 4, abs=0.45) and not legs.is_holding


@pytest.mark.parametrize("slip", [19, -19])
def test_after_lost_steps_a_park_still_ends_flat_at_the_bottom(slip):
    legs = flying("safety.ramp_s=1", "safety.settle_s=2")
    legs.run(0.6)
    legs.heights[0] += slip
    assert legs.park().state is State.DISARMED
    assert legs.heights == approx([3] * 4, abs=1.5) and legs.lowest > -1.5


def test_a_park_gives_up_on_a_jam_and_holds():
    legs = flying("safety.ramp_s=1")
    legs.run(0.6)
    jammed_at = legs.heights[1]
    legs.signals_home = lambda n, height: abs(height - jammed_at) > 0.05 if n == 1 else height <= 0
    assert legs.park().stop == ("homing-failed", 2)
    assert min(legs.heights) > 40 and legs.is_holding


def test_a_leg_backs_off_its_stop_while_the_others_are_still_on_their_way():
    legs = Legs([5, 5, 80, 80])
    legs.tick(command=wire.ARM)
    legs.run(0.35)
    assert 0 < legs.heights[0] < 0.5 and legs.heights[2] > 70


def test_a_frame_that_one_fallen_leg_has_twisted_homes_again():
    legs = flying()
    legs.tick(command=wire.STOP)
    legs.trip(0)
    legs.run(1)
    assert legs.heights == approx([50] * 4, abs=0.45), "nothing moves after a stop"
    legs.heights[0], legs.not_ready = 0, 0
    assert legs.home().heights == approx([3] * 4, abs=0.45)


def test_the_legs_follow_a_tripped_one_down_within_the_speed_limit():
    legs = flying()
    legs.trip(2)
    assert legs.stop == ("drive-alarm", 3)
    for _ in range(160):
        before = legs.heights[0]
        legs.tick()
        assert 0 <= before - legs.heights[0] <= 240 / 250
    assert legs.heights == approx([3] * 4, abs=0.45) and legs.is_holding


@pytest.mark.parametrize("why", ["brakes", "jammed", "switch", "stop", "emergency stop"])
def test_they_stay_up_if_it_has_not_fallen_or_the_rig_is_stopped(why):
    changes = {"brakes": ["actuators.brakes=true"], "switch": ["actuators.homing=switch"]}
    legs = flying(*changes.get(why, ()))
    if why == "jammed":
        legs.signals_home = lambda index, _: index == 0 and not legs.not_ready
        legs.run(1.2)
        legs.signals_home = lambda *_: False
        legs.run(0.02)
    legs.trip(0)
    legs.tick(command=wire.STOP * (why == "stop"), flags=wire.STOP_OPEN * (why == "emergency stop"))
    legs.run(3.1)
    assert legs.heights == approx([50] * 4, abs=0.6)


def test_with_switches_they_follow_once_it_has_landed():
    legs = flying("actuators.homing=switch")
    legs.trip(0)
    legs.run(0.3)
    legs.signals_home = lambda index, _: index == 0
    legs.run(0.7)
    assert legs.heights[1:] == approx([3] * 3, abs=0.45)


def test_a_slide_stays_parked_while_the_legs_home_again():
    legs = flying(*with_extras("four-post-step", "traction_loss"), heights=[0] * 5).park()
    assert legs.heights == approx([3, 3, 3, 3, 50], abs=0.45) and not legs.is_holding


@pytest.mark.parametrize(
    ("belts", "holds"), [((), False), (("left_belt",), True)], ids=["no belt", "a belt"]
)
def test_a_profile_that_says_release_is_obeyed_unless_it_has_a_belt(belts, holds):
    changes = (*with_extras("four-post-step", *belts), "actuators.on_stop=release")
    legs = flying(*changes, heights=[0] * (4 + len(belts)))
    legs.tick(command=wire.STOP)
    legs.run(0.7)
    assert legs.is_holding == holds
