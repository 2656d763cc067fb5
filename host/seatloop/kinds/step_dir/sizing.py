"""A candidate drive follows as any actuator with a loop of its own does."""

from seatloop.size.actuator import CandidatePositioner

__all__ = ["CandidatePositioner"]
