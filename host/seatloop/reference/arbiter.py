"""Settles threshold tests that rounding could tip either way."""

from enum import IntFlag

from seatloop_fw import wire


class Decision(IntFlag):
    DAMAGED = wire.DAMAGED
    CONFIRMED = wire.CONFIRMED
    PUSHED = wire.PUSHED
    MOVED_ON = wire.MOVED_ON
    OVER_G = wire.OVER_G
    SLOWING = wire.SLOWING
    AT_REST = wire.AT_REST
    JOLTED = wire.JOLTED
    LAGGING = wire.LAGGING


# How near its threshold a value must be for the firmware's decision to stand, in the value's unit.
ROUNDING_BOUNDS = {
    Decision.DAMAGED: 0.005,  # g
    Decision.CONFIRMED: 0.005,  # of the threshold; for PUSHED, which shares its bit, in g
    Decision.MOVED_ON: 0.0005,  # m
    Decision.OVER_G: 0.005,  # g
    Decision.SLOWING: 0.005,  # g
    Decision.AT_REST: 0.0001,  # rad/s
    Decision.JOLTED: 0.005,  # g
    Decision.LAGGING: 0.0005,  # of the travel from neutral
}


class Arbiter:
    """Makes threshold decisions. Within rounding of a threshold, it adopts the firmware's."""

    def __init__(self) -> None:
        self.firmware: int | None = None
        self.adopted: Decision | None = None
        """The last decision in which the firmware's answer overrode the reference's own."""

    def decide(self, decision: Decision, margin: float, *, on_limit: bool = False) -> bool:
        """True if `margin` is above zero. `on_limit` is the answer for exactly zero."""
        own = margin > 0 if margin else on_limit
        if self.firmware is None or abs(margin) > ROUNDING_BOUNDS[decision]:
            return own
        theirs = bool(self.firmware & decision)
        if theirs != own:
            self.adopted = decision
        return theirs
