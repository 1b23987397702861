"""Opens a plant by its name."""

from agribot_description import Config, InputError
from agribot_fmi_system.gazebo import GazeboPlant
from agribot_fmi_system.plant import Plant
from agribot_fmi_system.rig import RigPlant

PLANTS = ("rig", "gazebo")


def open_plant(name: str, config: Config, size: int) -> Plant:
    if name == "rig":
        return RigPlant(config, size)
    if name == "gazebo":
        return GazeboPlant(config, size)
    raise InputError(f'There is no plant "{name}". The plants are: {", ".join(PLANTS)}.')


def batch_size(name: str, config: Config, wanted: int) -> int:
    """How many slots to open for `wanted` scenarios. Every joint gets as many as the others."""
    joints = len(config.robot.steering_joints)
    return -(-min(wanted, 256) // joints) * joints if name == "rig" else joints
