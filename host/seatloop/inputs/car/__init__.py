"""Recordings of a car: games' captures and data loggers' files."""
