"""`seatloop tune`: finds the cueing that scores best. docs/cueing.md has the method."""
