"""The page of `seatloop drive --dashboard`: `Server` speaks HTTP, and `Desk` knows the drive."""
