"""Recordings of an IMU or a phone."""
