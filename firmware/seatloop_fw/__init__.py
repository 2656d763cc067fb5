"""The MicroPython firmware. docs/firmware.md is the tour."""
