"""Real recordings belong to other people, so they live beside the checkout and not in it."""

import os
from pathlib import Path

import pytest

FOLDER = Path(
    os.environ.get("SEATLOOP_RECORDINGS", Path(__file__).parents[3] / "shared" / "recordings")
)


def field_case(name, folder="field"):
    """The path of one of the awkward inputs, which lie beside the recordings."""
    return recording(f"../cases/{folder}/{name}")


def recording(name):
    """The path of a real recording. Skips the test where there is none."""
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"no {name} in {FOLDER}; SEATLOOP_RECORDINGS names the folder")
    return path
