import pytest
from pytest import approx

from seatloop.samples import Interruption, TelemetrySample
from seatloop.ticks.states import Source
from seatloop_fw.wire import CRASH_ENDED, CRASH_STARTED, END_INPUT, IMPACT_ENDED, IMPACT_STARTED
from support.hits import struck
from support.twins import FirmwareTwin, G, moving, profile_with, pushed

from seatloop_fw.stages import crash  # isort: skip

WHOLE_CRASH = [CRASH_STARTED, IMPACT_STARTED, IMPACT_ENDED, CRASH_ENDED]
# A step of acceleration shows as its size over the jerk's smoothing time and one interval.
G_PER_MPS3 = (0.005 + 0.01) / G


class Drive:
    """A game that sends its own damage, every 10 ms."""

    def __init__(self, twin, speed_mps):
        self.twin, self.speed_mps, self.damage, self.count = twin, speed_mps, 0.0, 0
        self.go(0.02)

    def go(self, seconds=0.01, damage=0, forward_g=0, up_g=0):
        for _ in range(round(seconds * 100)):
            self.damage += damage
            self.count += 1
            self.twin.tick(
                pushed(
                    self.count / 100,
                    forward_g,
                    up_g=up_g,
                    forward_speed_mps=self.speed_mps,
                    damage=self.damage,
                )
            )
        return self.twin.kinds()


@pytest.mark.parametrize(("jerk_mps3", "confirmed"), [(3500, True), (100, False)])
def test_the_same_damage_is_confirmed_at_high_jerk_and_dropped_at_low(make, jerk_mps3, confirmed):
    drive = Drive(make(), 20)
    drive.go(damage=1000, forward_g=-jerk_mps3 * G_PER_MPS3)
    assert drive.go(3) == (WHOLE_CRASH if confirmed else [])


@pytest.mark.parametrize(
    ("jerk_mps3", "threshold"), [(0, 5000), (2000, 2575), (4001, 150), (9000, 150)]
)
@pytest.mark.parametrize("share", [0.99, 1.01])
def test_the_threshold_falls_in_a_line_with_jerk(make, jerk_mps3, threshold, share):
    drive = Drive(make(), 20)
    assert bool(drive.go(damage=threshold * share, forward_g=jerk_mps3 * G_PER_MPS3)) == (share > 1)


def test_damage_on_the_threshold_confirms(make):
    assert Drive(make(), 20).go(damage=5000)


@pytest.mark.parametrize("share", [0.99, 1.01])
def test_vertical_jerk_counts_for_three_tenths(make, share):
    drive = Drive(make(), 20)
    assert bool(drive.go(damage=2575 * share, up_g=2000 / 0.3 * G_PER_MPS3)) == (share > 1)


def test_earlier_damage_merges_into_the_impact(make):
    twin = make()
    drive = Drive(twin, 2)
    assert not drive.go(0.04, damage=1000)
    drive.go(damage=1000)
    assert (twin.events[1].first_tick, twin.events[1].tick, twin.events[1].damage) == (2, 6, 5000)


def test_damage_that_is_left_behind_is_dropped(make):
    drive = Drive(make(), 20)
    drive.go(damage=4000)
    drive.go(0.1)
    assert not drive.go(damage=4000)


def test_an_impact_ends_past_one_metre(make):
    drive = Drive(make(), 9.9)
    drive.go(damage=6000)
    assert IMPACT_ENDED not in drive.go(0.1)
    assert drive.go()[-1] == IMPACT_ENDED


@pytest.mark.parametrize("speed_mps", [0.999, None])
def test_an_impact_ends_after_300_ms_if_the_car_is_slow_or_its_speed_unknown(make, speed_mps):
    drive = Drive(make(), speed_mps)
    drive.go(damage=6000)
    assert IMPACT_ENDED not in drive.go(0.29)
    # A car that has stopped is done crashing. Without a speed, only time can say.
    assert drive.go() == WHOLE_CRASH[: 4 if speed_mps else 3]


def test_an_impact_at_walking_pace_waits_for_the_distance(make):
    drive = Drive(make(), 1)
    drive.go(damage=6000)
    assert IMPACT_ENDED not in drive.go(0.99)
    assert drive.go(0.03)[-1] == IMPACT_ENDED


