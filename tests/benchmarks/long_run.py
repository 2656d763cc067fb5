"""Time and memory of `seatloop check` on six minutes of telemetry and on an hour. POSIX only.

A number of minutes may be given in place of the six.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from seatloop_sim import MANOEUVRES


def write_laps(path, seconds):
    """The built-in car's lap, over and over, at 100 Hz."""
    lap = list(MANOEUVRES["lap"]())
    with path.open("w") as file:
        file.write("time_s,vx_mps,vy_mps,vz_mps,roll_rad,pitch_rad,yaw_rad,brake\n")
        for index in range(100 * seconds):
            car = lap[index % len(lap)]
            row = (*car.velocity_mps, car.roll_rad, car.pitch_rad, car.yaw_rad, car.brake or 0)
            file.write(f"{index / 100}," + ",".join(f"{value:.5f}" for value in row) + "\n")


def seconds_to_draw(report):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, started_s = browser.new_page(), time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector(".main-svg")
        return time.perf_counter() - started_s


def measure(minutes, folder):
    write_laps(folder / "laps.csv", 60 * minutes)
    command = [sys.executable, "-m", "seatloop", "check", "laps.csv", "--out", "out"]
    started_s = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    took_s, report = time.perf_counter() - started_s, folder / "out" / "report.html"
    print(
        f"{minutes} minutes: {'FAILED' if status else 'passed'} in {took_s:.0f} s "
        f"({60 * minutes / took_s:.1f} times real time), with {usage.ru_maxrss / 1024:.0f} MB at "
        f"most. Its report of {report.stat().st_size / 1e6:.1f} MB drew in "
        f"{seconds_to_draw(report):.1f} s.",
        flush=True,
    )
    return took_s


if __name__ == "__main__":
    shorter_minutes, times_s = int(sys.argv[1]) if sys.argv[1:] else 6, []
    for minutes in (shorter_minutes, 10 * shorter_minutes):
        with tempfile.TemporaryDirectory() as scratch:
            times_s.append(measure(minutes, Path(scratch)))
    print(f"Ten times the input took {times_s[1] / times_s[0]:.1f} times as long.")
