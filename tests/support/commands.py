"""Runs the `seatloop` command as a user would."""

import contextlib
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from seatloop.errors import BoardError
from seatloop_sim.boards.runtime import find_micropython, find_pico_image
from support.forked import run_forked

SEATLOOP = (sys.executable, "-m", "seatloop")


def seatloop(*arguments, cwd=None, input=None, env=None):
    """The finished process, with its output as text. No run may end in a traceback.

    With `env`, even an empty one, it starts from nothing, as a user's does.
    """
    arguments = list(map(str, arguments))
    if env is None and sys.platform != "win32":
        process = run_forked(arguments, cwd, input or "")
    else:
        process = subprocess.run(
            [*SEATLOOP, *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=cwd,
            input=input or "",
            env=os.environ | (env or {}),
        )
    assert "Traceback (most recent call last):\n  File" not in process.stderr, process.stderr
    return process


def summary_in(folder):
    return json.loads((Path(folder) / "summary.json").read_text())


def trace_in(folder):
    """trace.csv by column."""
    with (Path(folder) / "trace.csv").open(newline="") as file:
        names, *rows = csv.reader(file)
    return {
        name: [row[index] if name == "state" else float(row[index]) for row in rows]
        for index, name in enumerate(names)
    }


@contextlib.contextmanager
def served(*arguments):
    """The port of a board behind `seatloop simulate`."""
    command = [*SEATLOOP, "simulate", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def require_emulator():
    try:
        find_pico_image()
    except BoardError as error:
        pytest.skip(str(error))


def require_micropython():
    if not find_micropython():
        pytest.skip("there is no MicroPython for this computer")