@pytest.mark.parametrize("speed_mps", [20, None])
def test_a_crash_ends_1800_ms_after_its_last_impact(make, speed_mps):
    drive = Drive(make(), speed_mps)
    drive.go(damage=6000)
    drive.go(1.7)
    drive.go(damage=6000)
    assert drive.go(1.79) == [CRASH_STARTED, *[IMPACT_STARTED, IMPACT_ENDED] * 2]
    assert drive.go()[-1] == CRASH_ENDED


def test_the_end_of_the_input_ends_a_crash(make):
    twin = make()
    Drive(twin, 20).go(damage=6000)
    twin.tick(command=END_INPUT)
    assert twin.kinds() == WHOLE_CRASH


def test_a_hit_is_found_from_velocity_alone_and_measured(make):
    twin = make()
    speeds = [20] * 5 + [18, 16, 14] + [14] * 300
    twin.feed(moving(n / 100, speed) for n, speed in enumerate(speeds))
    assert twin.kinds() == WHOLE_CRASH
    assert twin.events[2].peak_g == approx(200 / G, rel=0.001)
    assert twin.events[2].delta_v_mps == approx(6, rel=0.001)
    # The first sample: 20.4 g less its share of the 50 ms mean and the floor, for 10 ms.
    assert twin.events[1].damage == approx(10_000 * (200 * 5 / 6 - 1.75 * G) / 100, rel=0.001)


@pytest.mark.parametrize(("sudden_g", "damaged"), [(1.74, False), (1.76, True)])
def test_damage_begins_at_the_floor(make, sudden_g, damaged):
    twin = make("crash.min_damage=1", "crash.max_damage=1")
    twin.feed(
        [pushed(0), pushed(0.01), pushed(0.02, 0.6 * sudden_g * 6 / 5, -0.8 * sudden_g * 6 / 5)]
    )
    assert bool(twin.events) == damaged


@pytest.mark.parametrize("interruption", [Interruption.RECOVERY, Interruption.FLASHBACK, None])
def test_a_teleport_or_a_gap_is_no_crash(make, interruption):
    twin = make()
    twin.feed([moving(0, 40), moving(0.01, 40)])
    if interruption:
        twin.tick(TelemetrySample(time_s=0.02, interruption=interruption))
    later_s = 0.03 if interruption else 0.3
    twin.feed(moving(later_s + n / 100, 0) for n in range(20))
    assert not twin.events


def test_hard_braking_and_a_landing_are_no_crash(make):
    twin = make()
    twin.feed(pushed(n / 100, -min(5.5, n * 0.3)) for n in range(100))
    twin.tick(TelemetrySample(time_s=1, interruption=Interruption.PAUSE))
    twin.feed(pushed(1.01 + n / 100, -4, up_g=15 * (n == 10)) for n in range(30))
    assert not twin.events


@pytest.mark.parametrize(("counts", "clipped"), [(-30_000, False), (-32_768, True)])
def test_an_imu_crash_says_whether_it_clipped(make, counts, clipped):
    twin = make(source=Source.IMU)
    twin.run(0.1, counts=[0, 0, 2048, 0, 0, 0])
    twin.run(0.02, counts=[counts, 0, 2048, 0, 0, 0])
    twin.run(2.1, counts=[0, 0, 2048, 0, 0, 0])
    assert twin.kinds() == WHOLE_CRASH
    assert twin.events[2].clipped == clipped
    assert twin.events[2].delta_v_mps == approx(-counts / 2048 * G * 0.02, rel=0.01)


def test_a_force_that_is_there_when_a_pause_ends_is_not_sudden(make):
    twin = make()
    twin.feed([pushed(0), pushed(0.01), pushed(0.02, interruption=Interruption.PAUSE)])
    twin.feed(pushed(0.03 + n / 100, -5) for n in range(10))
    assert not twin.events


def test_a_steady_force_is_no_jerk(make):
    drive = Drive(make(), 20)
    drive.go(0.2, forward_g=-5)
    assert drive.go(damage=4900, forward_g=-5) == []


