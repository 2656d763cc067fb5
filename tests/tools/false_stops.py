"""Plays every real telemetry recording, whole, on every shipped rig, and lists any false stop.

Each result is kept in the folder that --out names, so a second run does only what is missing.
"""

import argparse
import os
import sys
import tempfile
from itertools import product
from multiprocessing import Pool
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from seatloop.inputs.timing import span_of
from seatloop.profile.loading import shipped_names
from seatloop.run.choices import Choices, open_input
from seatloop.run.playing import check_recording
from support.recordings import FOLDER


def recordings():
    """Those that are a car's telemetry over time, as opposed to a sample of a layout."""
    for path in sorted(path for path in FOLDER.glob("*games/*") if path.is_file()):
        try:
            if path.suffix not in (".md", ".bin", ".json") and span_of(open_recording(path)) > 1:
                yield path
        except InputError as error:
            print(f"Skipped: {error}")


def play(job):
    rig, path, rate_hz, kept = job
    if not kept.exists():
        board = "pico-step" if rig.endswith("-step") else "pico"
        choices = Choices(None, board, rig, (f"board.rate_hz={rate_hz}",), None, True, None, ())
        recording, profile = open_input(choices, str(path))
        with choices.open_board(profile) as link, tempfile.TemporaryDirectory() as folder:
            end_s = span_of(recording)
            run = check_recording(link, profile, recording, Path(folder), outputs=True, end_s=end_s)
        alarms = [f"At {s.time_s:.1f} s: {s.message}" for s in run.stops if s.name != "parked"]
        if run.motion.verdict == "wrong":
            alarms.append(f"{run.failure.message} {run.motion.message}")
        verdict = f"FALSE STOP {' '.join(alarms)}" if alarms else run.motion.verdict
        kept.write_text(f"{rig}, {path.name}: {verdict}", encoding="utf-8")
    return kept.read_text(encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rig", action="append", help="only this rig; it may be repeated")
    parser.add_argument("--recording", default="", help="only those whose names contain this")
    parser.add_argument("--rate", type=int, default=250, help="the tick rate; 250 is the quickest")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default=Path("runs/false-stops"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    paths = [path for path in recordings() if options.recording in path.name]
    jobs = [
        (rig, path, options.rate, options.out / f"{rig}.{path.name}.{options.rate}.txt")
        for path, rig in product(paths, options.rig or shipped_names("rig"))
    ]
    failed = 0
    with Pool(options.jobs) as pool:
        for line in pool.imap_unordered(play, jobs):
            failed += "FALSE STOP" in line
            print(line, flush=True)
    print(f"{len(jobs) - failed} passed, {failed} failed")
    sys.exit(bool(failed) or not jobs)
