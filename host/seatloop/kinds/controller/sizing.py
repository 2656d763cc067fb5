"""For sizing, an actuator behind a controller is modelled as a plain positioner."""

from seatloop.lap.actuator import CandidatePositioner

__all__ = ["CandidatePositioner"]
