"""Runs `seatloop` in a process of its own, forked from one that has already imported it.

Starting Python takes longer than most of the commands that the tests run.
"""

import atexit
import multiprocessing.forkserver
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

_STREAMS = ("stdin", "stdout", "stderr")


def run_forked(arguments, cwd, typed):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["support.preloaded"])
    search_path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    with mock.patch.dict(os.environ, PYTHONPATH=search_path):  # it ignores our `sys.path`
        multiprocessing.forkserver.ensure_running()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / name for name in _STREAMS]
        paths[0].write_text(typed, encoding="utf-8")
        process = context.Process(target=_main, args=(arguments, cwd, dict(os.environ), paths))
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        output, errors = (path.read_text("utf-8", "replace") for path in paths[1:])
    return subprocess.CompletedProcess(arguments, process.exitcode, output, errors)


def _main(arguments, cwd, environment, paths):
    from seatloop.cli import main

    for number, (name, path, mode) in enumerate(zip(_STREAMS, paths, "rww", strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
        setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", closefd=False))
    os.chdir(cwd or ".")
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["seatloop", *arguments]
    try:
        main()
    finally:
        atexit._run_exitfuncs()
