"""Kinds of actuator. Each is a package with a `settings` layout and a `driver.Driver`."""
