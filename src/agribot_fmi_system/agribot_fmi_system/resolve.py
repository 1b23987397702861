"""Checks a config against its FMUs and URDF, and flattens it to the values that C++ takes."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass

from agribot_description import Config, InputError
from agribot_description.errors import suggest
from agribot_description.loader import whole_ratio
from agribot_description.robot import SteeringJoint, steering_joints
from agribot_fmi_system.fmu_file import FmuFile, cached_folder, open_fmu
from agribot_fmi_system.parameters import (
    Parameter,
    configured_values,
    joint_parameters,
    random_ranges,
)
from agribot_fmi_system.sharing import Member, joint_fmus, own_ranges
from agribot_fmi_system.signals import Binding, bind, with_units
from agribot_hardware.settings import guard_settings

USUAL_RECORDS = ("pressureA", "pressureB", "spoolPosition", "pumpPressure")
_CYLINDER_RECORDS = ("pressureA", "pressureB")


@dataclass(frozen=True)
class JointModel:
    """One steering joint, ready to simulate."""

    joint: SteeringJoint
    fmu: FmuFile
    settings: Mapping[str, str]
    recorded: tuple[str, ...]
    # What an episode can vary, with its configured value
    parameters: Mapping[str, Parameter]
    # parameter -> the bounds of its uniform draw
    ranges: Mapping[str, tuple[float, float]]
    terrains: tuple[str, ...]
    binding: Binding

    @property
    def shared(self) -> bool:
        """Whether its FMU instance serves the robot's other such joints too."""
        return "shared" in self.settings

    def host_settings(self) -> dict[str, str]:
        """The settings with the FMU's prepared folder, which this unpacks if need be."""
        return {"fmu": str(cached_folder(self.fmu)), **self.settings}


def resolve(config: Config) -> tuple[JointModel, ...]:
    """A model for each steering joint. Raises InputError where config and FMU disagree."""
    joints = steering_joints(config)
    configs = {joint.name: config.for_joint(joint.name) for joint in joints}
    fmus = joint_fmus(configs, functools.cache(open_fmu))
    parts = []
    for joint in joints:
        own = configs[joint.name]
        fmu = with_units(own, fmus[joint.name])
        parts.append((joint, own, fmu, bind(own, joint, fmu)))
    recorded = config.actuator.record
    if recorded is None:
        recorded = tuple(
            name
            for name in USUAL_RECORDS
            if all(name in _recordable(fmu, binding) for _, _, fmu, binding in parts)
        )
    models = [_model(*part, recorded) for part in parts]
    ranges = own_ranges(
        [
            Member(
                joint.name,
                own,
                fmu,
                binding,
                configured_values(own, joint, fmu, binding),
                model.ranges,
            )
            for (joint, own, fmu, binding), model in zip(parts, models, strict=True)
            if model.shared
        ]
    )
    return tuple(
        dataclasses.replace(model, ranges=ranges.get(model.joint.name, model.ranges))
        for model in models
    )


def resolve_joint(config: Config, name: str | None) -> JointModel:
    """The model of the joint that --joint names, or of the first."""
    models = {model.joint.name: model for model in resolve(config)}
    if name and name not in models:
        raise InputError(
            f'--joint "{name}" is not a steering joint. {suggest(name, models, "joints")}'
        )
    return models[name or next(iter(models))]


def _model(
    joint: SteeringJoint, config: Config, fmu: FmuFile, binding: Binding, recorded: tuple[str, ...]
) -> JointModel:
    recordable = _recordable(fmu, binding)
    for name in recorded:
        if name not in recordable:
            fix = suggest(name, recordable, "variables")
            if name in fmu.variables:
                fix = "It must be a single number to be recorded."
            raise InputError(
                f'{config.where("actuator.record")}: {fmu.path} has no variable "{name}" to '
                f"record. {fix}"
            )
    robot, sensor, actuator = config.robot, config.sensor, config.actuator
    values = configured_values(config, joint, fmu, binding)
    parameters = joint_parameters(config, joint, fmu, binding, values)
    numbers = {
        "step": actuator.step,
        "fmu_step": _fmu_step(config, fmu),
        "inertia": joint.inertia,
        "body_share": joint.body_inertia / joint.inertia,
        "lower": joint.lower,
        "upper": joint.upper,
        "damping": joint.damping,
        "scrub_torque": joint.scrub_torque(robot.terrain),
        "tyre_twist": robot.tyre_twist,
        "tyre_relaxation": robot.tyre_relaxation,
        "noise": sensor.noise,
        "resolution": (joint.upper - joint.lower) / 2**sensor.bits if sensor.bits else 0.0,
        "velocity_time_constant": sensor.velocity_time_constant,
        **{n: p.value for n, p in parameters.items() if p.key[0] in ("command", "cylinder")},
    }
    flags = ("reverse_output", "reinstantiate", "isolate")
    settings = {
        **{name: repr(value) for name, value in numbers.items()},
        **{name: str(getattr(actuator, name)).lower() for name in flags},
        **guard_settings(config, joint.name),
        "output": binding.output,
        **{f"variable.{role}": variable.name for role, variable in binding.variables.items()},
        **{f"parameter.{name}": str(value) for name, value in values.items()},
        "record": ";".join(recorded),
        **({"shared": fmu.sha256[:16]} if actuator.shared else {}),
        **({"prefix": actuator.prefix} if actuator.prefix else {}),
    }
    varies = config.randomisation.enabled
    ranges = random_ranges(config, fmu, parameters) if varies else {}
    terrains = config.randomisation.terrains if varies else (robot.terrain,)
    return JointModel(joint, fmu, settings, recorded, parameters, ranges, terrains, binding)


def _recordable(fmu: FmuFile, binding: Binding) -> list[str]:
    own = [name for name, item in fmu.variables.items() if item.is_number and item.size == 1]
    return [*own, *(_CYLINDER_RECORDS if binding.output == "flow" else ())]


def _fmu_step(config: Config, fmu: FmuFile) -> float:
    """Zero where the FMU takes the step of the physics."""
    step, own = config.actuator.step, fmu.fixed_step
    if config.actuator.fmu_step:
        return config.actuator.fmu_step
    if own is None or (fmu.variable_step and whole_ratio(step, own)):
        return 0.0
    if not 1e-7 <= own <= 1:
        raise InputError(
            f"{fmu.path} has a fixed step of {own:g} s, and it must be from 1e-07 to 1 s. Export "
            "it with another step or, if it can take one, set actuator.fmu_step."
        )
    return own
