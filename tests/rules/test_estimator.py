from math import nan

import pytest
from pytest import approx

from seatloop.samples import Interruption, TelemetrySample
from seatloop_fw import wire
from support.twins import G, moving, pushed


def slowing(deceleration_g, from_mps, count=2, **others):
    return [
        moving(n / 100, from_mps - deceleration_g * G * n / 100, **others) for n in range(count)
    ]


def peaks_at_the_end(twin):
    twin.tick(command=wire.END_INPUT)
    return twin.peak_braking_g, twin.peak_cornering_g


def circle(speed_mps, radius_m, seconds=1.5):
    return [
        moving(n / 100, speed_mps, speed_mps / radius_m * n / 100)
        for n in range(int(seconds * 100))
    ]


@pytest.mark.parametrize("side", [1, -1], ids=["left", "right"])
def test_a_circle_reads_v_squared_over_r_and_is_positive_to_the_right(make, side):
    twin = make()
    twin.feed(circle(20, side * 50))
    assert twin.lateral_g == approx(-side * 20**2 / 50 / G, abs=0.001)
    assert twin.long_g == approx(0, abs=0.003)
    assert twin.peak_cornering_g == approx(20**2 / 50 / G, abs=0.002)


def test_speeding_up_is_positive_whichever_way_the_car_points(make):
    twin = make()
    twin.feed(moving(n / 100, 10 + 0.5 * G * n / 100, heading_rad=2.5) for n in range(150))
    assert (twin.long_g, twin.lateral_g) == approx((0.5, 0), abs=0.001)


def test_the_first_sample_only_arms_and_smoothing_starts_from_zero(make):
    twin = make()
    twin.tick(moving(0, 30))
    assert twin.long_g == 0
    twin.tick(moving(0.04, 30 + 0.04 * G))
    assert twin.long_g == approx(0.04 / (0.12 + 0.04), abs=0.0005)


def test_a_slow_smoother_arrives_at_1_khz(make):
    twin = make()
    twin.feed(pushed(n / 1000, forward_g=0.3) for n in range(1500))
    assert twin.long_g == approx(0.3, abs=0.0005)


@pytest.mark.parametrize(
    ("interval_s", "rejected"), [(0.000999, True), (0.001, False), (0.25, False), (0.250001, True)]
)
def test_an_interval_outside_1_to_250_ms_is_rejected(make, interval_s, rejected):
    twin = make()
    twin.feed([moving(1, 30), moving(1 + interval_s, 30 + interval_s * G)])
    assert twin.rejections == ({"interval": 1} if rejected else {})
    assert (twin.long_g == 0) == rejected


@pytest.mark.parametrize(("speed_kmh", "rejected"), [(360, False), (360.01, True)])
def test_a_speed_over_360_kmh_is_rejected(make, speed_kmh, rejected):
    twin = make()
    twin.tick(moving(0, speed_kmh / 3.6))
    assert twin.rejections == ({"speed": 1} if rejected else {})


@pytest.mark.parametrize(("size_g", "rejected"), [(5.999, False), (6, False), (6.003, True)])
def test_a_resultant_over_6_g_is_rejected(make, size_g, rejected):
    twin = make()
    size_g -= 1e-4  # what a frame can carry is a ten-thousandth of a g apart
    twin.feed([pushed(0), pushed(0.01, -0.6 * size_g, 0.8 * size_g)])
    assert twin.rejections == ({"acceleration": 1} if rejected else {})


def test_a_rejection_clears_the_readings_and_is_no_baseline(make):
    twin = make()
    twin.feed(slowing(1, 30, 20))
    assert twin.long_g < -0.5
    twin.tick(moving(0.2, nan))
    assert (twin.long_g, twin.rejections) == (0, {"not_finite": 1})
    twin.tick(moving(0.21, 10))
    assert twin.long_g == 0
    twin.tick(moving(0.22, 10.1))
    assert twin.long_g > 0


def test_the_sample_after_a_hard_one_is_not_judged_by_its_derivative(make):
    twin = make()
    twin.feed([moving(0, 30), moving(0.01, 25), moving(0.02, 20), moving(0.03, 20.1)])
    assert twin.rejections == {"acceleration": 1}
    assert twin.long_g > 0


def test_no_derivative_spans_a_lost_frame(make):
    twin = make()
    twin.feed([moving(0, 30), moving(0.01, 30)])
    twin.tick(moving(0.02, 29), lose_one=True)
    twin.tick(moving(0.03, 29))
    assert (twin.long_g, twin.rejections, twin.events) == (0, {}, [])


