"""The simulated actuator: an FMU host, and the rig and Gazebo plants over it."""
