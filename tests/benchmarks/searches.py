"""The time that `seatloop tune` and `seatloop design` take for three minutes of a recording."""

import argparse
import subprocess
import sys
import tempfile
import time

TARGETS_S = {"tune": 120, "design": 300}


def seconds_to_search(command, recording, rig):
    with tempfile.TemporaryDirectory() as out:
        options = ("--end", "180", "--rig", rig, "--out", out)
        started_s = time.perf_counter()
        subprocess.run([sys.executable, "-m", "seatloop", command, recording, *options], check=True)
        return time.perf_counter() - started_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", default="car")
    parser.add_argument("--rig", default="seat-mover-wiper")
    arguments = parser.parse_args()
    for command, target_s in TARGETS_S.items():
        taken_s = seconds_to_search(command, arguments.recording, arguments.rig)
        print(f"{command} took {taken_s:.0f} s, and its target is {target_s} s.", flush=True)


if __name__ == "__main__":
    main()
