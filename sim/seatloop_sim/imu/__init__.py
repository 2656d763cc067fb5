"""Register-level models of IMU chips, as a driver that polls them over I2C meets them.

Modelled: power-on state, identity, reset and start-up times, sleep, range, output rate, the
low-pass filter, noise, offset and gain, clipping, byte order, auto-increment, register banks and
data-ready bits.

Not modelled: the FIFO, self-test and interrupt pins; high-pass and low-power modes; temperature
drift, cross-axis error and the error of the chip's clock. The figures come from datasheets, and
none was checked on a board.
"""

from seatloop_sim.imu.catalogue import CHIP_NAMES, make_chip
from seatloop_sim.imu.chip import Chip
from seatloop_sim.imu.motion import Motion, MotionLog, Playback
from seatloop_sim.imu.tolerances import SensorErrors

__all__ = ["CHIP_NAMES", "Chip", "Motion", "MotionLog", "Playback", "SensorErrors", "make_chip"]
