"""`seatloop tune`: finds the cueing that scores best. docs/tuning.md has the method."""
