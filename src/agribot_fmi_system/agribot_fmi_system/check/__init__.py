"""Finds out whether an FMU will work as an actuator, and why not."""
