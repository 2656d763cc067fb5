"""Reads the IMU between ticks, on an rp2's I2C controller (RP2040 datasheet, section 4.3).

A burst spends 0.4 ms on the wire, and `machine.I2C` waits for all of it. But the whole transfer
fits the controller's 16-entry FIFOs, so one tick can queue it and the next collect it.
`machine.I2C` has already set the pins, the speed and the target's address.
"""

import micropython
from micropython import const

from seatloop_fw.hal.chip import IS_RP2350
from seatloop_fw.hal.imu_chips import BURST_BYTES

# Registers, as word offsets
_DATA_CMD = const(0x10 // 4)
_RAW_INTR_STAT = const(0x34 // 4)
_CLR_TX_ABRT = const(0x54 // 4)
_IC_STATUS = const(0x70 // 4)
_TXFLR = const(0x74 // 4)
_RXFLR = const(0x78 // 4)
# Bits
_TX_ABRT = const(1 << 6)
_ACTIVITY = const(1)
_READ = const(1 << 8)
_END_WITH_STOP = const(1 << 9)
_RESTART = const(1 << 10)


def controller_page(bus: int) -> int:
    """The controller's base address / 4096. The full address is too large for a small integer."""
    return (0x40090, 0x40098)[bus] if IS_RP2350 else (0x40044, 0x40048)[bus]


@micropython.viper
def exchange(burst: ptr8, page: int, register: int) -> bool:
    """Collect the previous burst read, if it completed, and queue the next."""
    controller = ptr32(page << 12)
    aborted = controller[_RAW_INTR_STAT] & _TX_ABRT
    if aborted:
        aborted |= controller[_CLR_TX_ABRT]  # reading it lets the FIFO take commands again
    elif controller[_TXFLR] or controller[_IC_STATUS] & _ACTIVITY:
        return False  # the transfer is still in progress, or the bus is stuck

    count = controller[_RXFLR]
    for index in range(count):
        byte = controller[_DATA_CMD] & 0xFF
        if index < BURST_BYTES:
            burst[index] = byte
    controller[_DATA_CMD] = register
    controller[_DATA_CMD] = _READ | _RESTART
    for _ in range(BURST_BYTES - 2):
        controller[_DATA_CMD] = _READ
    controller[_DATA_CMD] = _READ | _END_WITH_STOP
    if aborted:
        return False
    return count == BURST_BYTES
