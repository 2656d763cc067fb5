"""The arithmetic of a tick. A stage touches no hardware and allocates nothing.

Each stage is a viper function over two arrays of words: the shared signals and the stage's own
array. The stage's `Slot` class lays that array out: its section of the settings, then its state.

Viper refuses `-> None`, so a function with no result is annotated `-> object`.
"""
