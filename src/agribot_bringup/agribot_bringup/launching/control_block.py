"""Adds <ros2_control> blocks to a URDF."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence

from agribot_description import Config
from agribot_description.sections.robot import CORNERS
from agribot_fmi_system.gazebo_world import add_params

JointSettings = Mapping[str, Mapping[str, str]]


def add_steering(
    robot: ET.Element, plugin: str, joints: JointSettings, extra_states: Sequence[str] = ()
) -> None:
    _add_block(robot, "steering", plugin, joints, "duty_cycle", ("duty_cycle", *extra_states))


def add_simulated_wheels(robot: ET.Element, config: Config, plugin: str) -> None:
    """Only the built-in robot's. A user's URDF brings blocks of its own for its other joints."""
    if config.robot.urdf is None:
        _add_block(
            robot,
            "wheels",
            plugin,
            {f"{corner}_wheel_joint": {} for corner in CORNERS},
            "velocity",
            (),
        )


def _add_block(
    robot: ET.Element,
    name: str,
    plugin: str,
    joints: JointSettings,
    command: str,
    states: Sequence[str],
) -> None:
    block = ET.SubElement(robot, "ros2_control", name=name, type="system")
    ET.SubElement(ET.SubElement(block, "hardware"), "plugin").text = plugin
    for joint_name, settings in joints.items():
        joint = ET.SubElement(block, "joint", name=joint_name)
        add_params(joint, settings)
        ET.SubElement(joint, "command_interface", name=command)
        for state in ("position", "velocity", *states):
            interface = ET.SubElement(joint, "state_interface", name=state)
            if command == "velocity":
                add_params(interface, {"initial_value": "0"})
