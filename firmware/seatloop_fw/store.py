"""What the board keeps in flash: the settings it was flashed with, and its calibration.

A calibration is written, with a checksum, to the older of two files, so a power cut during the
write leaves the other intact. A flash write stalls the chip, so the rig must be at rest.
"""

import binascii
import json

from seatloop_fw.settings import LAYOUT_HASH, Settings

SETTINGS_FILE = "seatloop_settings.json"
CALIBRATION_FILES = ("seatloop_calibration_a.txt", "seatloop_calibration_b.txt")
CALIBRATION_VERSION = 1


def load_settings() -> "list[int] | None":
    try:
        with open(SETTINGS_FILE) as file:
            stored = json.load(file)
        settings: list[int] = stored["words"]
        if stored["protocol"] == 1:
            from seatloop_fw import version_1

            return version_1.migrated(settings)
        if stored["layout"] != LAYOUT_HASH:
            from seatloop_fw import version_2

            return version_2.migrated(stored["layout"], stored.get("sections"), settings)
        return settings if len(settings) == Settings.WORDS else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError, IndexError):
        return None


def load_calibration() -> "list[int] | None":
    return max((_read(name) for name in CALIBRATION_FILES), key=_generation)[1]


def save_calibration(calibration: "list[int]") -> None:
    generations = [_read(name)[0] for name in CALIBRATION_FILES]
    older = CALIBRATION_FILES[generations.index(min(generations))]
    body = json.dumps(
        {"version": CALIBRATION_VERSION, "generation": max(generations) + 1, "words": calibration}
    )
    with open(older, "w") as file:
        file.write("%s %s" % (_checksum(body), body))


def _read(name: str) -> "tuple[int, list[int] | None]":
    try:
        with open(name) as file:
            checksum, body = file.read().split(" ", 1)
        stored = json.loads(body)
        if checksum == _checksum(body) and stored["version"] == CALIBRATION_VERSION:
            return stored["generation"], stored["words"]
    except (OSError, ValueError):
        pass
    return 0, None


def _generation(entry: "tuple[int, list[int] | None]") -> int:
    return entry[0]


def _checksum(body: str) -> str:
    return "%08x" % binascii.crc32(body.encode())
