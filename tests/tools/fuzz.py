"""Coverage-guided fuzzing of every parser: fuzz.py [SECONDS_EACH [NAME...]].

An input that crashes one, takes over 10 s or needs over 1 GB is kept in runs/fuzz.
"""

import gc
import re
import subprocess
import sys
from multiprocessing.pool import ThreadPool
from pathlib import Path
from types import FunctionType

import atheris

from support.parsers import parsers

FOLDER = Path("runs/fuzz")


def search(name, seconds):
    folder = FOLDER / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    parse, good_inputs = parsers(folder)[name]
    for index, content in enumerate(good_inputs):
        (folder / "corpus" / f"good-{index}").write_bytes(content)
        parse(content, folder)  # which also makes the late imports
    for function in gc.get_objects():
        if isinstance(function, FunctionType) and str(function.__module__).startswith("seatloop"):
            atheris.instrument_func(function)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=1024", "-seed=1"]
    arguments = [name, str(folder / "corpus"), f"-artifact_prefix={folder}/", *limits]
    atheris.Setup(arguments, lambda data: parse(data, folder))
    atheris.Fuzz()


def search_apart(name, seconds):
    """In a process of its own, because libFuzzer ends the one that it runs in."""
    command = [sys.executable, __file__, "--search", name, seconds]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        print(f"{name}: FAILED\n{result.stdout[-1500:]}{result.stderr[-500:]}", flush=True)
    else:
        print(f"{name}: {re.findall(r'Done ([0-9]+) runs', result.stderr)[0]} inputs", flush=True)
    return not result.returncode


if __name__ == "__main__":
    if sys.argv[1:2] == ["--search"]:
        search(*sys.argv[2:])
    FOLDER.mkdir(parents=True, exist_ok=True)
    seconds, *names = sys.argv[1:] or ["60"]
    with ThreadPool() as pool:
        passed = pool.map(lambda name: search_apart(name, seconds), names or parsers(FOLDER), 1)
    print(f"{sum(passed)} passed, {passed.count(False)} failed")
    sys.exit(not all(passed))
