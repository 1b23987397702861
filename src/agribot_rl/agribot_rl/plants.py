"""Opens a plant by its name."""

from typing import Any

from agribot_description import Config, InputError
from agribot_fmi_system.gazebo import GazeboPlant
from agribot_fmi_system.mujoco_plant import MujocoPlant
from agribot_fmi_system.plant import Plant
from agribot_fmi_system.rig import RigPlant
from agribot_rl.live import LiveOptions
from agribot_rl.live.plant import LivePlant

_SIMULATED: dict[str, Any] = {plant.name: plant for plant in (RigPlant, GazeboPlant, MujocoPlant)}
PLANTS = (*_SIMULATED, "live")


def open_plant(name: str, config: Config, size: int, live: LiveOptions | None = None) -> Plant:
    """A live plant has fewer slots than `size` if the running system has fewer joints."""
    if name == "live":
        return LivePlant(config, size, live or LiveOptions())
    if live not in (None, LiveOptions()):
        raise InputError(
            "A namespace, a PID for resets and the confirmation are for the live plant, and this "
            f"is the {name} plant. Choose the plant live, or leave them out."
        )
    if name not in _SIMULATED:
        raise InputError(f'There is no plant "{name}". The plants are: {", ".join(PLANTS)}.')
    plant: Plant = _SIMULATED[name](config, size)
    return plant


def batch_size(name: str, config: Config, wanted: int) -> int:
    """How many slots to open for `wanted` scenarios. Every joint gets as many as the others."""
    if name == "live":
        return wanted
    joints = len(config.robot.steering_joints)
    return -(-min(wanted, 256) // joints) * joints if name == "rig" else joints