def test_a_second_crash_keeps_nothing_of_the_first(make):
    twin = make("crash.timeout_s=0.4", source=Source.IMU, board="esp32")
    for counts in (0, -32_768, -16_384):
        twin.run(0.02, counts=[counts, 0, 2048, 0, 0, 0])
        twin.run(0.6, counts=[0, 0, 2048, 0, 0, 0])
    second = twin.events[-1]
    assert twin.kinds() == WHOLE_CRASH * 2
    assert (second.clipped, second.peak_g) == (False, approx(8, abs=0.1))
    assert second.delta_v_mps == approx(8 * G * 0.02, rel=0.02)


def test_the_firmwares_queue_keeps_the_oldest_16_events_and_counts_the_rest():
    twin = FirmwareTwin(profile_with())
    queue = twin.pipeline.events
    queue[crash.Events.READ], queue[crash.Events.WRITTEN] = 5, 20
    twin._collect_events = lambda: None
    Drive(twin, 20).go(damage=9000)
    assert (queue[crash.Events.WRITTEN], queue[crash.Events.DROPPED]) == (21, 1)


@pytest.mark.parametrize(("up_counts", "confirmed"), [(2048, False), (32_000, True)])
def test_an_imus_vertical_jerk_lowers_the_threshold_too(make, up_counts, confirmed):
    twin = make("crash.min_damage=50", "crash.full_jerk_mps3=8000", source=Source.IMU)
    twin.run(0.05, counts=[0, 0, 2048, 0, 0, 0])
    twin.tick(counts=[-5120, 0, up_counts, 0, 0, 0])  # 2.5 g for 1 ms is 69 of damage
    assert bool(twin.events) == confirmed


def test_no_derivative_spans_a_silence_whatever_the_samples_clock_says(make):
    twin = make()
    twin.feed([moving(0, 40), moving(0.01, 40)])
    twin.run(0.25)
    twin.feed([moving(0.02, 0), moving(0.03, 0)])
    assert not twin.events


@pytest.mark.parametrize("speed_mps", [30, 70])
@pytest.mark.parametrize("rate_hz", [25, 30, 60])
def test_a_soft_hits_delta_v_is_the_speed_that_it_took(make, rate_hz, speed_mps):
    """At such rates and speeds, its damage is in several impacts, and not all are confirmed."""
    for lost_mps, lasts_s in [(4, 0.08), (6, 0.12), (10, 0.15), (20, 0.15)]:
        twin = make()
        cars = struck(rate_hz, -lost_mps, lasts_s=lasts_s, speed_mps=speed_mps)
        twin.feed(moving(car.time_s, car.vx) for car in cars if 1.8 < car.time_s < 2.4)
        twin.tick(command=END_INPUT)
        assert delta_v_mps(twin) == approx(lost_mps, rel=0.07)


@pytest.mark.parametrize("brakes_s", [(0, 2), (0, 1), (0.5, 2), (1.02, 2)])
@pytest.mark.parametrize("braking_g", [1, 2])
def test_braking_on_either_side_of_a_hit_is_no_part_of_its_delta_v(make, brakes_s, braking_g):
    twin = make()
    for n in range(200):
        size_g = braking_g * (brakes_s[0] <= n / 100 < brakes_s[1])
        twin.tick(pushed(n / 100, -5 if n in (100, 101) else -size_g, new_damage=6000 * (n == 100)))
    twin.tick(command=END_INPUT)
    # Braking that follows a push at once can't be told from it, so only the damage is left.
    is_masked = braking_g == 2 and brakes_s[0] > 1
    assert delta_v_mps(twin) == approx(5 * G * (0.01 if is_masked else 0.02), rel=0.01)


def test_a_pause_in_a_push_ends_its_impact_before_its_crash(make):
    twin = make()
    drive = Drive(twin, 70)
    drive.go(damage=6000, forward_g=-5)
    assert IMPACT_ENDED not in drive.go(0.05, forward_g=-5)
    twin.tick(TelemetrySample(time_s=0.09, interruption=Interruption.PAUSE))
    assert twin.kinds() == WHOLE_CRASH
    assert delta_v_mps(twin) == approx(5 * G * 0.06, rel=0.01)


def delta_v_mps(twin):
    return sum(event.delta_v_mps for event in twin.events if event.kind == IMPACT_ENDED)
