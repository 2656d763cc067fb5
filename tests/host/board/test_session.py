"""A session on its own, with no reference and no recording."""

import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.session import Session
from seatloop.errors import BoardError
from seatloop.ticks.states import Source, State
from support.driving import quick_profile


@pytest.fixture
def session():
    profile = quick_profile()
    with Board(open_port("sim://", profile)) as board:
        session = Session(board, profile, Source.AXES, outputs=True)
        session.arm()
        session.until(lambda: session.state is State.HOLDING, "arm")
        yield session


def test_parking_returns_once_the_outputs_are_off(session):
    assert session.simulation.plant.is_powered
    session.park()
    assert session.state is State.DISARMED
    assert not session.simulation.plant.is_powered


@pytest.mark.slow
def test_a_board_that_never_parks_is_not_waited_for_without_end(session):
    with pytest.raises(BoardError, match="told to park, and is still holding"):
        session.wait_until_parked()
    assert session.time_s < 3
