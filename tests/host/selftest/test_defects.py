"""Each check fails, with the right remedy, on a virtual board that has its defect."""

import contextlib
import shutil
from dataclasses import replace
from math import radians
from pathlib import Path

import pytest

import seatloop_fw
from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.profile import load_profile
from seatloop.samples import ImuSample
from seatloop.selftest import arithmetic, imu, job, runs, safety, timing
from seatloop.selftest.examination import Examination
from seatloop.selftest.person import Person, StandIn
from seatloop_fw import wire
from seatloop_sim.faults import Fault
from seatloop_sim.imu import CHIP_NAMES

QUICK = ("board.rate_hz=250", "safety.ramp_s=0.2", "imu.rest_s=0.1")
TICK_END = "        self.watchdog.feed()\n"


@pytest.fixture
def examine(tmp_path):
    """Gives a board to examine. `edits` are (file, old, new) in a copy of the firmware."""
    with contextlib.ExitStack() as stack:

        def open_board(*edits, board="pico", rig="seat-mover", url="sim://", changes=(), **options):
            profile, copy = load_profile(board, rig, overrides=(*QUICK, *changes)), None
            if edits:
                copy = shutil.copytree(Path(seatloop_fw.__file__).parent, tmp_path / "seatloop_fw")
            for name, old, new in edits:
                text = (copy / name).read_text()
                assert text.count(old) == 1
                (copy / name).write_text(text.replace(old, new))
            port = open_port(url, profile, firmware=copy)
            options = {"person": StandIn(port), "has_imu": True, "has_stop": True} | options
            return Examination(
                stack.enter_context(Board(port)), profile, folder=tmp_path, **options
            )

        yield open_board


@pytest.fixture
def as_if_physical(monkeypatch):
    """So that its timing is judged. A virtual board's clock does run while it sleeps."""
    monkeypatch.setattr(Board, "kind", "physical")
    monkeypatch.setattr(Examination, "seconds", lambda self, physical, simulated: simulated)


def made(step, examination):
    return {check.name: check for check in step(examination)}


def failed(step, examination):
    return {name: c for name, c in made(step, examination).items() if c.status == "fail"}


def plant_of(examination):
    return examination.board.port.plant


@pytest.mark.slow
def test_one_wrong_bit_is_found_and_its_stage_named(examine):
    old = "        limit(self.limiter, signals)\n"
    new = f"{old}        if signals[Signal.EXTRA_COUNT] and signals[Signal.COMMAND] == wire.PARK:\n"
    new += "            self.extras[ExtrasSlot.WORDS - 1] ^= 1\n"
    check = made(arithmetic.check_arithmetic, examine(("pipeline.py", old, new)))["Arithmetic"]
    assert (check.status, check.value) == ("fail", 1)
    assert "with belts and slides: extras" in check.detail and "seatloop flash" in check.remedy


@pytest.mark.slow
def test_a_slow_tick_fails_and_the_rate_that_holds_is_named(examine, as_if_physical):
    slow = ("tick.py", TICK_END, f"{TICK_END}        __import__('time').sleep_ms(3)\n")
    examination = examine(slow, url="sim://?runtime=cpython", changes=["board.rate_hz=1000"])
    assert "Set rate_hz = 250" in failed(timing.check_ticks, examination)["Deadlines"].remedy


