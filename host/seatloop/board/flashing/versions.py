"""Which MicroPython versions each chip supports: those whose drivers we have read."""

import re

from seatloop.profile.chips import ChipName
from seatloop.profile.images import IMAGES

Version = tuple[int, int]

OLDEST = (1, 25)
"""Before this an rp2's timer can stop for 71 minutes (pico-sdk issues 1552 and 1953)."""
_NEWEST = (1, 29)
SUPPORTED: dict[ChipName, tuple[Version, Version]] = {
    "rp2040": (OLDEST, _NEWEST),
    "rp2350": (OLDEST, _NEWEST),
    "esp32": ((1, 26), _NEWEST),
    "esp32s3": ((1, 26), _NEWEST),
    "esp32c3": ((1, 26), _NEWEST),
}


def version_advice(runtime: str, chip: ChipName) -> str | None:
    """A warning if `runtime`, such as "micropython 1.25.0", is unsupported. Otherwise None."""
    named = re.match(r"micropython (\d+)\.(\d+)", runtime)
    if not named:
        return None  # a virtual board on CPython
    version = (int(named[1]), int(named[2]))
    oldest, newest = SUPPORTED[chip]
    if oldest <= version <= newest:
        return None
    is_esp32 = chip.startswith("esp32")
    risk = "Nothing has been checked against it."
    if is_esp32 and version < oldest:
        risk = "Its PWM starts with a stray pulse, which can throw a servo to its end."
    elif version < oldest:
        risk = "Its timer can stop, and the watchdog then resets the board with no ramp."
    return (
        f"The board has {runtime}, and an {chip} is supported on {_dotted(oldest)} to "
        f"{_dotted(newest)}. {risk} `seatloop flash --reinstall` installs "
        f"{_dotted(IMAGES[chip].version)}{', and erases the board' if is_esp32 else ''}."
    )


def _dotted(version: Version) -> str:
    return "{}.{}".format(*version)
