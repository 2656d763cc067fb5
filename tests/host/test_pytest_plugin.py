"""The plugin as its users meet it: each test writes a suite, and runs pytest on it."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import seatloop.testing  # noqa: F401  (pytester would unload it, and numpy can't be loaded twice)
import seatloop_sim.boards.virtual  # noqa: F401
from seatloop.board.client import Board
from seatloop.reference.limiter import Limiter
from support.commands import served, summary_in, trace_in
from support.mutants import firmware_with

pytest_plugins = ["pytester"]

QUICK = ("board.rate_hz=250", "safety.ramp_s=0.2", "safety.settle_s=0.05", "imu.rest_s=0.1")
OPTIONS = ("--seatloop-out=logs", *(f"--seatloop-set={setting}" for setting in QUICK))
ONE_TEST = "def test_it(seatloop_bench): pass"


@pytest.fixture
def run(pytester):
    def run(source, *arguments):
        pytester.makepyfile(test_suite="import pytest\n" + source.strip("\n"))
        return pytester.runpytest(*OPTIONS, *arguments)

    return run


def properties_in(path):
    return [
        {each.get("name"): each.get("value") for each in case.iter("property")}
        for case in ElementTree.parse(path).iter("testcase")
    ]


def test_loading_the_plugin_imports_nothing_else_of_seatloop():
    code = "import sys, seatloop.pytest_plugin; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = ("seatloop", "numpy", "pydantic", "serial", "click")
    assert {m for m in modules if m.startswith(heavy)} == {"seatloop", "seatloop.pytest_plugin"}


def test_a_suite_that_uses_no_bench_leaves_no_folder(run, pytester):
    run("def test_it(): pass").assert_outcomes(passed=1)
    assert not (pytester.path / "logs").exists()


def test_each_test_has_a_log_of_its_own_and_names_its_board_in_junit(run, pytester):
    suite = """
@pytest.mark.parametrize("name", ["../a", "<a>"])
def test_it(seatloop_bench, name):
    assert seatloop_bench.latest.state == "disarmed"
"""
    options = ("--junitxml=junit.xml", "--seatloop-rig=stewart", "--seatloop-board=pico2")
    run(suite, *options).assert_outcomes(passed=2)
    summaries = [json.loads(p.read_text()) for p in pytester.path.glob("logs/*/summary.json")]
    assert [summary["verdict"] for summary in summaries] == ["pass", "pass"]
    first, _ = properties_in(pytester.path / "junit.xml")
    named = [first[f"seatloop.{name}"] for name in ("port", "kind", "board", "rig")]
    assert named == ["sim://", "virtual", "pico2", "stewart"]


def test_the_rig_is_parked_after_a_test_that_fails(run, pytester):
    suite = """
@pytest.mark.seatloop(source="axes")
def test_it(seatloop_bench):
    seatloop_bench.arm()
    seatloop_bench.move([0.5, -0.5], over_s=0.2)
    assert False
"""
    run(suite).assert_outcomes(failed=1)
    (trace,) = pytester.path.glob("logs/*/trace.csv")
    names, *rows = (line.split(",") for line in trace.read_text().splitlines())
    positions = [float(row[names.index("actuator_1")]) for row in rows]
    assert max(positions) > 0.45
    assert (rows[-1][names.index("state")], positions[-1]) == ("disarmed", 0)


@pytest.mark.slow
def test_files_and_manoeuvres_play_one_after_another(run, pytester):
    rows = (f"{step / 100},{30 - 0.04903325 * step},0,0" for step in range(90))
    pytester.makefile(".csv", brake="\n".join(["time_s,vx_mps,vy_mps,yaw_rad", *rows]))
    suite = """
def test_it(seatloop_bench):
    seatloop_bench.play("brake.csv")
    assert seatloop_bench.latest.long_g == pytest.approx(-0.5, abs=0.01)
    launch = seatloop_bench.play("car:brake-test", end_s=1.8)
    assert launch[-1].time_s - launch[0].time_s == pytest.approx(1.9, abs=0.05)
    assert launch[-1].long_g > 0.1
"""
    run(suite).assert_outcomes(passed=1)
    (summary,) = pytester.path.glob("logs/*/summary.json")
    assert json.loads(summary.read_text())["firmware"]["crashes"] == []


def test_a_board_that_disagrees_with_the_reference_fails_the_test(run, monkeypatch):
    move = Limiter.move
    monkeypatch.setattr(
        Limiter, "move", lambda self, targets, *others: move(self, [0.01, 0.0], *others)
    )
    result = run("def test_it(seatloop_bench): seatloop_bench.arm()")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*the reference disagree*actuator_1*"])


@pytest.mark.slow
def test_another_copy_of_the_firmware_is_what_runs(run, pytester):
    firmware_with(
        pytester.path / "mine", "stages/estimator.py", "FORWARD_Q19] >> 3", "FORWARD_Q19] >> 2"
    )
    suite = "def test_it(seatloop_bench): seatloop_bench.play('car:brake-test', end_s=1.8)"
    result = run(suite, "--seatloop-firmware=mine")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*the reference disagree*long_g*"])


@pytest.mark.slow
def test_a_stop_or_a_fault_counter_that_nobody_asked_for_fails_the_test(run):
    suite = """
