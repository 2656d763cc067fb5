"""Reads recordings of every supported format as one stream of samples."""

from seatloop.inputs.formats import open_recording
from seatloop.inputs.recording import Recording

__all__ = ["Recording", "open_recording"]
