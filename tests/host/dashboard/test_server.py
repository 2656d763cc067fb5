"""The dashboard's own server, on a loopback port that the system chose."""

import contextlib
import http.client
import json
import socket
import tomllib
from types import SimpleNamespace

import pytest

from seatloop.dashboard.desk import Desk
from seatloop.dashboard.server import MAX_PAGES, Server
from seatloop.dashboard.tuning import Tuning
from seatloop.drive.race import RaceFeed
from seatloop.errors import ProfileError
from seatloop.profile import load_profile
from seatloop.states import State
from support.captures import circle
from support.driving import quick_profile, stepped, stepped_game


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


def test_sliders_change_the_motion_in_mid_run_and_save_only_what_moved(dashboard, tmp_path):
    bench, packets = dashboard.bench, [packet for _, packet in circle("dirt", 90)]
    dashboard.post("/arm")
    before = bench.play(packets[:45])[-1][0]
    assert dashboard.post("/tune", {"cueing.gain": 0.25})[0] == 200
    assert dashboard.post("/tune", {"cueing.roll_tilt.gain": 0.19})[0] == 200
    assert bench.play(packets[45:])[-1][0] == pytest.approx(before / 2, rel=0.05)
    assert bench.run.comparison.failure is None

    assert dashboard.post("/save") == (200, "Saved in rig.toml.")
    assert "quickness" not in tomllib.loads((tmp_path / "rig.toml").read_text())["cueing"]
    assert load_profile().cueing == bench.session.profile.cueing


def test_the_sliders_of_one_rig_are_not_saved_into_the_file_of_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tuning = Tuning(quick_profile(rig="stewart"), board=None, rig=None)
    tuning.change({"cueing.surge.gain": 0.05})
    with pytest.raises(ProfileError, match="nothing was saved"):
        tuning.save()
    assert not list(tmp_path.iterdir())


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
