"""For sizing, an actuator behind a controller is modelled as a plain positioner."""

from seatloop.size.actuator import CandidatePositioner

__all__ = ["CandidatePositioner"]
