"""`seatloop compare`: which of several results is best. docs/results.md has the rules."""
