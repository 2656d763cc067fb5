"""Simulated boards: the virtual one, the emulated Pico, and the ports that reach them."""
