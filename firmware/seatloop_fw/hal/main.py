# Copied to the board's root as main.py, so that seatloop starts at power-on.
from seatloop_fw.hal import last_outputs

last_outputs.drive_low()  # before the other imports, which are slow and could fail

from seatloop_fw.program import run  # noqa: E402

run()
