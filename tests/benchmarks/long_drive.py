"""Memory, disk and the VR pose's error over a long drive: long_drive.py LAP [MINUTES [RATE_HZ]].

The lap plays over and over on the virtual wiper rig, as fast as the computer allows. POSIX only.
"""

import mmap
import resource
import sys
import tempfile
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from seatloop.drive.playback import Playback
from seatloop.drive.vr import BLOCK_BYTES, Block
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from support.driving import stepped
from support.poses import watching

PARTS, WATCHED_S, BETWEEN_LAPS_S = 6, 20, 2


def repeated(recording, seconds):
    lap = list(recording.samples())
    lap_s = lap[-1].time_s + BETWEEN_LAPS_S

    def samples():
        laps = (replace(s, time_s=s.time_s + n * lap_s) for n in count() for s in lap)
        return takewhile(lambda sample: sample.time_s <= seconds, laps)

    return replace(recording, samples=samples)


def main(name, minutes=60, rate_hz=1000):
    part_s = 60 * float(minutes) / PARTS
    recording = repeated(open_recording(name), PARTS * part_s)
    rate = [f"board.rate_hz={rate_hz}"]
    profile = load_profile(rig="seat-mover-wiper", game=recording.game, overrides=rate)
    feed = Playback(recording, profile)
    feed.is_endless = True  # as a game is
    with (
        tempfile.TemporaryDirectory() as scratch,
        mmap.mmap(-1, BLOCK_BYTES) as memory,
        stepped(feed, Path(scratch), vr=Block(memory, 0)) as bench,
    ):
        bench.start()
        for _ in range(PARTS):
            bench.wait(part_s - WATCHED_S)
            watch = watching(bench, memory)
            bench.wait(WATCHED_S)
            bench.plant.watchers.pop()
            sizes = [f"{p.name} {p.stat().st_size / 1e6:.1f}" for p in Path(scratch).iterdir()]
            print(
                f"{bench.session.time_s / 60:3.0f} minutes, {bench.session.state}: peak memory "
                f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB; MB on disk: "
                f"{', '.join(sorted(sizes))}; pose within {watch.error_deg(watch.written):.3f} "
                f"degrees RMS, and the command within {watch.error_deg(watch.commanded):.3f}",
                flush=True,
            )
        print("Verdict:", bench.finish()["verdict"])


if __name__ == "__main__":
    main(*sys.argv[1:])
