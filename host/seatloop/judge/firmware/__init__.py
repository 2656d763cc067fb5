"""Whether the firmware agrees with the reference."""
