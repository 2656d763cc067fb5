from dataclasses import replace
from math import inf, nan, nextafter

import pytest

from seatloop_sim.car.nitro import Nitro, NitroFrame, NitroSettings

BOOST = NitroFrame(key_down=True, forward_speed_mps=20.0, throttle=1.0)
CRUISE = replace(BOOST, key_down=False)
OVERHEAT_S = 0.95 / 0.36


def run(nitro, frame, duration_s, rate_hz=100):
    """Whole frames, then what is left over."""
    frames, fraction = divmod(duration_s * rate_hz + 1e-9, 1)
    for _ in range(int(frames)):
        nitro.update(frame, 1 / rate_hz)
    if fraction > 1e-6:
        nitro.update(frame, fraction / rate_hz)
    return nitro.display


def test_it_boosts_only_while_the_key_is_held():
    nitro = Nitro()
    assert not run(nitro, CRUISE, 0.1).active
    assert run(nitro, BOOST, 0.1).active
    assert (nitro.drive_bonus, nitro.cap_bonus) == (0.38, 0.12)
    assert not run(nitro, CRUISE, 0.01).active
    assert nitro.drive_bonus == 0


@pytest.mark.parametrize(
    ("name", "enough", "too_little"),
    [
        ("forward_speed_mps", 7.0, nextafter(7.0, 0)),
        ("forward_speed_mps", 20.0, -20.0),
        ("throttle", 0.5, nextafter(0.5, 0)),
        ("throttle", 1.0, -1.0),
        ("brake", 0.0, 1e-6),
        ("handbrake", 0.0, 1e-6),
        ("racing", True, False),
    ],
)
def test_a_failed_need_stops_the_boost_and_keeps_the_key_held(name, enough, too_little):
    nitro = Nitro()
    values = (enough, too_little, enough)
    active = [run(nitro, replace(BOOST, **{name: value}), 0.1).active for value in values]
    assert active == [True, False, True]


def test_the_speed_cap_eases_back_on_release():
    nitro = Nitro()
    run(nitro, BOOST, 1.0)
    run(nitro, CRUISE, 0.75)
    assert nitro.cap_bonus == pytest.approx(0.06)
    run(nitro, CRUISE, 1.0)
    assert nitro.cap_bonus == 0


def test_charge_and_heat_move_at_their_rates_and_stay_between_zero_and_one():
    nitro = Nitro()
    assert (nitro.display.charge, nitro.display.heat) == (1, 0)
    meter = run(nitro, BOOST, 2.0)
    assert (meter.charge, meter.heat) == pytest.approx((0.5, 0.72))
    meter = run(nitro, CRUISE, 1.0)
    assert (meter.charge, meter.heat) == pytest.approx((0.585, 0.48))
    meter = run(nitro, CRUISE, 10.0)
    assert (meter.charge, meter.heat) == (1, 0)


def test_nothing_charges_or_drafts_outside_the_race():
    nitro = Nitro()
    run(nitro, BOOST, 2.0)
    meter = run(nitro, replace(CRUISE, racing=False, draft=0.1), 1.0)
    assert (meter.charge, meter.draft_share) == pytest.approx((0.5, 0))


@pytest.mark.parametrize(
    ("settings", "cut_off_s"),
    [(NitroSettings(), OVERHEAT_S), (NitroSettings(heating_per_s=0.1), 4.0)],
    ids=["overheating", "an empty tank"],
)
def test_a_cut_off_forces_a_cooldown_that_a_new_press_cannot_shorten(settings, cut_off_s):
    nitro = Nitro(settings)
    meter = run(nitro, BOOST, cut_off_s - 0.001)
    assert (meter.active, meter.cooling) == (True, False)
    meter = run(nitro, BOOST, 0.002)
    assert (meter.active, meter.cooling) == (False, True)
    run(nitro, CRUISE, 0.1)
    meter = run(nitro, BOOST, 2.398)
    assert (meter.active, meter.cooling) == (False, True)
    meter = run(nitro, BOOST, 0.002)
    assert (meter.active, meter.cooling) == (True, False)


