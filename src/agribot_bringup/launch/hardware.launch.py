"""The real valves under ros2_control, disarmed until steering/reset. See docs/hardware.md."""

from agribot_bringup.launching.hardware import hardware_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return hardware_launch()
