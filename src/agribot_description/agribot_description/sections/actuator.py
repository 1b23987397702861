"""The config's actuator section."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agribot_description.keys import Scalar, assumed, key


@dataclass(frozen=True)
class Variables:
    """The FMU's names for its signals. The defaults are gazebo-fmi's."""

    input: str = key("actuatorInput", "Input: duty cycle", per_joint=True)
    position: str = key("jointPosition", "Optional input: joint angle", per_joint=True)
    velocity: str = key("jointVelocity", "Optional input: joint velocity", per_joint=True)
    acceleration: str = key("jointAcceleration", "Optional input: its rate", per_joint=True)
    torque: str = key("jointTorque", "Output: torque on the joint", per_joint=True)


@dataclass(frozen=True)
class Actuator:
    """The FMU that stands for a valve and its cylinder."""

    fmu: Path | None = key(None, "Your own FMU; null is the built-in one", per_joint=True)
    step: float = assumed(0.001, "Step of the FMU and of the physics", "s", (1e-5, 0.01))
    variables: Variables = field(default_factory=Variables)
    record: tuple[str, ...] | None = key(
        None, "FMU variables to record; null is pressureA, pressureB and spoolPosition, if there"
    )
    parameters: Mapping[str, Scalar] = key(
        {}, "Values for the FMU's parameters; the others keep the FMU's own", per_joint=True
    )
