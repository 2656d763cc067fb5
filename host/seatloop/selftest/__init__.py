"""`seatloop selftest`: every check that one board allows, and one file that holds the results."""
