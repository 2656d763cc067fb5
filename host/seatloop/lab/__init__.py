"""The actuator lab: measuring a rig, sizing its actuators, and comparing results."""
