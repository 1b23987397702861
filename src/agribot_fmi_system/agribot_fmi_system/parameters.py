"""Every number that an episode can vary, by name: the FMU's parameters and the host's own."""

import dataclasses
import math
from dataclasses import dataclass

from agribot_description import Config
from agribot_description.robot import SteeringJoint
from agribot_fmi_system.fmu_file import FmuFile

# An FMU's parameter that has the name of one of the host's takes this before it.
FMU_PREFIX = "fmu."
_LINEAR_UNITS = {"kg.m2": "kg", "N.m.s/rad": "N.s/m", "N.m": "N"}


@dataclass(frozen=True)
class Parameter:
    """All values are SI."""

    value: float
    low: float
    high: float
    unit: str
    key: tuple[str, ...]  # where a config sets it, below the actuator section


def host_parameters(config: Config, joint: SteeringJoint) -> dict[str, Parameter]:
    actuator = config.actuator
    load = {
        "inertia": joint.inertia,
        "damping": joint.damping,
        "scrub_torque": joint.scrub_torque(config.robot.terrain),
    }
    found = {}
    for group, values in (("command", vars(actuator.command)), ("load", load)):
        for field in dataclasses.fields(getattr(actuator, group)):
            key = field.metadata["key"]
            unit = _LINEAR_UNITS.get(key.unit, key.unit) if joint.prismatic else key.unit
            low, high = key.limits
            found[f"{group}.{field.name}"] = Parameter(
                values[field.name], low, high, unit, (group, field.name)
            )
    return found


def joint_parameters(config: Config, joint: SteeringJoint, fmu: FmuFile) -> dict[str, Parameter]:
    found = host_parameters(config, joint)
    for name in fmu.names("parameter"):
        variable = fmu.variables[name]
        if variable.is_real:
            found[FMU_PREFIX + name if name in found else name] = Parameter(
                float(config.actuator.parameters.get(name, variable.start or 0)),
                -math.inf if variable.low is None else variable.low,
                math.inf if variable.high is None else variable.high,
                variable.unit or "",
                ("parameters", name),
            )
    return found
