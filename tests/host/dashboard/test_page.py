"""The page in headless Chromium, served by the command itself."""

import contextlib
import http.server
import re
import threading
import tomllib
from math import radians
from urllib.parse import urlsplit

import pytest

from seatloop.dashboard.desk import shape_of
from seatloop.dashboard.server import Server
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.reference.kinematics import Kinematics
from support.browser import browser, read_report, visit  # noqa: F401
from support.commands import summary_in, trace_in
from support.driving import LOOPBACK, running

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=90_000)

MARKUP = "<img src=x onerror=alert(1)>"


@contextlib.contextmanager
def opened(browser, folder, *arguments, **window):  # noqa: F811
    with running(folder, "--dashboard-port", 0, *arguments) as drive:
        url = drive.expect(r"Dashboard: (\S+)\s")[1]
        with visit(browser, url, **{"width": 1100, "height": 600} | window) as seen:
            expect(seen.page.locator("#state")).to_have_text("disarmed")
            yield drive, seen
            assert all(address.startswith(url) for address in seen.requests)
            # Once the drive is over, the page keeps trying to find the next.
            assert [error for error in seen.errors if "ERR_CONNECTION" not in error] == []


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


def until_nitro(page, set_pressed):
    """On a busy computer the page can stall, and nitro then needs a new press."""
    for _ in range(40):
        for is_pressed, wait_ms in ((False, 100), (True, 400)):
            set_pressed(is_pressed)
            page.wait_for_timeout(wait_ms)
        if page.text_content("#nitro") == "active":
            return
    pytest.fail("nitro never fired")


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
        until_nitro(page, lambda down: (page.keyboard.down if down else page.keyboard.up)("b"))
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
        expect(page.locator("#advice")).to_contain_text("Arm it again when it is safe.")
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
        until_nitro(page, lambda down: page.evaluate(f"pad.buttons[10].value = {int(down)}"))
        page.evaluate("pad.axes[0] = 0.5")
        expect(page.locator("#forces")).to_have_text(re.compile(r"lateral \+0\.[2-9]"))
        expect(page.locator("#crashes")).to_contain_text("m/s")

        page.get_by_label("Overall gain").fill("0.5")
        page.click("#save")
        expect(page.locator("#saved")).to_contain_text("rig-stewart.toml. The same command")
        assert tomllib.loads((tmp_path / "rig-stewart.toml").read_text())["cueing"]["gain"] == 0.5

        page.click("#park")
        expect(state).to_have_text("disarmed")
        page.click("#arm")
        expect(state).to_have_text("running")
        page.click("#stop")
        expect(state).to_have_text("stopped")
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


def test_it_reconnects_to_the_next_drive_which_has_the_saved_tuning(browser, tmp_path):  # noqa: F811
    command = ("--from", "car", "--rig", "four-post", "--overwrite")
    with opened(browser, tmp_path, *command) as (drive, seen):
        page, state = seen.page, seen.page.locator("#state")
        page.get_by_label("Overall gain").fill("0.5")
        page.click("#save")
        expect(page.locator("#saved")).to_contain_text(str(tmp_path / "rig-four-post.toml"))
        page.click("#arm")
        expect(page.locator("#verdict")).to_have_class("")  # the race is counting down
        drive.process.terminate()
        expect(state).to_have_text("ended")
        expect(page.locator("#verdict")).to_have_text("Nothing is being compared.")
        assert drive.end() == 0
        with running(tmp_path, "--dashboard-port", urlsplit(page.url).port, *command) as again:
            again.expect("Using your rig-four-post.toml in place of the shipped four-post")
            expect(state).to_have_text("disarmed")
            expect(page.get_by_label("Overall gain")).to_have_value("0.5")