@pytest.mark.slow
def test_uneven_ticks_fail_each_figure_that_they_spoil(examine, as_if_physical):
    stall = (
        "        if signals[Signal.TICK] % 20 == 0:\n            __import__('time').sleep_ms(22)\n"
    )
    examination = examine(("tick.py", TICK_END, TICK_END + stall), url="sim://?runtime=cpython")
    checks = failed(timing.check_ticks, examination)
    assert checks.keys() >= {"Deadlines", "Longest tick", "Jitter", "Memory"}
    assert checks["Longest tick"].value == 22_000 and checks["Deadlines"].differs
    assert "No lower rate held" in checks["Deadlines"].remedy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("figure", "value", "name"),
    [
        ("cpu_busy_pct", 99, "CPU"),
        ("latency_us_max", 20_000, "Latency"),
        ("alloc_bytes_per_tick", 16, "Allocation"),
    ],
)
def test_a_figure_over_its_limit_fails_alone(
    examine, as_if_physical, monkeypatch, figure, value, name
):
    measure = timing.measure_ticks
    monkeypatch.setattr(timing, "measure_ticks", lambda *a, **k: measure(*a, **k) | {figure: value})
    assert failed(timing.check_ticks, examine()).keys() - {"Memory"} == {name}


@pytest.mark.slow
def test_a_watchdog_that_bites_a_healthy_board_fails(examine, as_if_physical):
    unfed = ("hal/watchdog.py", "timeout=self._timeout_ms", "timeout=2")
    check = failed(timing.check_ticks, examine(unfed))["Quiet watchdog"]
    assert "board.watchdog_ms" in check.remedy


def test_a_damaged_report_fails_the_link(examine):
    examination = examine()
    faults = examination.board.port.faults
    faults.begin(examination.board.port.now_s())
    faults.add(Fault("corrupt-report", 1))
    assert "USB cable" in failed(timing.check_link, examination)["Link"].remedy


def test_a_slow_round_trip_fails(examine, as_if_physical, monkeypatch):
    trips_s = iter([0.002] * 190 + [0.3] * 100)
    monkeypatch.setattr(timing.doctor, "round_trip_s", lambda _: next(trips_s))
    checks = made(timing.check_link, examine())
    assert (checks["Link"].status, checks["Round trip"].status) == ("pass", "fail")
    assert "Half took 2.0 ms" in checks["Round trip"].detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("timeout", "value", "words"),
    [("8000", "never", "hard-wired stop"), ("140", 150, "hard-wired stop"), ("50", 80, "early")],
)
def test_a_watchdog_that_is_dead_late_or_early_fails(examine, timeout, value, words):
    examination = examine(("hal/watchdog.py", "timeout=self._timeout_ms", f"timeout={timeout}"))
    checks = made(safety.check_hang, examination)
    assert (checks["Watchdog"].status, checks["Watchdog"].value) == ("fail", value)
    assert words in checks["Watchdog"].remedy
    assert (checks["Outputs"].status == "not tested") == (value == "never")
    assert not plant_of(examination).pins.duty(0)


@pytest.mark.slow
def test_an_esp32_whose_reset_leaves_its_pins_high_fails(examine):
    panics = ("hal/watchdog.py", " | _FIRST_STAGE_RESETS_SYSTEM)", ")")
    assert failed(safety.check_hang, examine(panics, board="esp32")).keys() == {"Outputs"}


@pytest.mark.slow
def test_a_port_that_never_returns_fails(examine, monkeypatch):
    examination, checks = examine(), []
    monkeypatch.setattr("seatloop_sim.boards.board._ENUMERATION_S", 1e6)
    monkeypatch.setattr("seatloop.selftest.examination._RETURN_S", 0.1)
    with pytest.raises(safety.BoardError):
        checks.extend(safety.check_hang(examination))
    assert (checks[-1].name, checks[-1].status) == ("Port", "fail")


@pytest.mark.slow
def test_a_silence_is_not_taken_for_a_reset(examine):
    examination = examine(("hal/watchdog.py", "timeout=self._timeout_ms", "timeout=8000"))
    port = examination.board.port
    examination.person.fit_jumper = lambda *_: None
    ask = examination.board.ask

    def ask_and_lose(code, argument=0, *others):
        answer = ask(code, argument, *others)
        if (code, argument) == (wire.HANG, 100):
            raise safety.BoardError(f"No answer on {port.name}.")
        return answer

    examination.board.ask = ask_and_lose
    with pytest.raises(safety.BoardError, match="wasn't reset"):
        made(safety.check_hang, examination)


