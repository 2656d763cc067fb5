"""Road effects: small motions that are added to the cueing. docs/cueing.md describes them."""

from seatloop.effects.effect import Effect, Shake

__all__ = ["Effect", "Shake"]
