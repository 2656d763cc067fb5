"""For sizing, a drive closes its own loop, so it is modelled as a plain positioner."""

from seatloop.lap.actuator import CandidatePositioner

__all__ = ["CandidatePositioner"]
