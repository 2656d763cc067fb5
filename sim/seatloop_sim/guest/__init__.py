"""The virtual board's insides. This runs on MicroPython, and imports nothing from the host."""
