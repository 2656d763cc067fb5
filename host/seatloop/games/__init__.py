"""Decoders of the games' telemetry, shared by live driving and packet captures.

A game is a profile, `seatloop_boards/games/NAME.toml`, and a module of the same name in `titles`,
whose `DECODER` is its decoder class.
"""
