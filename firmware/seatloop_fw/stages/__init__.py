"""The arithmetic of a tick. A stage touches no hardware and allocates nothing.

Each is a viper function over two arrays of words: its own (its section of the settings, then its
state; `WORDS` in all) and the signals. `wire` lays out the settings and the signals.

Viper refuses `-> None`, so a function with no result is annotated `-> object`.
"""
