"""The config's actuator section."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agribot_description.keys import Scalar, assumed, key


@dataclass(frozen=True)
class Variables:
    """The FMU's names for its signals. It needs the duty, and one of the three outputs."""

    input: str = key("actuatorInput", "Input: duty cycle", per_joint=True)
    position: str = key("jointPosition", "Optional input: joint angle", per_joint=True)
    velocity: str = key("jointVelocity", "Optional input: joint velocity", per_joint=True)
    acceleration: str = key("jointAcceleration", "Optional input: its rate", per_joint=True)
    torque: str = key("jointTorque", "Output: torque on the joint", per_joint=True)
    flow: str = key("valveFlow", "Output instead: flow into actuator.cylinder", per_joint=True)
    own_position: str = key(
        "jointPosition", "Output instead: angle of a load that the FMU holds", per_joint=True
    )
    pressure_a: str = key("pressureA", "Optional input with flow: piston side", per_joint=True)
    pressure_b: str = key("pressureB", "Optional input with flow: rod side", per_joint=True)
    start_position: str = key(
        "startPosition", "Optional parameter: the angle at which an episode starts", per_joint=True
    )


@dataclass(frozen=True)
class Command:
    """What happens to the duty on its way to the FMU. The defaults leave it as it is."""

    delay: float = key(0.0, "Added to the FMU's own", "s", (0, 2), per_joint=True)
    dead_band: float = key(
        0.0,
        "Duty that does nothing; below 0 it narrows the FMU's own",
        "1",
        (-0.9, 0.9),
        per_joint=True,
    )
    gain: float = key(1.0, "The FMU's input at full duty", "1", (-1e4, 1e4), per_joint=True)


@dataclass(frozen=True)
class Load:
    """Measured values in place of the robot section's. A prismatic joint takes kg, N.s/m and N."""

    inertia: float | None = key(None, "null is the URDF's", "kg.m2", (1e-9, 1e9), per_joint=True)
    damping: float | None = key(
        None, "null is robot.steering_damping", "N.m.s/rad", (0, 1e6), per_joint=True
    )
    scrub_torque: float | None = key(
        None,
        "The same on every terrain; null follows tyre and terrain",
        "N.m",
        (0, 1e7),
        per_joint=True,
    )


@dataclass(frozen=True)
class Actuator:
    """The FMU that stands for a valve and its cylinder."""

    fmu: Path | None = key(None, "Your own FMU; null is the built-in one", per_joint=True)
    shared: bool = key(
        False,
        "One instance of the FMU serves all joints; the built-in one then has one pump for them",
        per_joint=True,
    )
    prefix: str | None = key(
        None, "What this joint's variables start with in the FMU, such as left_", per_joint=True
    )
    step: float = assumed(0.001, "Step of the FMU and of the physics", "s", (1e-5, 0.01))
    fmu_step: float | None = key(
        None,
        "A shorter or longer step for the FMU alone; null is its fixed step, if it has one",
        "s",
        (1e-7, 1),
        per_joint=True,
    )
    variables: Variables = field(default_factory=Variables)
    units: Mapping[str, Scalar] = key(
        {}, "Units, such as deg or bar, of FMU variables that declare none", per_joint=True
    )
    reverse_output: bool = key(False, "The FMU's output has the opposite sign", per_joint=True)
    reinstantiate: bool = key(
        False, "A new instance for each episode, if the FMU's reset is faulty", per_joint=True
    )
    isolate: bool = key(
        False, "A copy of the FMU's library for each instance, if they share state", per_joint=True
    )
    command: Command = field(default_factory=Command)
    load: Load = field(default_factory=Load)
    cylinder: Mapping[str, Scalar] = key(
        {},
        "For an FMU that outputs flow: the built-in FMU's cylinder values, such as bore_diameter",
        per_joint=True,
    )
    record: tuple[str, ...] | None = key(
        None, "FMU variables to record; null is pressureA, pressureB and spoolPosition, if there"
    )
    parameters: Mapping[str, Scalar] = key(
        {}, "Values for the FMU's parameters, in SI; the others keep the FMU's own", per_joint=True
    )