@pytest.mark.slow
def test_a_slow_dead_man_fails(examine):
    slow = ("kinds/motor/rp2_dead_man.py", "const(4000)", "const(40000)")
    checks = failed(safety.check_hang, examine(slow))
    assert checks.keys() == {"Dead-man"} and checks["Dead-man"].value == pytest.approx(40, abs=1.5)


def test_a_stop_that_is_wired_shut_fails(examine):
    examination = examine()
    examination.person.work_stop = lambda pressed: None
    assert "wired shut" in failed(safety.check_stop, examination)["Stop"].remedy


@pytest.mark.slow
def test_a_stop_that_the_firmware_ignores_fails(examine):
    deaf = ("stages/safety.py", "cut = wire.EMERGENCY_STOP", "cut = wire.NO_REASON")
    assert "ran on" in failed(safety.check_stop, examine(deaf))["Stop"].detail


def test_what_nobody_can_answer_is_not_tested_and_no_pin_is_raised(examine):
    examination, raised = examine(person=Person()), set()
    plant_of(examination).watchers.append(
        lambda plant: raised.update(pin for pin in range(29) if plant.pins.duty(pin))
    )
    steps = (safety.check_hang, safety.check_stop, runs.check_rig, runs.check_hand)
    checks = [check for step in steps for check in step(examination)]
    assert {check.name for check in checks if check.status != "not tested"} == {"Watchdog", "Port"}
    assert not raised


def test_a_pin_with_a_load_is_never_driven_and_a_missing_jumper_is_no_pass(examine):
    examination, raised = examine(jumper=(8, 9), person=Person()), []
    plant = plant_of(examination)
    assert "No jumper joins" in made(safety.check_hang, examination)["Outputs"].detail
    plant.grounded_pins = lambda: [8]
    plant.watchers.append(lambda plant: raised.append(plant.pins.duty(8)))
    assert made(safety.check_hang, examination)["Outputs"].status == "not tested"
    assert not any(raised)


def test_the_pins_of_the_flashed_rig_are_neither_opened_nor_taken_for_a_jumper(examine):
    examination = examine(rig="four-post-step")
    examination.profile = load_profile("pico", "seat-mover")
    assert safety.check_pins(examination).status == "pass"
    assert not {0, 1, 4, 5} & set(safety.spare_pins(examination.profile, examination.flashed_pins))
    examination.profile = load_profile("pico", "seat-mover", overrides=["pins.sda=0", "pins.scl=1"])
    check = safety.check_pins(examination)
    assert (check.status, check.value) == ("fail", 2)


def test_a_board_is_not_reset_under_drives_that_would_let_go(examine):
    examination = examine()
    pins = examination.profile.pins.model_copy(update={"drive_enable": 22})
    examination.profile = examination.profile.model_copy(update={"pins": pins})
    assert {check.status for check in safety.check_hang(examination)} == {"not tested"}


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("chip", CHIP_NAMES)
def test_each_chip_as_its_datasheet_has_it_passes(examine, chip):
    checks = made(imu.check_at_rest, examine(url=f"sim://?imu={chip}"))
    assert {name for name, check in checks.items() if check.status != "pass"} == {"IMU rate"}
    if chip != "mpu6050-clone":  # which has no datasheet
        assert not checks["Accel noise"].differs and not checks["Gyro noise"].differs


@pytest.mark.parametrize(
    ("figure", "typical", "name"),
    [("_ACCEL_NOISE_UG", 400, "Accel noise"), ("_GYRO_NOISE_DPS", 0.005, "Gyro noise")],
)
def test_a_noisy_imu_fails(examine, monkeypatch, figure, typical, name):
    monkeypatch.setattr(f"seatloop_sim.imu.mpu.Mpu6050.{figure}", 5 * typical)
    checks = failed(imu.check_at_rest, examine())
    assert checks[name].value == pytest.approx(5 * typical, rel=0.15)
    assert "motor wires" in checks[name].remedy


