"""A running ros2_control as a plant. Only connection.py needs ROS, and it is imported late."""

from agribot_rl.live.access import LiveError, LiveOptions

__all__ = ["LiveError", "LiveOptions"]
