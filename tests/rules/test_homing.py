"""The firmware's homing, against legs that are nothing but heights and a home signal."""

from array import array

import pytest
from pytest import approx

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.states import State, explain
from seatloop_fw import wire
from seatloop_fw.kinds.rp2_step_dir import homing
from seatloop_fw.settings import Settings
from support.twins import FirmwareTwin, profile_with

PULSES_A_MM = 100
QUICK = ("board.rate_hz=250", "actuators.homing_speed=25", "actuators.wake_s=0.02")


class Legs(FirmwareTwin):
    """Heights are in millimetres above home."""

    def __init__(self, heights, *changes, rig="four-post-step", outputs=True):
        super().__init__(profile_with(*QUICK, *changes, rig=rig), outputs=outputs)
        self.homing = homing.new_state(self._settings[Settings.KIND :])
        self.heights = list(heights)
        self.signals_home = lambda index, height: height <= 0
        self.not_ready = 0
        self.twists = []

    def _step(self, flags, command, *_):
        self.put("inputs", [flags, command])
        lines = sum(self.signals_home(*leg) << leg[0] for leg in enumerate(self.heights))
        homing.listen(self.homing, self.signals, lines | self.not_ready << wire.MAX_ACTUATORS)
        self.pipeline.steer(self.signals, array("i", [0] * wire.Telemetry.WORDS))
        homing.step(self.homing, self.signals)
        for index in range(len(self.heights)):
            goal, sent = self.homing[homing.Slot.GOAL + index], homing.Slot.SENT + index
            self.heights[index] += (goal - self.homing[sent]) / PULSES_A_MM
            self.homing[sent] = goal
        self.twists.append(abs(self.heights[0] + self.heights[-1] - sum(self.heights[1:3])))

    def home(self):
        self.tick(command=wire.CLEAR)
        self.tick(command=wire.ARM)
        deadline_s = self.time_s + self.profile.actuators.longest_homing_s(self.profile)
        while self.state is State.HOMING:
            assert self.time_s < deadline_s
            self.tick()
        return self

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
        (100,) * 4,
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


def test_with_no_signal_at_all_it_searches_little_more_than_the_stroke():
    legs = Legs([100] * 4)
    legs.signals_home = lambda *_: False
    assert legs.home().stop == ("homing-failed", 1)
    assert legs.heights == approx([-10] * 4, abs=0.25)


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
    legs.run(2.5)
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
