"""What `forked` has ready before it forks."""

import gc

import plotly.offline  # noqa: F401
import scipy.signal  # noqa: F401

import seatloop.cli.check
import seatloop.drive.drive
import seatloop.measure.measurement
import seatloop.report
import seatloop.run.playing
import seatloop.size.job  # noqa: F401
from seatloop.board.flashing.files import firmware_files
from seatloop.profile import load_profile

firmware_files(load_profile("pico", "seat-mover"), compiled=True)
gc.freeze()
