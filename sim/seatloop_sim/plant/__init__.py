"""What is wired to a simulated board. It sees pins and the bus, never the firmware."""
