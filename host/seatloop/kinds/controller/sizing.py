"""An actuator behind a controller follows as any with a loop of its own does."""

from seatloop.size.actuator import CandidatePositioner

__all__ = ["CandidatePositioner"]
