"""A rig as masses and motors, which both sizing and the simulated plant are worked out from."""
