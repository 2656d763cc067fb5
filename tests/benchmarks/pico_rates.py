"""Whether every shipped pair of Pico and rig holds its rate, with the flash cache modelled.

Name rigs to run only those. The Pico 2 can't be emulated, so a Pico stands in for it, at the
Pico 2's 150 MHz. Exits with 1 if a pair fails.
"""

import argparse
import sys

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.check.benchmark import measure_ticks
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names, with_changes

SECONDS = 2
ROW = "{:<6} {:<17} {:>7} {:>13} {:>5} {:>7} {:>10} {:>13} {:>8}  {}"
HEADINGS = (
    "board",
    "rig",
    "rate",
    "longest tick",
    "busy",
    "missed",
    "allocated",
    "frame to PWM",
    "backlog",
)


def as_emulated(profile):
    if profile.board.chip == "rp2040":
        return profile
    return with_changes(profile, "board.chip=rp2040", "board.clock_mhz=150")


def boards_for(rig):
    own = load_profile(rig=rig).board.name
    return [own, "pico2"] if own == "pico" else [own]


def holds(profile):
    names = (profile.board.name, profile.rig.name)
    try:
        with Board(open_port("emu://", profile)) as board:
            figures = measure_ticks(board, profile, SECONDS, outputs=True)
    except BoardError as error:
        print(*names, "FAIL:", error, flush=True)
        return False
    is_full_load = figures["flash_cache"] and figures["imu"]
    passed = is_full_load and figures["reports_kept_up"] and not figures["missed_deadlines"]
    row = ROW.format(
        *names,
        f"{figures['rate_hz']} Hz",
        f"{figures['tick_us_max']} us",
        f"{figures['cpu_busy_pct']:.0f} %",
        figures["missed_deadlines"],
        f"{figures['alloc_bytes_per_tick']:g} B",
        f"{figures['latency_us_max']} us",
        figures["report_backlog_ticks"],
        "pass" if passed else "FAIL",
    )
    print(row, flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rigs", nargs="*", metavar="RIG")
    parser.add_argument("--set", action="append", default=[], metavar="SECTION.KEY=VALUE")
    arguments = parser.parse_args()
    print(ROW.format(*HEADINGS, "").rstrip())
    results = [
        holds(as_emulated(load_profile(board, rig, overrides=arguments.set)))
        for rig in arguments.rigs or shipped_names("rig")
        for board in boards_for(rig)
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
