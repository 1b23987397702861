"""Finds in a URDF what the robot stands on: all its tyres, steered or not, and its springs."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agribot_description.errors import InputError
from agribot_description.robot import GRAVITY
from agribot_description.schema import Config
from agribot_description.sections.robot import CORNERS
from agribot_description.urdf_tree import (
    axis_of,
    bodies_below,
    joints_below,
    link_of,
    mass_of,
    pose_of,
    round_shape,
)
from agribot_description.wheels import root_link


@dataclass(frozen=True)
class Tyre:
    joint: str
    link: str
    steering_joint: str  # empty if it is not steered
    radius: float
    centre: NDArray[np.float64]  # in its own link
    hub: NDArray[np.float64]  # the same point, in the root link
    mass: float


@dataclass(frozen=True)
class Spring:
    joint: str
    preload: float  # N, so that the standing robot is at the middle of the travel
    unsprung_mass: float


def body_link(robot: ET.Element) -> str:
    """The root link or, if the URDF fixes the robot to the world, the one that is fixed."""
    root = root_link(robot)
    for joint in robot.findall("joint") if root == "world" else ():
        if link_of(joint, "parent") == root:
            return link_of(joint, "child") or root
    return root


def steering_axes(config: Config, robot: ET.Element) -> dict[str, tuple[str, NDArray[np.float64]]]:
    """For each steering joint: the link that it turns, and its axis in that link."""
    joints = {joint.get("name"): joint for joint in robot.findall("joint")}
    return {
        name: (link_of(joints[name], "child") or "", axis_of(joints[name]))
        for name in config.robot.steering_joints
    }


def weight(robot: ET.Element) -> float:
    return GRAVITY * sum(map(mass_of, robot.findall("link/inertial")))


def tyres(config: Config, robot: ET.Element) -> list[Tyre]:
    """Each continuous joint whose link collides as a cylinder or a sphere."""
    steered_by = {
        below.get("name"): joint.get("name", "")
        for joint in robot.findall("joint")
        if joint.get("name") in config.robot.steering_joints
        for below in joints_below(robot, joint)
    }
    found = []
    for joint in robot.findall("joint[@type='continuous']"):
        name, link = joint.get("name", ""), link_of(joint, "child") or ""
        try:
            radius, along = round_shape(robot, joint)
            centre, mass = along * axis_of(joint), _carried(robot, joint)
            hub = (pose_of(robot, joint) @ [*centre, 1.0])[:3]
        except (ValueError, KeyError, RecursionError) as error:
            raise InputError(
                f"{config.robot.urdf} has a bad number or a broken link tree at {name} "
                f"({error!r}). Run check_urdf on it."
            ) from None
        if radius > 0:
            found.append(Tyre(name, link, steered_by.get(name, ""), radius, centre, hub, mass))
    return found


def springs(config: Config, robot: ET.Element) -> list[Spring]:
    """The built-in robot's, if its suspension travels."""
    if config.robot.urdf or not config.robot.suspension_travel:
        return []
    names = [f"{corner}_suspension_joint" for corner in CORNERS]
    masses = {
        name: _carried(robot, joint)
        for joint in robot.findall("joint")
        if (name := joint.get("name", "")) in names
    }
    share = weight(robot) / len(masses)
    return [Spring(name, share - GRAVITY * mass, mass) for name, mass in masses.items()]


def _carried(robot: ET.Element, joint: ET.Element) -> float:
    return sum(mass_of(inertial) for inertial, _ in bodies_below(robot, joint, np.eye(4)))
