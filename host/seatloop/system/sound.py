"""Sounds for a driver who can't see the terminal."""

import contextlib
import os
import sys
import time
from collections.abc import Sequence

Tone = tuple[int, float]
"""A pitch in hertz, and a length in seconds."""

_REST_S = 0.08


def play(tones: Sequence[Tone]) -> None:
    """Returns when they are over. Only Windows has pitches: elsewhere each rings the bell."""
    for pitch_hz, length_s in tones:
        if sys.platform == "win32":
            import winsound

            with contextlib.suppress(RuntimeError):  # no sound device
                winsound.Beep(pitch_hz, round(1000 * length_s))
        else:
            os.write(2, b"\a")  # past sys.stderr, which escapes control characters
            time.sleep(length_s)
        time.sleep(_REST_S)
