"""Writes the world in which Gazebo runs the robot and its FMUs."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path

from agribot_description import Config
from agribot_description.robot import SHARE

PLUGIN_FILE = "agribot_fmu_actuators"
MODEL_NAME = "agribot"


def add_params(parent: ET.Element, settings: Mapping[str, str]) -> None:
    for name, value in settings.items():
        if value:
            ET.SubElement(parent, "param", name=name).text = value


def add_fmu_plugin(robot: ET.Element, joints: Mapping[str, Mapping[str, str]]) -> None:
    """Put the system that steps the FMUs into a URDF, with each joint's settings."""
    plugin = ET.SubElement(
        ET.SubElement(robot, "gazebo"),
        "plugin",
        filename=PLUGIN_FILE,
        name="agribot_fmi_system::FmuActuators",
    )
    for name, settings in joints.items():
        add_params(ET.SubElement(plugin, "joint", name=name), settings)


def write_world(
    config: Config, robot: ET.Element, folder: Path, name: str, real_time: bool
) -> Path:
    """The flat world with the robot in it.

    Unless it runs in real time for someone to watch, it keeps only physics, and no visuals.
    """
    sdf = ET.parse(SHARE / "worlds" / "flat.sdf").getroot()
    (world,) = sdf.findall("world")
    world.set("name", name)
    for tag, value in (
        ("max_step_size", config.actuator.step),
        ("real_time_factor", int(real_time)),
    ):
        next(world.iter(tag)).text = repr(value)
    if not real_time:
        for plugin in world.findall("plugin")[1:]:
            world.remove(plugin)
        for link in robot.findall("link"):
            for visual in link.findall("visual"):
                link.remove(visual)
    ET.ElementTree(robot).write(folder / "robot.urdf", encoding="utf-8")
    include = ET.SubElement(world, "include")
    ET.SubElement(include, "uri").text = str(folder / "robot.urdf")
    ET.SubElement(include, "name").text = MODEL_NAME
    ET.ElementTree(sdf).write(folder / "world.sdf", encoding="utf-8")
    return folder / "world.sdf"
