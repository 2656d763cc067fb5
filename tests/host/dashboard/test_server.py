"""The dashboard's own server, on a loopback port that the system chose."""

import contextlib
import http.client
import json
import socket
import tomllib
from types import SimpleNamespace

import pytest

from seatloop.dashboard.desk import Desk
from seatloop.dashboard.server import MAX_PAGES, Server, open_server
from seatloop.dashboard.tuning import Tuning
from seatloop.drive.drive import Command
from seatloop.drive.game import GameFeed
from seatloop.drive.race import RaceFeed
from seatloop.errors import ProfileError
from seatloop.games.live.listener import Listener
from seatloop.profile import load_profile
from seatloop.profile.loading import with_changes
from seatloop.reference.kinematics import Kinematics
from seatloop.ticks.states import State
from seatloop_sim import Controls
from support.captures import circle
from support.driving import QUICK_RAMPS, quick_profile, stepped, stepped_game


@contextlib.contextmanager
def dashboard_of(bench):
    with Server() as server:
        server.serve(Desk(bench.drive))
        bench.start(arm=False).status()

        def open_request(path, body=None, **headers):
            """A POST if there is a body. A header given as None is left out."""
            connection = http.client.HTTPConnection(*server.server_address, timeout=30)
            headers = {"Origin": server.url[:-1]} | headers
            sent = {name.replace("_", "-"): value for name, value in headers.items() if value}
            connection.request("GET" if body is None else "POST", path, body, sent)
            stack.callback(connection.close)
            return connection.getresponse()

        def post(path, details=None, **headers):
            body = details if isinstance(details, str) else json.dumps(details or {})
            response = open_request(path, body, **headers)
            return response.status, json.load(response).get("message")

        with contextlib.ExitStack() as stack:
            yield SimpleNamespace(server=server, bench=bench, get=open_request, post=post)


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """For requests that must change nothing."""
    folder = tmp_path_factory.mktemp("idle")
    with stepped(RaceFeed(quick_profile()), folder) as bench, dashboard_of(bench) as dashboard:
        yield dashboard
        bench.wait(0.05)
        assert bench.session.state is State.DISARMED and bench.session.profile == quick_profile()


@pytest.fixture
def dashboard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with stepped_game("dirt", tmp_path) as bench, dashboard_of(bench) as dashboard:
        yield dashboard


def test_it_listens_on_loopback_alone_and_forbids_frames_and_other_sources(idle):
    assert idle.server.socket.getsockname()[0] == "127.0.0.1"
    policy = idle.get("/", Origin=None).headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": None, "Sec_Fetch_Site": "cross-site"},
        {"Host": "other.example"},
        {"Host": "other.example:{port}", "Origin": "http://other.example:{port}"},
    ],
)
def test_another_site_can_neither_command_nor_watch(idle, headers):
    port = idle.server.server_address[1]
    headers = {name: value and value.format(port=port) for name, value in headers.items()}
    assert idle.post("/arm", **headers)[0] == 403
    assert idle.get("/events", **headers).status == 403


@pytest.mark.parametrize("path", ["/arm", "/../server.py", "/desk.py"])
def test_only_the_page_can_be_fetched_and_fetching_commands_nothing(idle, path):
    assert idle.get(path).status == 404


