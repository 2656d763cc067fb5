"""Delimited text, and which of its columns is which channel."""
