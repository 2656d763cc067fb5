"""Profiles: the TOML files that describe a board and a rig. docs/profiles.md lists every key."""

from seatloop.profile.loading import load_profile
from seatloop.profile.model import Profile

__all__ = ["Profile", "load_profile"]
