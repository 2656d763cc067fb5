"""How long `seatloop drive` takes from a UDP packet to its frame, at 500 packets a second.

The clock starts just before another process sends the packet, and stops when the frame has been
written to the board's port. The board is virtual, and the reference and the recorder run as usual.
"""

import argparse
import mmap
import multiprocessing
import socket
import sys
import tempfile
import time
from pathlib import Path
from statistics import quantiles

sys.path.insert(0, str(Path(__file__).parents[1]))

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.drive.drive import Command, Drive
from seatloop.drive.game import GameFeed
from seatloop.drive.vr import BLOCK_BYTES, Block
from seatloop.games.live.listener import Listener
from seatloop.profile import load_profile
from support import captures
from support.commands import served

RATE_HZ = 500
TARGET_MS = 1.0


def play_game(pipe, count):
    packets = [packet for _, packet in captures.circle("dirt", count, RATE_HZ)]
    pipe.send("ready")
    address, start_s, sent_s = pipe.recv(), time.perf_counter() + 0.2, []
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        for index, packet in enumerate(packets):
            time.sleep(max(0, start_s + index / RATE_HZ - time.perf_counter()))
            sent_s.append(time.perf_counter())
            udp.sendto(packet, address)
    pipe.send(sent_s)


def latencies_ms(port, seconds, vr=None):
    pipe, far_end = multiprocessing.Pipe()
    game = multiprocessing.Process(target=play_game, args=(far_end, seconds * RATE_HZ), daemon=True)
    game.start()
    pipe.recv()
    listener = Listener("dirt", port=0)
    written_s = []
    with (
        tempfile.TemporaryDirectory() as folder,
        GameFeed(listener, lambda name: load_profile("pico", "seat-mover", game=name)) as feed,
        Board(open_port(port, feed.profile)) as board,
    ):
        send_sample = board.send_sample

        def send_and_time(*arguments):
            sequence = send_sample(*arguments)
            written_s.append(time.perf_counter())
            return sequence

        def start_the_game():
            drive.observers[0] = end_with_the_game
            pipe.send(("127.0.0.1", listener.ports[0]))

        def end_with_the_game():
            if drive.status.age_s and drive.status.age_s > 0.5:
                drive.tell(Command.QUIT)

        board.send_sample = send_and_time
        drive = Drive(board, feed, Path(folder), vr=vr)
        drive.observers.append(start_the_game)
        drive.tell(Command.ARM)
        drive.see_through()
    return [1000 * (end - start) for start, end in zip(pipe.recv(), written_s, strict=True)]


def report(label, milliseconds):
    percentiles = quantiles(milliseconds, n=100)
    print(
        f"{label}: median {percentiles[49]:.2f} ms, 99th percentile {percentiles[98]:.2f} ms "
        f"({'within' if percentiles[98] < TARGET_MS else 'OVER'} the target of {TARGET_MS:g} ms), "
        f"worst {max(milliseconds):.1f} ms, {len(milliseconds)} packets"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    seconds = parser.parse_args().seconds
    with served() as url:
        report("UDP to frame, virtual board behind a socket", latencies_ms(url, seconds))
    report("UDP to frame, virtual board on sim://", latencies_ms("sim://", seconds))
    with served() as url, mmap.mmap(-1, BLOCK_BYTES) as memory:
        report("Behind a socket, with VR", latencies_ms(url, seconds, vr=Block(memory, 0.02)))
