"""`seatloop design`: finds a rig's dimensions and its cueing. docs/rigs.md has the method."""
