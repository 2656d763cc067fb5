"""Mends what games really send: clocks, axes, signs, glitches and hits."""
