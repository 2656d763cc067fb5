"""A virtual board in mid-run, for tests of the link."""

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.records import TickRecord
from seatloop.profile import load_profile
from seatloop.ticks.states import Source
from seatloop_fw import wire

PICO = load_profile("pico", "seat-mover", overrides=["safety.ramp_s=0.2"])


def wait(board, seconds):
    records, end_s = [], board.port.now_s() + seconds
    while board.port.now_s() < end_s:
        records += [record for record in board.poll() if isinstance(record, TickRecord)]
    return records


def armed(profile=PICO, url="sim://", source=Source.AXES, **options):
    board = Board(open_port(url, profile, **options))
    board.configure(profile)
    board.start(source, outputs=True)
    board.command(wire.ARM)
    return board
