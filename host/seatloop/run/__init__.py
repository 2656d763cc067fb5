"""A lap on a board: its observers, its recorder and its folder of results."""
