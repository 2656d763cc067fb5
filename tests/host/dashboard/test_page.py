"""The page in headless Chromium, served by the command itself."""

import contextlib
import http.server
import re
import threading
import tomllib
from math import radians

import pytest

from seatloop.dashboard.desk import shape_of
from seatloop.dashboard.server import Server
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.reference.kinematics import Kinematics
from support.browser import browser, visit  # noqa: F401
from support.commands import summary_in, trace_in
from support.driving import LOOPBACK, running

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=90_000)

MARKUP = "<img src=x onerror=alert(1)>"


@contextlib.contextmanager
def opened(browser, folder, *arguments):  # noqa: F811
    with running(folder, "--dashboard", *arguments) as drive:
        url = drive.expect(r"Dashboard: (\S+)\s")[1]
        with visit(browser, url, width=1100, height=600) as seen:
            expect(seen.page.locator("#state")).to_have_text("disarmed")
            yield drive, seen
            assert all(address.startswith(url) for address in seen.requests)
            assert seen.errors == []


@contextlib.contextmanager
def another_site():
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with http.server.ThreadingHTTPServer((LOOPBACK, 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://{LOOPBACK}:{server.server_port}/"
        server.shutdown()


def until_speed(page, least_kmh):
    while int(page.text_content("#speed")) < least_kmh:
        page.wait_for_timeout(50)


def test_arm_drive_nitro_and_stop_but_never_from_another_site(browser, tmp_path):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car", "--set", f"rig.name={MARKUP}") as (drive, seen):
        page, state = seen.page, seen.page.locator("#state")
        expect(page.locator("#what")).to_contain_text(MARKUP)
        with (
            another_site() as url,
            visit(browser, url) as other,
            other.page.expect_event("requestfailed"),
        ):
            other.page.evaluate(
                "url => fetch(url, {method: 'POST', mode: 'no-cors'}).catch(() => {})",
                page.url + "arm",
            )
        page.keyboard.down("ArrowUp")
        until_speed(page, 5)
        assert state.text_content() == "disarmed"

        page.click("#arm")
        expect(state).to_have_text("running")
        until_speed(page, 30)
        page.keyboard.down("b")
        expect(page.locator("#nitro")).to_have_text("active")
        expect(page.locator("#forces")).to_have_text(re.compile(r"long \+0\.[67]"))
        expect(page.locator("#pose")).to_have_text(re.compile("pitch \N{MINUS SIGN}[2-5]"))

        page.evaluate("dispatchEvent(new Event('blur'))")
        expect(page.locator("#banner")).to_have_text("Click here to drive")
        expect(state).to_have_text("holding")
        with page.expect_request("**/controls") as first:
            page.evaluate("dispatchEvent(new Event('focus'))")
        assert not any(first.value.post_data_json.values())  # though both keys are still down

        page.keyboard.press("Space")
        expect(page.locator("#why")).to_have_text("Stop was pressed on the computer")
        expect(page.locator("#advice")).to_have_text("Arm it again when it is safe.")
        drive.process.terminate()
        expect(state).to_have_text("ended")
        assert drive.end() == 0
    assert [stop["name"] for stop in summary_in(tmp_path / "out")["stops"]] == ["stopped"]
    assert min(trace_in(tmp_path / "out")["actuator_1"]) < -0.2


@pytest.mark.long
def test_a_gamepad_the_buttons_and_the_sliders(browser, tmp_path):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car", "--rig", "stewart") as (drive, seen):
        page, state = seen.page, seen.page.locator("#state")
        page.evaluate("""() => {
            const buttons = Array.from({length: 17}, () => ({value: 0}));
            window.pad = {mapping: "standard", axes: [0, 0], buttons};
            navigator.getGamepads = () => [null, pad];
            pad.buttons[7].value = 1;
        }""")
        page.click("#arm")
        until_speed(page, 30)
        page.evaluate("pad.buttons[10].value = 1")
        expect(page.locator("#nitro")).to_have_text("active")
        page.evaluate("pad.axes[0] = 0.5")
        expect(page.locator("#forces")).to_have_text(re.compile(r"lateral \+0\.[2-9]"))
        expect(page.locator("#crashes")).to_contain_text("m/s")

        page.get_by_label("Overall gain").fill("0.5")
        page.click("#save")
        expect(page.locator("#saved")).to_have_text("Saved in rig.toml. Use --rig rig.toml.")
        assert tomllib.loads((tmp_path / "rig.toml").read_text())["cueing"]["gain"] == 0.5

        page.click("#park")
        expect(state).to_have_text("disarmed")
        page.click("#arm")
        expect(state).to_have_text("running")
        page.click("#stop")
        expect(state).to_have_text("fault")
        drive.process.terminate()
        assert drive.end() == 0
    assert summary_in(tmp_path / "out")["profile"]["cueing"]["gain"] == 0.5


@pytest.mark.long
def test_a_jammed_actuator_is_named_in_red_though_the_rig_runs(browser, tmp_path):  # noqa: F811
    jammed = ("--from", "car:slalom", "--fault", "actuator-jammed@1")
    with opened(browser, tmp_path, *jammed) as (drive, seen):
        seen.page.click("#arm")
        advice = seen.page.locator("#advice")
        expect(advice).to_contain_text("Actuator 1 is jammed")
        expect(advice).to_have_css("--tone", "#ff7b7f")
        drive.process.terminate()
        assert drive.end() == 1


def test_the_drawing_finds_the_pose_that_the_reference_began_with(browser):  # noqa: F811
    wanted = (4, -3, 5, radians(3), radians(-2), radians(4))
    find_pose = """async ([rig, positions]) =>
        new (await import("./kinematics.js")).Linkage(rig).poseAt(positions)"""
    with Server() as server:
        server.serve(None)
        with visit(browser, server.url + "icon.svg") as seen:
            for name in shipped_names("rig"):
                rig = load_profile("pico", name).rig
                pose = [value * (axis in rig.free_axes) for axis, value in enumerate(wanted)]
                positions = [unit / rig.travel for unit in Kinematics(rig).solve(pose)[0]]
                found = seen.page.evaluate(find_pose, [shape_of(rig), positions])
                assert found == pytest.approx(pose, abs=1e-4), name
