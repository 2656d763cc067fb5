"""Which microcontroller this is. MicroPython's name for a board ends with its chip."""

import sys

NAME: str = sys.implementation._machine
IS_RP2040 = "RP2040" in NAME
IS_RP2350 = "RP2350" in NAME
IS_RP2 = IS_RP2040 or IS_RP2350
IS_ESP32 = sys.platform == "esp32"
# A board may name its chip's package too: ESP32-PICO-D4, ESP32-C3FH4, ESP32-S3-PICO-1-N8R2.
_SERIES = NAME.split("ESP32")[-1].lstrip("-")[:2]
IS_ESP32_C3 = IS_ESP32 and _SERIES == "C3"
IS_CLASSIC_ESP32 = IS_ESP32 and _SERIES not in ("C3", "S3")