@pytest.mark.parametrize(
    ("path", "details", "message"),
    [
        ("/quit", {}, "no command"),
        ("/arm", "[", "JSON object"),
        ("/arm", "[" * 4000, "JSON object"),
        ("/arm", {"padding": "x" * 5000}, "at most 4096"),
        ("/controls", '{"steer": NaN}', "from -1 to 1"),
        ("/controls", {"brake": "1"}, "from 0 to 1"),
        ("/tune", {"rig.travel_deg": 70}, "The sliders are"),
        ("/tune", {"cueing.gain": "2"}, "takes a number"),
        ("/tune", {"cueing.gain": 9}, "less than or equal to 3"),
        ("/tune", '{"cueing.gain": NaN}', "cueing.gain"),
        ("/save", {}, "nothing to save"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_command_is_refused_with_its_reason(idle, path, details, message):
    status, said = idle.post(path, details)
    assert status == 400 and message in said


@pytest.mark.slow
def test_sliders_change_the_motion_in_mid_run_and_save_only_what_moved(dashboard, tmp_path):
    bench, packets = dashboard.bench, [packet for _, packet in circle("dirt", 90)]
    dashboard.post("/arm")
    before = bench.play(packets[:45])[-1][0]
    assert dashboard.post("/tune", {"cueing.gain": 0.25})[0] == 200
    assert dashboard.post("/tune", {"cueing.roll_tilt.gain": 0.17})[0] == 200
    assert bench.play(packets[45:])[-1][0] == pytest.approx(before / 2, rel=0.05)
    assert bench.run.comparison.failure is None

    status, message = dashboard.post("/save")
    assert status == 200 and message.startswith(
        f"Saved in {tmp_path / 'rig.toml'}. The same command"
    )
    assert "quickness" not in tomllib.loads((tmp_path / "rig.toml").read_text())["cueing"]
    assert load_profile().cueing == bench.session.profile.cueing


def test_the_sliders_of_one_rig_are_not_saved_into_the_file_of_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tuning = Tuning(quick_profile(rig="stewart"), board=None, rig=None)
    tuning.change({"cueing.surge.gain": 0.05})
    with pytest.raises(ProfileError, match="nothing was saved"):
        tuning.save()
    assert not list(tmp_path.iterdir())


def test_a_replayed_rig_with_the_same_axes_is_not_saved_over_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tuning = Tuning(quick_profile(rig="seat-mover-wiper"), board=None, rig=None)
    tuning.change({"cueing.gain": 0.5})
    with pytest.raises(ProfileError, match="nothing was saved"):
        tuning.save()


def test_each_shipped_rig_is_saved_apart_and_found_again_by_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rigs = {"stewart": 0.5, "four-post": 0.75, "seat-mover-wiper": 1.25}
    for key in ("cueing.gain", "cueing.quickness"):  # a second drive adds to the first
        for rig, value in rigs.items():
            tuning = Tuning(load_profile(rig=rig), None, rig, [f"{key}=1"])
            tuning.change({key: value})
            message = tuning.save()
            assert f"rig-{rig}.toml. The same command now starts with it" in message
            assert f"Leave out --set {key}" in message
    for rig, value in rigs.items():
        profile = load_profile(rig=rig)
        assert (profile.rig.name, profile.cueing.gain, profile.cueing.quickness) == (
            rig,
            value,
            value,
        )
    assert load_profile().rig.name == "seat-mover"


@pytest.mark.slow
@pytest.mark.parametrize("start", [0, 0.001])
def test_an_axis_that_starts_with_no_gain_can_be_raised(start, tmp_path):
    changes = [*QUICK_RAMPS, f"cueing.roll_tilt.gain={start}", "cueing.roll.gain=0"]
    feed = GameFeed(listener := Listener("dirt", port=0), lambda _: load_profile(overrides=changes))
    with stepped(feed, tmp_path) as bench, dashboard_of(bench) as dashboard:
        bench.port, packets = listener.ports[0], [packet for _, packet in circle("dirt", 70)]
        dashboard.post("/arm")
        assert abs(bench.play(packets[:20])[-1][0]) < 0.5
        [slider] = [s for s in dashboard.server.desk.sliders() if "roll_tilt" in s["key"]]
        assert 0.2 < slider["most"] < 0.5  # the shipped rigs' are from 0.035 to 0.1
        assert dashboard.post("/tune", {slider["key"]: 0.1})[0] == 200
        assert bench.play(packets[20:])[-1][0] > 5
        assert bench.run.comparison.failure is None


@pytest.mark.slow
def test_nitro_that_was_held_through_a_stall_needs_a_new_press(tmp_path, monkeypatch):
    feed = RaceFeed(quick_profile())
    monkeypatch.setattr("seatloop.drive.race.SILENCE_S", 1e6)
    with stepped(feed, tmp_path) as bench:

        def fires(nitro, seconds=0.05):
            feed.hold(Controls(throttle=1, nitro=nitro))
            bench.wait(seconds)
            return feed.race.nitro.active

        feed.race.countdown_s = 0
        bench.start()
        assert (fires(False, 2), fires(True)) == (False, True)
        with monkeypatch.context() as stall:
            stall.setattr("seatloop.drive.race.SILENCE_S", -1)
            assert not fires(True)
        assert (fires(True), fires(False), fires(True)) == (False, False, True)


@pytest.mark.slow
def test_the_race_waits_for_the_rig(tmp_path, monkeypatch):
    feed = RaceFeed(quick_profile())
    monkeypatch.setattr("seatloop.drive.race.SILENCE_S", 1e6)
    feed.hold(Controls(throttle=1))
    feed.race.countdown_s = 0.1
    with stepped(feed, tmp_path) as bench:

        def race_time_after(command):
            bench.drive.tell(command)
            bench.wait(0.3)
            return feed.race.race_time_s

        bench.start(arm=False).wait(0.3)
        assert (feed.race.countdown_s, feed.interruption) == (0.1, "countdown")
        assert race_time_after(Command.ARM) > 0.1
        assert race_time_after(Command.STOP) == race_time_after(Command.STOP)


@pytest.mark.slow
def test_a_rig_that_reports_no_position_is_drawn_where_its_model_is(dashboard, monkeypatch):
    bench, desk = dashboard.bench, dashboard.server.desk
    dashboard.post("/arm")
    bench.play([packet for _, packet in circle("dirt", 25)])
    dashboard.post("/stop")
    bench.wait(1)
    monkeypatch.setattr(bench.session, "simulation", None)
    bench.status()
    assert (desk.snapshot["commands"], desk.snapshot["positionsFrom"]) == (
        None,
        "by its model",
    )
    rig = bench.session.profile.rig
    solved = [unit / rig.travel for unit in Kinematics(rig).solve(desk.snapshot["pose"])[0]]
    assert solved == pytest.approx(desk.snapshot["positions"], abs=0.01)  # the IMU has a say
    assert abs(solved[0]) > 0.1


@pytest.mark.slow
def test_a_page_follows_a_drive_into_its_next_run_and_no_tuning_is_lost(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with stepped(RaceFeed(quick_profile()), tmp_path) as bench, Server() as server:
        server.serve(desk := Desk(bench.drive, folder=tmp_path))
        bench.start(arm=False).wait(0.3)
        bench.status()
        desk.obey("tune", {"cueing.gain": 0.5})
        bench.finish()
        with contextlib.closing(http.client.HTTPConnection(*server.server_address, 30)) as page:
            page.request("GET", "/events")
            lines = iter(page.getresponse())
            assert any(b'"points": [[' in line for line in lines)
            bench.drive.feed.profile = with_changes(quick_profile(), "rig.name=next")
            bench.start(arm=False).wait(0.05)
            bench.status()
            assert any(b'"name": "next"' in line for line in lines)
            assert any(b'"points": [[' in line for line in lines)  # though its clock starts anew
        assert desk.sliders()[0]["value"] == 1
        assert "tuning-1.toml" in desk.keep_unsaved()
        bench.finish()


def test_the_usual_port_is_taken_if_it_is_free(monkeypatch):
    with Server() as other:
        usual = other.server_address[1]
        monkeypatch.setattr("seatloop.dashboard.server.USUAL_PORT", usual)
        with open_server(None) as second:
            assert second.server_address[1] != usual
    with open_server(None) as third:
        assert third.server_address[1] == usual


@pytest.mark.slow
def test_pages_that_never_read_or_never_finish_asking_hold_up_nothing(dashboard):
    bench = dashboard.bench
    dashboard.server.desk.layout = json.dumps("x" * 8_000_000)  # more than a socket will hold
    assert [dashboard.get("/events").status for _ in range(MAX_PAGES)] == [200] * MAX_PAGES
    with socket.create_connection(dashboard.server.server_address) as halting:
        halting.sendall(b"POST /stop HTTP/1.1\r\n")
        dashboard.post("/arm")
        assert bench.play([packet for _, packet in circle("dirt", 25)])[-1][0] > 5
        dashboard.post("/stop")
        bench.wait(0.01)
    assert bench.pins() == [None, None]
