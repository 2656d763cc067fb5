"""A lap on the model of a rig, with no board."""
