"""Drives that take step and direction pulses, which only an rp2's PIO can make."""
