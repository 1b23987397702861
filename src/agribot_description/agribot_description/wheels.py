"""Reads from the URDF where the steered, driven wheels are."""

import math
import xml.etree.ElementTree as ET
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agribot_description.errors import InputError
from agribot_description.robot import SteeringJoint, robot_urdf, steering_joints
from agribot_description.schema import Config
from agribot_description.urdf_tree import (
    axis_of,
    joints_below,
    link_of,
    pose_of,
    round_shape,
)

# The kinematics are planar. Up to this tilt, in rad, an axis counts as upright or as level.
MAX_TILT = 0.1


@dataclass(frozen=True)
class Wheel:
    """A wheel seen from above, in the frame of the URDF's root link."""

    steering_joint: str
    wheel_joint: str
    x: float  # of the steering axis
    y: float
    radius: float
    lower: float  # the end stops, or the soft stops inside them
    upper: float
    offset: float = 0.0  # of the tyre's print from the steering axis, to the wheel's left
    trail: float = 0.0  # the same, behind the steering axis
    heading: float = 0.0  # where a positive wheel speed rolls to at a steering angle of zero
    direction: float = 1.0  # 1 if a positive steering angle turns to the left, else -1


def wheels(config: Config) -> tuple[Wheel, ...]:
    """The four wheels, in the order of robot.steering_joints."""
    joints = steering_joints(config)
    if len(joints) != 4:
        raise InputError(
            f"{config.where('robot.steering_joints')}: driving needs four steered wheels, not "
            f"{len(joints)}. List four joints."
        )
    drive = config.robot.drive
    if not drive.aligned_angle < drive.stop_angle:
        key = "stop_angle" if "robot.drive.stop_angle" in config.origins else "aligned_angle"
        raise InputError(
            f"{config.where(f'robot.drive.{key}')}: aligned_angle ({drive.aligned_angle:g}) must "
            f"be below stop_angle ({drive.stop_angle:g})."
        )
    robot = robot_urdf(config)
    try:
        return tuple(_wheel(config, robot, joint) for joint in joints)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{config.robot.urdf} has a bad number or a broken link tree ({error!r}). "
            "Run check_urdf on it."
        ) from None


def root_link(robot: ET.Element) -> str:
    children = {link_of(joint, "child") for joint in robot.findall("joint")}
    names = (link.get("name", "") for link in robot.findall("link"))
    return next(name for name in names if name not in children)


def _wheel(config: Config, robot: ET.Element, joint: SteeringJoint) -> Wheel:
    source = config.robot.urdf or "the built-in robot"
    steering = next(each for each in robot.findall("joint") if each.get("name") == joint.name)
    axles = [each for each in joints_below(robot, steering) if each.get("type") == "continuous"]
    if joint.prismatic or len(axles) != 1:
        raise InputError(
            f"{source}: to drive, {joint.name} must be revolute and carry one continuous joint, "
            f"the wheel's. It carries {len(axles)}."
        )
    (kingpin, up), (hub, axle) = _line(robot, steering), _line(robot, axles[0])
    if not (abs(up[2]) > math.cos(MAX_TILT) and abs(axle[2]) < math.sin(MAX_TILT)):
        raise InputError(
            f"{source}: to drive, the axis of {joint.name} must be upright and that of "
            f"{axles[0].get('name')} level, within {MAX_TILT} rad."
        )
    radius, centre = round_shape(robot, axles[0])
    radius = config.robot.drive.rolling_radius or radius
    if not radius > 0:
        raise InputError(
            f"{source}: {link_of(axles[0], 'child')} has no cylinder or sphere as its collision "
            "shape. Set robot.drive.rolling_radius in the config."
        )
    hub = hub + axle * centre
    # Where the steering axis meets the ground.
    pivot = kingpin + up * (hub[2] - radius - kingpin[2]) / up[2]
    heading = math.atan2(-axle[0], axle[1])
    arm = complex(*(hub - pivot)[:2]) * complex(math.cos(heading), -math.sin(heading))

    soft = config.for_joint(joint.name).hardware
    lower = max(joint.lower, -math.inf if soft.min_angle is None else soft.min_angle)
    upper = min(joint.upper, math.inf if soft.max_angle is None else soft.max_angle)
    if not upper - lower > 2 * config.robot.drive.stop_margin:
        raise InputError(
            f"{config.where('robot.drive.stop_margin')}: it leaves {joint.name} nothing of its "
            f"range, {lower:g} to {upper:g} rad. Make it smaller."
        )
    return Wheel(
        joint.name,
        axles[0].get("name", ""),
        x=float(pivot[0]),
        y=float(pivot[1]),
        radius=radius,
        lower=lower,
        upper=upper,
        offset=arm.imag,
        trail=-arm.real,
        heading=heading,
        direction=math.copysign(1.0, up[2]),
    )


def _line(robot: ET.Element, joint: ET.Element) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A point on a joint's axis, and its direction."""
    pose = pose_of(robot, joint)
    return pose[:3, 3], pose[:3, :3] @ axis_of(joint)
