"""Advice on a rate that a board may not hold, and how the benchmark sees reports fall behind."""

import json

import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.check.benchmark import measure_ticks
from seatloop.errors import ProfileError
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.profile.rates import rate_advice
from support.commands import seatloop
from support.mutants import firmware_with


def advice(board, *changes, kind="physical"):
    return rate_advice(load_profile(board, "seat-mover", overrides=changes).board, kind)


@pytest.mark.parametrize("kind", ["emulated", "physical"])
def test_1_khz_gets_advice_on_a_pico_2_and_on_a_pico_that_is_not_at_200_mhz(kind):
    assert "clock_mhz = 200 or rate_hz = 500" in advice("pico", "board.clock_mhz=none", kind=kind)
    assert "rate_hz = 500" in advice("pico2", "board.rate_hz=1000", kind=kind)
    assert advice("pico", "board.clock_mhz=none", "board.rate_hz=500", kind=kind) is None


def test_a_virtual_board_and_a_chip_with_no_known_limit_get_no_advice():
    assert advice("pico", "board.clock_mhz=none", kind="virtual") is None
    assert advice("esp32", "board.rate_hz=1000") is None


@pytest.mark.parametrize("name", shipped_names("board"))
def test_no_shipped_board_needs_advice(name):
    assert advice(name) is None


@pytest.mark.parametrize(("board", "clock_mhz"), [("pico", 250), ("pico2", 200), ("esp32-c3", 240)])
def test_a_clock_past_the_chips_rating_is_refused(board, clock_mhz):
    with pytest.raises(ProfileError, match=f"clock_mhz is {clock_mhz}, and an .* is rated for"):
        advice(board, f"board.clock_mhz={clock_mhz}")


@pytest.mark.slow
@pytest.mark.parametrize("board", ["pico", "esp32"])
def test_a_virtual_boards_reports_keep_up_and_it_claims_no_flash_cache(board):
    figures = json.loads(seatloop("benchmark", "--json", "--seconds", 0.5, "--board", board).stdout)
    assert (figures["reports_kept_up"], figures["flash_cache"]) == (True, False)
    assert figures["clock_mhz"] == {"pico": 200, "esp32": 160}[board]


@pytest.mark.slow
def test_reports_that_fall_behind_are_seen_before_any_is_dropped(tmp_path):
    # This packs four records in five ticks, so by the 250th record 62 more are waiting.
    waiting = "if ring[Ring.READ] == ring[Ring.WRITTEN]:"
    firmware = firmware_with(
        tmp_path, "outbox.py", waiting, "if 5 * ring[Ring.READ] >= 4 * ring[Ring.WRITTEN]:"
    )
    profile = load_profile("pico", "seat-mover", overrides=["board.rate_hz=500"])
    with Board(open_port("sim://", profile, firmware=firmware)) as board:
        figures = measure_ticks(board, profile, 0.5, outputs=True)
    assert figures["report_backlog_ticks"] == pytest.approx(62, abs=4)
    assert (figures["reports_kept_up"], figures["dropped_ticks"]) == (False, 0)
