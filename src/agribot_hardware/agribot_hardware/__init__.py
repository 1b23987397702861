"""The real actuator's side of the loop, which the simulated plants share."""
