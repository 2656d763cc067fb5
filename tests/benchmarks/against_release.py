"""`seatloop check` of one recording, in turn by release 2 and by this checkout. POSIX only."""

import argparse
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

RELEASE = "8886272"
ROOT = Path(__file__).parents[2]


def seconds_to_check(source, recording):
    folders = (str(source / name) for name in ("host", "sim", "firmware", "boards"))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "seatloop", "check", recording, "--out", out]
        started_s = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        return time.perf_counter() - started_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", default="car")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with tempfile.TemporaryDirectory() as old, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(old, filter="data")
        rounds = [
            [seconds_to_check(source, arguments.recording) for source in (Path(old), ROOT)]
            for _ in range(arguments.rounds)
        ]
    # Other work on the machine can only add time.
    then_s, now_s = map(min, zip(*rounds, strict=True))
    print(f"Release 2 took {then_s:.1f} s and this takes {now_s:.1f} s: {now_s / then_s:.0%}.")


if __name__ == "__main__":
    main()
