"""The part of the reference that a kind of actuator adds, if the board closes its loop."""

from collections.abc import Sequence

from seatloop.profile import Profile
from seatloop.reference.arbiter import Arbiter
from seatloop_fw import wire


class Loop:
    """The base class. A kind of actuator subclasses it in its `reference` module."""

    def __init__(self, profile: Profile, arbiter: Arbiter) -> None:
        self.duties = [0.0] * profile.actuator_count
        self.efforts = [0.0] * profile.actuator_count
        """The part of each duty that the trips judge, for a kind that `feeds_forward`."""
        self.trip = wire.NO_REASON

    def positions(self, pot_counts: Sequence[int]) -> list[float]:
        raise NotImplementedError

    def rest(self, pot_counts: Sequence[int]) -> None:
        """A tick with the outputs off."""
        raise NotImplementedError

    def let_down(self, pot_counts: Sequence[int], applied: Sequence[float]) -> None:
        """A tick at the end of a park, for a kind that lowers its load before it lets go."""
        raise NotImplementedError

    def step(
        self,
        commands: Sequence[float],
        pot_counts: Sequence[int],
        applied: Sequence[float],
        *,
        probing: bool,
    ) -> None:
        """While `probing`, the loop is open and the commands are fractions of the probe duty."""
        raise NotImplementedError