def test_noise(seatloop_bench):
    seatloop_bench._session.simulation.board.cable.host_write(b"a burst of line noise\\n")
    seatloop_bench.wait(0.1)

def test_switch(seatloop_bench):
    seatloop_bench._session.simulation.plant.stop_pressed = True
    seatloop_bench.arm()
"""
    result = run(suite)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*(bad_frames)*", "*The emergency stop is pressed*"])


@pytest.mark.slow
def test_an_injected_fault_is_the_tests_to_judge_unless_it_never_took_effect(run):
    suite = """
@pytest.mark.parametrize("fault, stop", [
    ("emergency-stop", "emergency-stop"), ("reset", "board-reset"), ("cable-pulled", "link-lost"),
])
def test_stops(seatloop_bench, fault, stop):
    seatloop_bench.arm()
    seatloop_bench.inject(fault, after_s=0.1)
    assert seatloop_bench.wait(0.08)[-1].state == "holding"
    seatloop_bench.wait(1.5)
    assert (seatloop_bench.latest.state, seatloop_bench.latest.stop) == ("fault", stop)

def test_servos_have_no_pot(seatloop_bench):
    seatloop_bench.inject("pot-loose")
    seatloop_bench.wait(0.05)
"""
    result = run(suite)
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*pot-loose never took effect*"])


@pytest.mark.slow
@pytest.mark.parametrize("wait_s", [1.05, 3])
def test_a_cable_may_be_pulled_with_the_rig_off_neutral(run, pytester, wait_s):
    suite = f"""
@pytest.mark.seatloop(source="axes", set=["board.rate_hz=1000"])
def test_it(seatloop_bench):
    seatloop_bench.arm()
    seatloop_bench.move([0.5, 0], over_s=0.1)
    seatloop_bench.inject("cable-pulled")
    seatloop_bench.wait({wait_s})
"""
    run(suite).assert_outcomes(passed=1)
    (path,) = pytester.path.glob("logs/*/summary.json")
    summary, trace = summary_in(path.parent), trace_in(path.parent)
    assert summary["verdict"] == "pass"
    assert any("went unchecked" in warning for warning in summary["warnings"])
    assert trace["actuator_1"][-1] == trace["ref_actuator_1"][-1] == 0


@pytest.mark.slow
def test_a_physical_rig_moves_only_with_the_option(run, pytester, monkeypatch):
    monkeypatch.setattr(Board, "kind", "physical")
    suite = """
def test_moves(seatloop_bench):
    seatloop_bench.arm()
    assert seatloop_bench._session.simulation.plant.is_powered

def test_reads(seatloop_bench):
    assert seatloop_bench.latest.imu.force_g[2] > 0.8
"""
    result = run(suite, "-rs")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*--seatloop-arm*"])
    for summary in pytester.path.glob("logs/*/summary.json"):
        assert json.loads(summary.read_text())["board"]["outputs"] is False
    run(suite, "--seatloop-arm").assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("source", "option", "message"),
    [
        (ONE_TEST, "--seatloop-port=no-such-device", "Can't open no-such-device"),
        (ONE_TEST, "--seatloop-set=rig.travel_deg=500", "rig.travel_deg is 500"),
        (ONE_TEST, "--seatloop-firmware=nowhere", "holds no firmware"),
        (f"@pytest.mark.seatloop(sorce='axes')\n{ONE_TEST}", "-q", "marker is wrong"),
        ("def test_it(seatloop_bench): seatloop_bench.move([0, 0])", "-q", 'source="axes"'),
        ("def test_it(seatloop_bench): seatloop_bench.inject('flood')", "-q", "cable-pulled"),
    ],
)
def test_a_mistake_fails_with_its_cause_and_is_never_skipped(run, source, option, message):
    result = run(source, option)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert message in result.stdout.str()


@pytest.mark.parametrize(
    ("ports", "message"),
    [(["one", "two"], "*3 workers*Use -n 2*"), (["one", "two", "one"], "*one is given twice*")],
)
def test_workers_may_not_share_a_board(run, ports, message):
    result = run(ONE_TEST, "-n3", *(f"--seatloop-port={port}" for port in ports))
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


@pytest.mark.slow
def test_xdist_gives_each_worker_a_board_of_its_own(run, pytester):
    suite = """
@pytest.mark.parametrize("number", range(3))
def test_it(seatloop_bench, worker_id, request, number):
    request.node.user_properties.append(("worker", worker_id))
    assert seatloop_bench.latest.state == "disarmed"

def test_a_fault_needs_the_simulator_itself(seatloop_bench, worker_id, request):
    request.node.user_properties.append(("worker", worker_id))
    seatloop_bench.inject("reset")
"""
    with served() as first, served() as second:
        ports = (f"--seatloop-port={first}", f"--seatloop-port={second}")
        result = run(suite, "-nauto", "--junitxml=junit.xml", *ports)
    result.assert_outcomes(passed=3, skipped=1)
    cases = properties_in(pytester.path / "junit.xml")
    pairs = {(case["worker"], case["seatloop.port"]) for case in cases}
    assert pairs == {("gw0", first), ("gw1", second)}
    assert len(list(pytester.path.glob("logs/*/summary.json"))) == 4
