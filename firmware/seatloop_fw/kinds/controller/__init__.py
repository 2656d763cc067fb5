"""A rig with a controller of its own, to which the host relays the positions."""
