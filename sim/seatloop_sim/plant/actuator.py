"""What the plant asks of a kind of actuator. It sees only the board's pins."""

from collections.abc import Sequence

from seatloop.profile import Profile
from seatloop_sim.plant.pins import Pins


class Actuator:
    WIRES: tuple[str, ...] = ()
    """The attributes that hold its wiring. Swapping two actuators exchanges these."""

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        self.position = 0.0
        """In the rig's unit, from neutral."""
        self.jammed = False

    def join(self, legs: Sequence["Actuator"]) -> None:
        """Be told of all the legs, which pull on each other through the payload."""

    def step(self, pins: Pins) -> None:
        """Let a millisecond pass."""
        raise NotImplementedError

    def steps_without_pins(self, pins: Pins) -> int:
        """How many steps can pass before it reads a pin. This speeds up a virtual board."""
        return 0

    def is_powered(self, pins: Pins) -> bool:
        raise NotImplementedError

    def reverse(self) -> None:
        """Be mounted the other way round."""
        raise NotImplementedError

    def analog_inputs(self) -> list[tuple[int, int]]:
        """The counts on each ADC pin that it drives."""
        return []

    def contacts(self) -> list[tuple[int, bool]]:
        """Each input pin that it can join to ground, and whether it does."""
        return []

    def suffer(self, fault: str) -> bool:
        """Apply a fault. Returns False if this kind can't have it."""
        return False
