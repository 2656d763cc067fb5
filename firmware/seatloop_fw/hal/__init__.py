"""Drivers: everything that touches a pin, a bus or a register."""
