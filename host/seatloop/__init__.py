"""A hardware-in-the-loop bench for racing motion chairs."""
