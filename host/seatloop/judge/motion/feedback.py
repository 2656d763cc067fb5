"""Judges how well actuators follow their setpoints, from their own sensors."""

from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.ticks import TickInputs


class FeedbackWatch:
    """The base class, for a kind with no sensors. Others subclass it in their `judging` module."""

    def __init__(self, profile: Profile, reference: ReferenceBoard) -> None:
        self._reference, self._legs = reference, profile.leg_count

    def drive_of(self, inputs: TickInputs) -> tuple[float, ...]:
        """Each leg's position from -1 to 1, and then its duty, positive where it lifts."""
        return (*self._reference.limiter.positions[: self._legs], *(0.0,) * self._legs)

    def take(self, inputs: TickInputs) -> None:
        """A tick on which the actuators were driven."""

    def explain_trip(self, code: int) -> str | None:
        """None unless the board stopped because an actuator didn't follow."""
        return None

    def account(self) -> str:
        """A sentence on how well the actuators followed, for use when there is no IMU."""
        return ""