def test_a_stuck_imu_fails(examine):
    examination = examine()
    examination.board.configure(examination.profile)
    plant_of(examination).imu.stuck = True
    assert "wires" in failed(job.check_parts, examination)["IMU"].remedy
    assert {check.status for check in imu.check_at_rest(examination)} == {"not tested"}


@pytest.mark.parametrize(
    ("errors", "step", "name", "words"),
    [
        ({"accel_offset_mps2": (200, 0, 0)}, imu.check_at_rest, "Accel noise", "stuck"),
        ({"gyro_offset_radps": (0, radians(30), 0)}, imu.check_at_rest, "Gyro bias", "replace"),
        ({"accel_gain": (0.5, 0.5, 0.5)}, job.check_parts, "Gravity", "half scale"),
    ],
)
def test_a_faulty_axis_fails(examine, errors, step, name, words):
    examination = examine()
    chip = plant_of(examination).imu
    chip.errors = replace(chip.errors, **errors)
    checks = failed(step, examination)
    assert checks.keys() == {name} and words in checks[name].remedy


def test_a_drifting_imu_fails(examine):
    examination = examine()
    port = examination.board.port
    creep = [
        ImuSample(time_s=t, specific_force_mps2=(0.2 * t, 0, 9.8), rates_radps=(0, 0, 0.01 * t))
        for t in (0, 10)
    ]
    port.play_imu(iter(creep), port.now_s())
    port.plant.imu.ideal = False
    checks = failed(imu.check_at_rest, examination)
    # The middles of the first and last thirds are a second apart.
    assert checks["Accel drift"].value == pytest.approx(20.4, abs=2.5)
    assert checks["Gyro drift"].value == pytest.approx(0.573, abs=0.05)


@pytest.mark.parametrize(("true_hz", "status"), [(1010, "pass"), (940, "fail"), (500, "fail")])
def test_the_sample_rate_is_found_from_polled_changes(true_hz, status):
    read_us = 230
    seen_us = [-(-n * 1e6 / true_hz // read_us) * read_us for n in range(130) if n % 11]
    intervals_us = [b - a for a, b in zip(seen_us, seen_us[1:], strict=False)]  # noqa: RUF007
    check = imu.judge_rate(intervals_us, read_us, 1000)
    assert check.status == status and check.value == pytest.approx(true_hz, rel=0.1)
    assert imu.judge_rate(intervals_us, 700, 1000).status == "not tested"


@pytest.mark.slow
def test_a_wrong_estimator_fails_the_lap_and_the_hand(examine):
    old = "            estimator.step(self.estimator, signals)\n"
    examination = examine(
        ("pipeline.py", old, f"{old}            signals[Signal.LONG_Q16] += 999\n")
    )
    assert "lap/report.html" in failed(runs.check_lap, examination)["Lap"].remedy
    checks = made(runs.check_hand, examination)
    assert [check.status for check in checks.values()] == ["fail", *["not tested"] * 3]


@pytest.mark.slow
def test_gestures_that_were_not_made_are_not_tested(examine):
    examination = examine()
    examination.person.move_imu = lambda *_: None
    checks = made(runs.check_hand, examination)
    assert [check.status for check in checks.values()] == ["pass", *["not tested"] * 3]


@pytest.mark.slow
def test_a_reversed_actuator_fails_and_no_lap_follows(examine):
    examination = examine(may_move=True)
    plant_of(examination).actuators[0].reverse()
    checks = made(runs.check_rig, examination)
    assert "r to reverse it" in checks["Actuator 1"].remedy
    assert checks["Armed lap"].status == "not tested"
    examination.checks += checks.values()
    assert {check.status for check in runs.check_rig(examination)} == {"not tested"}
