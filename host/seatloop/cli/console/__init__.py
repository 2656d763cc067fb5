"""The terminal: what is shown on it, its keys, and its closing."""
