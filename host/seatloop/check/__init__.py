"""`seatloop benchmark`: a board's timing, in its own clock."""
