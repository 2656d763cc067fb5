"""Finds the IMU, and reads it once a tick."""

import micropython
from machine import I2C, Pin, SoftI2C
from micropython import const

from seatloop_fw.fixed import octets, words
from seatloop_fw.hal.chip import IS_ESP32, IS_RP2
from seatloop_fw.hal.imu_chips import BURST_BYTES, CHIPS, Chip
from seatloop_fw.layout import Layout, word
from seatloop_fw.pipeline import Scales
from seatloop_fw.settings import BoardSettings
from seatloop_fw.signals import Signal

if IS_RP2:
    from seatloop_fw.hal.rp2_i2c import controller_page, exchange

# A stuck bus costs a timeout on every tick, so give up well before that trips the overrun fault.
_MAX_BUS_ERRORS = const(20)


class Burst(Layout):
    ACCELEROMETER_AT = word()
    GYROSCOPE_AT = word()
    HIGH_BYTE = word()
    STUCK_TICKS = word()  # identical readings in a row that mean a stuck chip; 0 disables this
    SAME_TICKS = word()


class Imu:
    def __init__(self, settings: ptr32) -> None:
        self.scales = Scales()
        self.errors = 0
        self.facts: dict[str, object] = {"name": None}
        self._layout = words(Burst.WORDS)
        self._layout[Burst.STUCK_TICKS] = settings[BoardSettings.IMU_STUCK_TICKS]
        self._burst = octets(BURST_BYTES)
        self._address = self._register = self._bus_errors = 0
        self._controller_page = 0  # the I2C controller for background reads; 0 if unused
        if settings[BoardSettings.SDA_PIN] < 0:
            return
        self._bus = _open_bus(settings)
        try:
            chip = self._find()
            if chip:
                self._adopt(chip)
        except OSError as error:
            self._address = 0
            self.facts["error"] = str(error)
        if self._address and settings[BoardSettings.BACKGROUND_READ] and IS_RP2:
            self._controller_page = controller_page(settings[BoardSettings.I2C_BUS])

    def restart(self) -> None:
        self.errors = self._bus_errors = self._layout[Burst.SAME_TICKS] = 0
        if self._controller_page:
            exchange(self._burst, self._controller_page, self._register)

    @micropython.viper
    def read(self, signals: ptr32) -> bool:
        """Put the six counts in the signals, if the chip gives a live reading."""
        burst = self._burst
        page = int(self._controller_page)
        if page:
            arrived = exchange(burst, page, self._register)
        elif self._address:
            arrived = self._wait_for_burst()
        else:
            return False
        if arrived and _unpack(signals, burst, self._layout):
            return True
        self.errors = (int(self.errors) + 1) & 0x7FFFFF
        return False

    def _wait_for_burst(self) -> bool:
        if self._bus_errors == _MAX_BUS_ERRORS:
            return False
        try:
            self._bus.readfrom_mem_into(self._address, self._register, self._burst)
        except OSError:
            self._bus_errors += 1
            return False
        self._bus_errors = 0
        return True

    def _find(self) -> "Chip | None":
        # The ICM shares the MPUs' address, so nothing is written until the identity is known.
        answers = self._bus.scan()
        self.facts["scan"] = answers[:16]
        for kind in CHIPS:
            for address in kind.addresses:
                if address in answers:
                    identity = self._bus.readfrom_mem(address, kind.identity_register, 1)[0]
                    self.facts.update(address=address, identity=identity)
                    if identity in kind.names:
                        self._address = address
                        self._name = kind.names[identity]
                        return kind(self._bus, address)
        return None

    def _adopt(self, chip: Chip) -> None:
        chip.start()
        self.scales = chip
        self._register = chip.data_register
        self._layout[Burst.ACCELEROMETER_AT] = chip.accelerometer_at
        self._layout[Burst.GYROSCOPE_AT] = chip.gyroscope_at
        self._layout[Burst.HIGH_BYTE] = 0 if chip.big_endian else 1
        self.facts["name"] = self._name


def _open_bus(settings: ptr32) -> "I2C | SoftI2C":
    """Open an I2C bus whose timeout is shorter than a tick, in case a line is held low.

    An ESP32 uses software I2C. Depending on the MicroPython version, its hardware controller either
    waits for a second or doesn't wait at all.
    """
    sda, scl = (
        Pin(settings[slot], Pin.IN, Pin.PULL_UP)
        for slot in (BoardSettings.SDA_PIN, BoardSettings.SCL_PIN)
    )
    timeout_us = 900_000 // settings[BoardSettings.RATE_HZ]
    if IS_ESP32:
        return SoftI2C(sda=sda, scl=scl, freq=settings[BoardSettings.I2C_HZ], timeout=timeout_us)
    return I2C(
        settings[BoardSettings.I2C_BUS],
        sda=sda,
        scl=scl,
        freq=settings[BoardSettings.I2C_HZ],
        timeout=timeout_us,
    )


@micropython.viper
def _unpack(signals: ptr32, burst: ptr8, layout: ptr32) -> bool:
    high = layout[Burst.HIGH_BYTE]
    changed = 0
    varied = 0
    for axis in range(6):
        at = (
            layout[Burst.ACCELEROMETER_AT] + 2 * axis
            if axis < 3
            else layout[Burst.GYROSCOPE_AT] + 2 * axis - 6
        )
        counts = (((burst[at + high] << 8) | burst[at + 1 - high]) ^ 0x8000) - 0x8000
        changed |= counts ^ signals[Signal.COUNTS + axis]
        signals[Signal.COUNTS + axis] = counts
        varied |= counts ^ signals[Signal.COUNTS]
    if changed:
        layout[Burst.SAME_TICKS] = 0
    elif layout[Burst.SAME_TICKS] < layout[Burst.STUCK_TICKS]:
        layout[Burst.SAME_TICKS] += 1
    if layout[Burst.STUCK_TICKS] and layout[Burst.SAME_TICKS] == layout[Burst.STUCK_TICKS]:
        return False
    # Six equal counts are invalid: a browned-out chip gives 0, and an ICM starting up gives -32768.
    return varied != 0
