"""The world outside the firmware: the car, IMU chips, rigs and simulated boards."""
