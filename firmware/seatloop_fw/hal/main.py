# Copied to the board's root as main.py, so that seatloop starts at power-on.
from seatloop_fw.program import run

run()
