"""Which microcontroller this is. MicroPython's name for a board ends with its chip."""

import sys

NAME: str = sys.implementation._machine
IS_RP2040 = "RP2040" in NAME
IS_RP2350 = "RP2350" in NAME
IS_RP2 = IS_RP2040 or IS_RP2350
IS_ESP32 = sys.platform == "esp32"
IS_CLASSIC_ESP32 = NAME.endswith("ESP32")
