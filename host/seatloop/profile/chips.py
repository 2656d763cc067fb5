"""What each supported microcontroller allows."""

from dataclasses import dataclass, field
from typing import Literal

BOOT_BAUD = 115_200

ChipName = Literal["rp2040", "rp2350", "esp32", "esp32s3", "esp32c3"]


@dataclass(frozen=True)
class Chip:
    port: Literal["rp2", "esp32"]
    architecture: str
    """As mpy-cross names it."""
    clocks_mhz: tuple[int, ...]
    """MicroPython's default clock, then any faster clocks that the chip is rated for."""
    pins: frozenset[int]
    adc_pins: frozenset[int]
    pwm_channels: int
    console: Literal["usb", "uart", "usb-and-uart"]
    """Output that also goes to a UART is as slow as the UART."""
    input_only: frozenset[int] = frozenset()
    reserved: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """Pins that must not be used, keyed by their purpose."""


def _rp2(architecture: str, *clocks_mhz: int) -> Chip:
    return Chip(
        port="rp2",
        architecture=architecture,
        clocks_mhz=clocks_mhz,
        pins=frozenset(range(29)),
        adc_pins=frozenset({26, 27, 28}),
        pwm_channels=16,
        console="usb",
        reserved={"the Pico's own use": (23, 24, 25)},
    )


CHIPS: dict[ChipName, Chip] = {
    "rp2040": _rp2("armv6m", 125, 133, 150, 200),
    "rp2350": _rp2("armv7m", 150),
    "esp32": Chip(
        port="esp32",
        architecture="xtensawin",
        clocks_mhz=(160, 240),
        pins=frozenset(range(40)) - {20, 24, 28, 29, 30, 31},
        adc_pins=frozenset(range(32, 40)),
        pwm_channels=16,
        console="uart",
        input_only=frozenset(range(34, 40)),
        reserved={
            "boot strapping": (0, 2, 5, 12, 15),
            "flash and PSRAM": (6, 7, 8, 9, 10, 11, 16, 17),
            "the console": (1, 3),
        },
    ),
    "esp32s3": Chip(
        port="esp32",
        architecture="xtensawin",
        clocks_mhz=(160, 240),
        pins=frozenset(range(49)) - {22, 23, 24, 25},
        adc_pins=frozenset(range(1, 11)),
        pwm_channels=8,
        console="usb-and-uart",
        reserved={
            "boot strapping": (0, 3, 45, 46),
            "flash and PSRAM": tuple(range(26, 38)),
            "the console": (19, 20, 43, 44),
        },
    ),
    "esp32c3": Chip(
        port="esp32",
        architecture="rv32imc",
        clocks_mhz=(160,),
        pins=frozenset(range(22)),
        adc_pins=frozenset(range(5)),
        pwm_channels=6,
        console="usb-and-uart",
        reserved={
            "boot strapping": (2, 8, 9),
            "flash": tuple(range(11, 18)),
            "the console": (18, 19, 20, 21),
        },
    ),
}