def test_a_key_held_through_a_cut_off_needs_a_fresh_press():
    nitro = Nitro()
    meter = run(nitro, BOOST, OVERHEAT_S + 3.0)
    assert (meter.active, meter.cooling) == (False, False)
    run(nitro, CRUISE, 0.01)
    assert run(nitro, BOOST, 0.01).active


BAD_FRAMES = [
    *[({}, interval_s) for interval_s in (0.0, -0.01, nextafter(0.1, 1), nan, inf)],
    *[({"throttle": value}, 0.01) for value in (nextafter(1, 2), nextafter(-1, -2), nan)],
    *[
        ({name: value}, 0.01)
        for name in ("forward_speed_mps", "brake", "handbrake", "draft")
        for value in (nan, inf)
    ],
]


@pytest.mark.parametrize(("changes", "interval_s"), BAD_FRAMES)
def test_a_bad_frame_freezes_the_meter_and_clears_the_key_for_good(changes, interval_s):
    nitro = Nitro()
    before = run(nitro, BOOST, 1.0)
    nitro.update(replace(BOOST, **changes), interval_s)
    assert nitro.display == replace(before, active=False)
    assert not run(nitro, BOOST, 1.0).active
    run(nitro, CRUISE, 0.01)
    assert run(nitro, BOOST, 0.01).active


@pytest.mark.parametrize("interval_s", [1e-9, 0.1])
def test_an_interval_just_inside_the_limits_is_good(interval_s):
    nitro = Nitro()
    nitro.update(BOOST, interval_s)
    assert nitro.display.active


def test_an_interruption_freezes_a_cooldown_too():
    nitro = Nitro()
    before = run(nitro, BOOST, 3.0)
    for _ in range(1000):
        nitro.interrupt(key_down=False)
    assert nitro.display == before
    assert before.cooling


@pytest.mark.parametrize(
    ("frame", "draft", "granted", "total"),
    [
        (BOOST, 0.019, 0.019, 0.399),
        (BOOST, 0.021, 0.02, 0.40),
        (CRUISE, 0.39, 0.39, 0.39),
        (CRUISE, 0.41, 0.40, 0.40),
        (CRUISE, -0.1, 0.0, 0.0),
    ],
)
def test_drafting_gets_what_nitro_leaves_of_forty_percent(frame, draft, granted, total):
    nitro = Nitro()
    meter = run(nitro, replace(frame, draft=draft), 0.1)
    assert (meter.draft_share, nitro.drive_bonus) == pytest.approx((granted, total))


def test_the_meter_runs_the_same_at_30_60_and_120_hz():
    def readings(rate_hz):
        nitro = Nitro()
        # Pressed again in every cooldown, so it overheats once and then keeps running dry.
        frames = ([BOOST] * 28 + [CRUISE] * 2) * 10
        return [run(nitro, frame, 0.1, rate_hz) for frame in frames]

    slow = readings(30)
    assert any(meter.cooling and meter.charge < 0.01 for meter in slow)
    for rate_hz in (60, 120):
        for one, other in zip(slow, readings(rate_hz), strict=True):
            assert (one.active, one.cooling) == (other.active, other.cooling)
            assert (one.charge, one.heat) == pytest.approx((other.charge, other.heat), abs=1e-9)


@pytest.mark.slow
def test_five_thousand_cycles_leave_no_drift():
    nitro = Nitro()
    for _ in range(5000):
        run(nitro, CRUISE, 0.1, rate_hz=10)
        meter = run(nitro, BOOST, 3.9, rate_hz=10)
        assert 0 <= meter.charge <= 1
        assert 0 <= meter.heat <= 0.95
    # Once settled, each cycle spends what it gains: 0.25 t = 0.085 (4 - t).
    boosting_s = 0
    for frame in [CRUISE] * 10 + [BOOST] * 390:
        boosting_s += 0.01 * run(nitro, frame, 0.01).active
    assert boosting_s == pytest.approx(4 * 0.085 / 0.335, abs=0.02)
