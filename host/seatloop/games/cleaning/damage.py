"""A game's own damage figure, on the crash detector's scale."""

from collections.abc import Iterable
from typing import TypedDict

PER_MPS = 10_000
"""The detector's damage for each m/s that a hit takes off the car's speed."""

_PER_PART = 15 * PER_MPS  # an assumption: no game says what hit destroys a wing or a wishbone


class Damage(TypedDict, total=False):
    damage: float
    damage_is_partial: bool


def damage_total(total: float) -> Damage:
    """Every game's figure is partial: the player can turn it off, and a part breaks only once."""
    return Damage(damage=total, damage_is_partial=True)


def damage_of_parts(harms: Iterable[float], destroyed: float) -> Damage:
    """Each part's harm runs from 0 to `destroyed`. Leave out parts that wear, such as engines."""
    return damage_total(sum(harms) / destroyed * _PER_PART)