@pytest.mark.parametrize(
    ("deceleration_g", "end_mps", "brake", "counts"),
    [
        (0.8, 20, 1.0, True),
        (0.8, 20, None, True),
        (0.8, 20, 0.0, False),
        (0.8, 2.8, 1.0, True),
        (0.8, 2.799, 1.0, False),
        (0.8, -10, 1.0, False),
        (0.012, 20, 1.0, True),
        (0.008, 20, 1.0, False),
    ],
)
def test_peak_braking_needs_the_brake_and_forward_speed(
    make, deceleration_g, end_mps, brake, counts
):
    twin = make()
    twin.feed(slowing(deceleration_g, end_mps + deceleration_g * G / 100, brake=brake))
    assert peaks_at_the_end(twin)[0] == approx(deceleration_g if counts else 0, abs=0.001)


@pytest.mark.parametrize(("speed_mps", "counts"), [(5, True), (4.999, False)])
def test_peak_cornering_needs_5_mps(make, speed_mps, counts):
    twin = make()
    twin.feed(circle(speed_mps, 5, 0.1))
    assert peaks_at_the_end(twin)[1] == approx(25 / 5 / G if counts else 0, abs=0.002)


def test_a_source_with_no_speed_or_brake_sets_peaks_without_them(make):
    twin = make()
    twin.feed([pushed(0), pushed(0.01, -0.7, 0.4), pushed(0.02, -0.2, 0.1)])
    assert peaks_at_the_end(twin) == approx((0.7, 0.4), abs=0.001)


def touch_with_a_spike(spike_s):
    """Steady driving, a light touch at 1 s, and one sample of 2 g each way."""
    for n in range(200):
        forward_g, left_g = (-2, 2) if n == round(100 * spike_s) else (-1, 0.5)
        yield pushed(n / 100, forward_g, left_g, damage=5 * (n >= 100))


@pytest.mark.parametrize(
    ("spike_s", "counts"),
    [(0.69, True), *((n / 100, False) for n in (85, 89, 90, 99, 100, 101, 129)), (1.3, True)],
)
def test_no_part_of_a_collision_ever_sets_a_peak_though_no_impact_is_confirmed(
    make, spike_s, counts
):
    twin, seen = make(), []
    for sample in touch_with_a_spike(spike_s):
        twin.tick(sample)
        seen.append((twin.peak_braking_g, twin.peak_cornering_g))
    assert max(seen) == seen[-1] == approx((2, 2) if counts else (1, 0.5), abs=0.001)
    assert not twin.events


def test_a_peak_waits_between_one_onset_and_two_and_a_live_reading_does_not(make):
    for start in range(1, 17):
        twin = make()
        twin.feed(pushed(n / 100, -1 * (n == start)) for n in range(start + 15))
        assert twin.long_g < twin.peak_braking_g == 0
        twin.feed(pushed(n / 100) for n in range(start + 15, start + 31))
        assert twin.peak_braking_g == approx(1, abs=0.001)


def test_an_interruption_ends_the_ringing(make):
    twin = make()
    twin.feed([pushed(0, damage=0), pushed(0.01, damage=5)])
    twin.tick(TelemetrySample(time_s=0.02, interruption=Interruption.GAP))
    twin.feed([pushed(0.03), pushed(0.04, -1)])
    assert peaks_at_the_end(twin)[0] == approx(1, abs=0.001)


@pytest.mark.parametrize("interruption", Interruption)
def test_an_interruption_keeps_the_peaks_and_only_a_restart_clears_them(make, interruption):
    twin = make()
    twin.feed([*slowing(1, 30, 10), moving(0.1, nan)])
    twin.feed([moving(0.11, 30), moving(0.12, 29.95, 0.002)])
    twin.tick(TelemetrySample(time_s=0.13, interruption=interruption))
    kept = interruption is not Interruption.RESTART
    assert (twin.long_g, twin.lateral_g) == (0, 0)
    assert twin.peak_braking_g == approx(1 if kept else 0, abs=0.001)
    assert bool(twin.peak_cornering_g) == bool(twin.rejections) == kept
    twin.tick(moving(0.14, 0))
    assert twin.long_g == 0


def test_silence_clears_the_readings(make):
    twin = make()
    twin.feed(slowing(1, 30, 20))
    twin.run(0.249)
    assert twin.long_g < -0.5
    twin.tick()
    assert twin.long_g == 0


def test_a_restart_clears_peaks_that_are_already_shown(make):
    twin = make()
    twin.feed(pushed(n / 100, -0.7, 0.4) for n in range(40))
    assert (twin.peak_braking_g, twin.peak_cornering_g) == approx((0.7, 0.4), abs=0.001)
    twin.tick(TelemetrySample(time_s=0.4, interruption=Interruption.RESTART))
    assert (twin.peak_braking_g, twin.peak_cornering_g) == (0, 0)
