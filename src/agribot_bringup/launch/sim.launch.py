"""The robot in Gazebo or on the rig, under ros2_control. See docs/ros.md."""

from agribot_bringup.launching.simulation import simulation_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return simulation_launch()
