"""`seatloop design`: finds a rig's dimensions and its cueing. docs/tuning.md has the method."""