def test_nothing_is_green_unless_it_is_being_checked(browser, tmp_path):  # noqa: F811
    unplugged = ("--from", "car", "--fault", "imu-unplugged@1")
    with opened(browser, tmp_path, *unplugged) as (drive, seen):
        page, verdict = seen.page, seen.page.locator("#verdict")
        expect(page.locator("#advice")).to_contain_text("The IMU has stopped giving readings")
        expect(page.locator("#measured")).to_have_text("no readings from the IMU")
        expect(page.locator("#motion")).to_contain_text("Unmeasured now")
        expect(verdict).to_contain_text("No motion is being compared")
        expect(verdict).to_have_class("")
        page.click("#arm")
        expect(verdict).to_have_class("good")
        page.keyboard.press("n")
        expect(verdict).to_have_class("")
        drive.process.terminate()
        assert drive.end() == 0
    assert "cover only the last race" in read_report(browser, tmp_path / "out").text


@pytest.mark.long
def test_homing_the_verdicts_and_the_positions_are_shown(browser, tmp_path):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car", "--rig", "four-post-step") as (_, seen):
        page, homing = seen.page, seen.page.locator("#homing")
        expect(homing).to_contain_text("when you arm the rig")
        page.click("#arm")
        expect(homing).to_contain_text("of 4 drives")
        expect(homing).to_have_text("Homed.")
        expect(page.locator("#positions-from")).to_have_text("position, in the simulator")
    with opened(browser, tmp_path, "--from", "car:lap", "--rig", "seat-mover-wiper") as (_, seen):
        page = seen.page
        page.click("#arm")
        expect(page.locator("#positions-from")).to_have_text("position, measured by its sensor")
        expect(page.locator("#position-0")).to_have_text(re.compile(r"[2-9]\d %"))
        expect(page.locator("#motion")).to_contain_text("The rig follows its command")
        expect(page.locator("#cue")).to_have_text(re.compile(r"scores \d+ of 100.* by \d+ ms"))


@pytest.mark.parametrize("dark", [False, True])
def test_it_fits_every_window_and_a_stops_remedy_stays_in_sight(browser, tmp_path, dark):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car", "--rig", "stewart", dark=dark) as (_, seen):
        page = seen.page
        page.click("#arm")
        expect(page.locator("#park")).to_be_enabled()
        page.keyboard.press("Escape")
        expect(page.locator("#state")).to_have_text("stopped")
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.findall(r"\d+", paper)[0]) < 128) == dark
        for width in (360, 768, 1440):
            page.set_viewport_size({"width": width, "height": 640})
            page.evaluate("scrollTo(0, 1e5)")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert page.locator("header").bounding_box()["height"] < 640 / 5
            for part in ("#stop", "#advice"):
                expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_the_keyboard_alone_works_it_and_arrows_either_tune_or_drive(browser, tmp_path):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car") as (_, seen):
        page, gain = seen.page, seen.page.get_by_label("Overall gain")

        def tab_to(name):
            for _ in range(30):
                page.keyboard.press("Tab")
                if page.evaluate("document.activeElement.id") == name:
                    return
            pytest.fail(f"Tab never reaches {name}")

        def throttle_with_up_held():
            page.keyboard.down("ArrowUp")
            for _ in range(2):  # the first may have been on its way already
                with page.expect_request("**/controls") as sent:
                    pass
            page.keyboard.up("ArrowUp")
            return sent.value.post_data_json["throttle"]

        tab_to("arm")
        page.keyboard.press("Enter")
        expect(page.locator("#state")).to_have_text("running")
        tab_to("cueing.gain")
        assert throttle_with_up_held() == 0
        expect(gain).to_have_value("1.05")
        tab_to("save")
        page.keyboard.press("Enter")
        expect(page.locator("#saved")).to_contain_text("Saved in")
        gain.click()
        value = gain.input_value()
        assert (throttle_with_up_held(), gain.input_value()) == (1, value)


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


def test_the_cues_fit_to_the_car_is_shown(browser, tmp_path):  # noqa: F811
    rows = "".join(f"{step / 20},0,2.4,50\n" for step in range(2400))
    (tmp_path / "bend.csv").write_text(f"time_s,long_g,lat_g,speed_mps\n{rows}")
    arguments = ("--from", "bend.csv", "--set=cueing.fit_to_car=true")
    with opened(browser, tmp_path, *arguments) as (_, seen):
        fit = seen.page.locator("#fit")
        expect(fit).to_be_hidden()
        seen.page.click("#arm")
        expect(fit).to_have_text("Scaled by 0.75, for a car with 2.4 g of grip.")
