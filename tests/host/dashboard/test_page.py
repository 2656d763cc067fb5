"""The page in headless Chromium, served by the command itself."""

import contextlib
import http.server
import re
import threading
import tomllib
from math import radians
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from seatloop.dashboard.desk import shape_of
from seatloop.dashboard.server import Server
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.reference.kinematics import Kinematics
from support.browser import browser, finger_on, least_contrast, read_report, visit  # noqa: F401
from support.commands import summary_in, trace_in
from support.driving import LOOPBACK, running
from support.extras import with_extras

pytestmark = pytest.mark.slow

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=90_000)

MARKUP = "<img src=x onerror=alert(1)>"
HOLDS_ITS_FIGURES = """(boxes) => boxes.map((box) =>
    getComputedStyle(box).backgroundColor !== getComputedStyle(box.parentElement).backgroundColor &&
    [box, ...box.querySelectorAll("span, output")].every((at) => at.scrollWidth <= at.clientWidth)
)"""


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


def is_throttle(request):
    return request.url.endswith("/controls") and request.post_data_json["throttle"] == 1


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
        clock_s = float(page.text_content("#clock").split()[0])
        page.wait_for_function(f"() => parseFloat(clock.textContent) > {clock_s + 0.5}")
        assert state.text_content() == "disarmed"
        assert page.text_content("#banner") == "Press Arm to race"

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
        expect(advice).to_contain_text("Injected with --fault: actuator-jammed@1.")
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
        expect(page.locator("#verdict")).to_have_text(re.compile(r"Final: [\d,]+ ticks agree"))
        expect(page.locator("#verdict")).to_have_class("")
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
def test_a_motors_position_and_the_verdicts_are_shown(browser, tmp_path):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car:lap", "--rig", "seat-mover-wiper") as (_, seen):
        page = seen.page
        page.click("#arm")
        expect(page.locator("#positions-from")).to_have_text("position, measured by its sensor")
        expect(page.locator("#position-0")).to_have_text(re.compile(r"[2-9]\d %"))
        expect(page.locator("#motion")).to_contain_text("The rig follows its command")
        expect(page.locator("#cue")).to_have_text(re.compile(r"scores \d+ of 100.* by \d+ ms"))


@pytest.mark.long
def test_a_step_rig_homes_is_drawn_where_a_stop_holds_it_and_ends_legibly(browser, tmp_path):  # noqa: F811
    command = ("--from", "car:slalom", "--rig", "four-post-step")
    with opened(browser, tmp_path, *command) as (drive, seen):
        page, homing = seen.page, seen.page.locator("#homing")
        expect(homing).to_contain_text("when you arm the rig")
        page.click("#arm")
        expect(homing).to_contain_text("of 4 drives")
        expect(homing).to_have_text("Homed.")
        expect(page.locator("#positions-from")).to_have_text("position, in the simulator")
        # The car pulls away for seconds, so the tilt is still there when the stop arrives.
        tilted = re.compile("pitch \N{MINUS SIGN}(0\\.[7-9]|[1-9])")
        expect(page.locator("#pose")).to_have_text(tilted)
        page.keyboard.press("Space")
        expect(page.locator("#actuator-0")).to_have_text("none")
        assert tilted.search(page.text_content("#pose"))
        assert "100 %" not in page.inner_text("#actuators")
        assert page.locator("#actuators .bad").count() == 0

        drive.process.terminate()
        expect(page.locator("#state")).to_have_text("ended")
        assert drive.end() == 0
        summary = summary_in(tmp_path / "out")
        assert f"{summary['ticks']:,} ticks agree" in page.text_content("#verdict")
        assert summary["motion"]["message"] in page.text_content("#motion")
        assert summary["cue"]["message"] in page.text_content("#cue")
        expect(page.get_by_label("Overall gain")).to_be_disabled()
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert least_contrast(page) >= 4.5


def test_it_fits_every_window_and_a_stops_remedy_stays_in_sight(browser, tmp_path):  # noqa: F811
    extras = [
        f"--set={change}" for change in with_extras("four-post", "left_belt", "traction_loss")
    ]
    with opened(browser, tmp_path, "--from", "car", "--rig", "four-post", *extras) as (_, seen):
        page = seen.page
        page.click("#arm")
        expect(page.locator("#park")).to_be_enabled()
        page.keyboard.press("Escape")
        expect(page.locator("#state")).to_have_text("stopped")
        meters = page.inner_text(".meters").split()
        assert meters == ["Nitro", "100", "%", "Heat", "0", "%", "Draft", "0", "%"]
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
            assert (int(re.findall(r"\d+", paper)[0]) < 128) == (theme == "dark")
            assert least_contrast(page) >= 4.5
            for width in (360, 768, 1440):
                page.set_viewport_size({"width": width, "height": 640})
                page.evaluate("scrollTo(0, 1e5)")
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
                assert page.locator("header").bounding_box()["height"] < 640 / 5
                for part in ("#stop", "#advice"):
                    expect(page.locator(part)).to_be_in_viewport(ratio=1)
                assert page.locator(".actuator").evaluate_all(HOLDS_ITS_FIGURES) == [True] * 6


def test_only_a_deliberate_act_retunes_and_it_is_marked_until_undone(browser, tmp_path):  # noqa: F811
    with opened(browser, tmp_path, "--from", "car", width=360, touch=True) as (_, seen):
        page, gain = seen.page, seen.page.get_by_label("Overall gain")
        page.tap("#arm")
        page.get_by_text("Overall gain").click()
        for _ in range(5):
            page.keyboard.down("ArrowUp")
        page.wait_for_event("request", is_throttle)
        page.keyboard.up("ArrowUp")
        gain.click(force=True)  # on the track, away from the thumb
        for share in (1 / 3, 0.9):
            with finger_on(gain, share) as slide:
                top = page.evaluate("scrollY")
                slide(12, 90)
            page.wait_for_function(f"() => scrollY < {top}")
        gain.press("End")
        assert gain.input_value() == "1"
        assert not [address for address in seen.requests if address.endswith("/tune")]

        for _ in range(5):
            page.keyboard.down("ArrowUp")  # held, with the focus on the slider
        page.keyboard.up("ArrowUp")
        figure = page.locator("[id='cueing.gain.value']")
        expect(figure).to_have_text("1 \N{RIGHTWARDS ARROW} 1.05")
        with finger_on(gain, 0.9) as slide:
            slide(-36, 3)
        expect(figure).to_have_text(re.compile(r"1 . 0\.\d+"))
        expect(page.locator("#unsaved")).to_have_text("1 unsaved")
        page.tap("#undo")
        expect(figure).to_have_text("1")
        expect(page.locator("#save")).to_be_disabled()

        with finger_on(page.get_by_role("button", name="Go")):
            page.wait_for_event("request", is_throttle)
        page.tap("#stop")
        expect(page.locator("#state")).to_have_text("stopped")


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
        gain.click(force=True)
        value = gain.input_value()
        assert (throttle_with_up_held(), gain.input_value()) == (1, value)


def test_the_drawing_finds_the_pose_that_the_reference_began_with(browser):  # noqa: F811
    wanted = (4, -3, 5, radians(3), radians(-2), radians(4))
    find_pose = """async ([rig, positions]) =>
        new (await import("./kinematics.js")).Linkage(rig).poseAt(positions)"""
    with Server() as server:
        server.serve(SimpleNamespace(conclude=lambda: None))
        with visit(browser, server.url + "icon.svg") as seen:
            for name in shipped_names("rig"):
                rig = load_profile(rig=name).rig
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
