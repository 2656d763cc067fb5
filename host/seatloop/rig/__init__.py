"""A rig as masses and motors: its payload, reach, loads and drivetrain."""
