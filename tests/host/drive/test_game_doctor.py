"""A made-up driver does what the command prints, in a game whose signs may be wrong."""

import tomllib

import pytest

from seatloop.cli.game_doctor import settle_axes
from seatloop.cli.options import Setup
from seatloop.errors import InputError
from seatloop.games.live.listener import Listener
from support import captures
from support.driving import LOOPBACK, udp_socket

SETUP = Setup(None, None, None, (), None, False, None, ())
OBEDIENT = {"Speed up": (4, 0), "Brake": (-7, 0), "Drive on": (1, 0), "Turn left": (-0.5, 5)}


@pytest.fixture
def settle(tmp_path, monkeypatch, capsys):
    """Takes the pushes for each instruction, and how the game garbles them. Returns the output."""
    monkeypatch.chdir(tmp_path)
    poll = Listener.poll

    def run(pushes, garble, turn_radps=0.0):
        printed, time_s = "", 0.0

        def drive_and_poll(listener, timeout_s):
            nonlocal printed, time_s
            printed += capsys.readouterr().out
            order = printed.rpartition("Now: ")[2]
            push = next((push for name, push in pushes.items() if order.startswith(name)), (0, 0))
            time_s += 0.02
            car = captures.Car(time_s, 0, 0, 0, 0, turn_radps * time_s, *garble(*push))
            game.sendto(captures.racer(car), (LOOPBACK, listener.ports[0]))
            return poll(listener, timeout_s)

        monkeypatch.setattr(Listener, "poll", drive_and_poll)
        with udp_socket() as game:
            settle_axes(SETUP, "racer", ":0")
        return printed + capsys.readouterr().out

    return run


def test_swapped_and_mirrored_axes_are_saved_and_are_then_right(settle, tmp_path):
    def garble(forward, left):
        return left, -forward

    assert "Saved in game-racer.toml" in settle(OBEDIENT, garble)
    saved = tomllib.loads((tmp_path / "game-racer.toml").read_text())["game"]
    assert saved["axes"] == {"forward": "-y", "left": "+x", "up": "+z"}
    assert "are right" in settle(OBEDIENT, garble)


def test_axes_that_are_right_leave_no_file(settle, tmp_path):
    printed = settle(OBEDIENT, lambda *push: push)
    assert "time_per_update" in printed and "forward is +x, left is +y" in printed
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("side", "turn_radps", "saved"), [(-1, 0.3, 'left = "-y"'), (1, -0.3, "check_signs = false")]
)
def test_a_contradiction_that_holds_the_rig_is_settled(settle, tmp_path, side, turn_radps, saved):
    settle(OBEDIENT, lambda forward, left: (forward, side * left), turn_radps)
    assert saved in (tmp_path / "game-racer.toml").read_text()


def test_a_driver_who_never_turns_is_asked_to_try_again(settle, tmp_path):
    with pytest.raises(InputError, match=r"Turning left gave 0\.00 g"):
        settle(OBEDIENT | {"Turn left": (0, 0)}, lambda *push: push)
    assert not list(tmp_path.iterdir())
