"""`seatloop compare`: which of several results is best. docs/sizing.md has the rules."""
