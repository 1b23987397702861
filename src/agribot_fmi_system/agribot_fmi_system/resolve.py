"""Checks a config against its FMUs and URDF, and flattens it to the values that C++ takes."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from agribot_description import Config, InputError
from agribot_description.errors import suggest
from agribot_description.keys import Scalar
from agribot_description.robot import SteeringJoint, steering_joints
from agribot_description.sections.actuator import Variables
from agribot_description.sections.randomisation import STANDARD_SPREADS
from agribot_fmi_system.fmu_file import BUILT_IN_FMU, FmuFile, FmuVariable, cached_folder, open_fmu
from agribot_fmi_system.parameters import Parameter, joint_parameters

USUAL_RECORDS = ("pressureA", "pressureB", "spoolPosition")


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

    @property
    def built_in(self) -> bool:
        return self.fmu.path == BUILT_IN_FMU

    def host_settings(self) -> dict[str, str]:
        """The settings with the FMU's prepared folder, which this unpacks if need be."""
        return {"fmu": str(cached_folder(self.fmu)), **self.settings}


def resolve(config: Config) -> tuple[JointModel, ...]:
    """A model for each steering joint. Raises InputError where config and FMU disagree."""
    fmu_at = functools.cache(open_fmu)
    joints = steering_joints(config)
    configs = [config.for_joint(joint.name) for joint in joints]
    fmus = [fmu_at(own.actuator.fmu) for own in configs]
    recorded = config.actuator.record
    if recorded is None:
        recorded = tuple(
            name
            for name in USUAL_RECORDS
            if all(name in fmu.variables and fmu.variables[name].is_real for fmu in fmus)
        )
    return tuple(_model(*parts, recorded) for parts in zip(joints, configs, fmus, strict=True))


def _model(
    joint: SteeringJoint, config: Config, fmu: FmuFile, recorded: tuple[str, ...]
) -> JointModel:
    _check_signals(config, fmu)
    for name in recorded:
        _find(config, fmu, "actuator.record", name, list(fmu.variables), "variables", real=True)
    robot, sensor = config.robot, config.sensor
    numbers = {
        "step": config.actuator.step,
        "inertia": joint.inertia,
        "body_inertia": joint.body_inertia,
        "lower": joint.lower,
        "upper": joint.upper,
        "damping": joint.damping,
        "scrub_torque": joint.scrub_torque(robot.terrain),
        "tyre_twist": robot.tyre_twist,
        "tyre_relaxation": robot.tyre_relaxation,
        "noise": sensor.noise,
        "resolution": (joint.upper - joint.lower) / 2**sensor.bits if sensor.bits else 0.0,
        "velocity_time_constant": sensor.velocity_time_constant,
        "max_duty": config.hardware.max_duty,
        **{f"command.{name}": value for name, value in vars(config.actuator.command).items()},
    }
    settings = {
        **{name: repr(value) for name, value in numbers.items()},
        **{f"variable.{role}": name for role, name in vars(config.actuator.variables).items()},
        **{
            f"parameter.{name}": _parameter_text(config, fmu, name, value)
            for name, value in config.actuator.parameters.items()
        },
        "record": ";".join(recorded),
    }
    parameters = joint_parameters(config, joint, fmu)
    varies = config.randomisation.enabled
    ranges = _ranges(config, fmu, parameters) if varies else {}
    terrains = config.randomisation.terrains if varies else (robot.terrain,)
    return JointModel(joint, fmu, settings, recorded, parameters, ranges, terrains)


def _find(
    config: Config, fmu: FmuFile, key: str, name: str, among: list[str], kind: str, real: bool
) -> FmuVariable:
    if name not in among:
        raise InputError(
            f'{config.where(key)}: {fmu.path} has no {kind[:-1]} "{name}". '
            f"{suggest(name, among, kind)}"
        )
    variable = fmu.variables[name]
    if real and not variable.is_real:
        raise InputError(
            f'{config.where(key)}: "{name}" of {fmu.path} is {variable.type}. It must be '
            "Real or Float64."
        )
    return variable


def _check_signals(config: Config, fmu: FmuFile) -> None:
    for role, name in vars(config.actuator.variables).items():
        causality = "output" if role == "torque" else "input"
        optional = role not in ("input", "torque") and name == getattr(Variables(), role)
        if optional and name not in fmu.variables:
            continue
        key, names = f"actuator.variables.{role}", fmu.names(causality)
        if name not in names and key not in config.origins:
            raise InputError(
                f'{fmu.path} has no {causality} "{name}". {suggest(name, names, f"{causality}s")} '
                f"Set {key} in the config."
            )
        _find(config, fmu, key, name, names, f"{causality}s", real=True)


def _parameter_text(config: Config, fmu: FmuFile, name: str, value: Scalar) -> str:
    key = f"actuator.parameters.{name}"
    variable = _find(config, fmu, key, name, fmu.names("parameter"), "parameters", real=False)
    if variable.type == "Boolean":
        fits, wanted = isinstance(value, bool), "true or false"
    elif variable.type == "String":
        fits, wanted = isinstance(value, str), "text in quotes"
    else:
        whole = variable.type not in ("Real", "Float32", "Float64")
        fits = not isinstance(value, str | bool) and (not whole or float(value).is_integer())
        wanted = "a whole number" if whole else "a plain number with a decimal point"
        wanted += (
            f", in {variable.unit}, without the unit" if variable.unit not in (None, "1") else ""
        )
    if not fits:
        raise InputError(f'{config.where(key)} is "{value}". It must be {wanted}.')
    if isinstance(value, str):
        return value
    _check_range(config.where(key), variable, value)
    return repr(float(value))


def _check_range(where: str, variable: FmuVariable | Parameter, value: float) -> None:
    if _within(variable, value) != value:
        ends = [
            f"{word} {end:g}"
            for word, end in (("at least", variable.low), ("at most", variable.high))
            if end is not None
        ]
        unit = f" {variable.unit}" if variable.unit not in (None, "1") else ""
        raise InputError(f"{where} is {value:g}. It must be {' and '.join(ends)}{unit}.")


def _within(variable: FmuVariable | Parameter, value: float) -> float:
    value = value if variable.low is None else max(value, variable.low)
    return value if variable.high is None else min(value, variable.high)


def _ranges(
    config: Config, fmu: FmuFile, parameters: Mapping[str, Parameter]
) -> dict[str, tuple[float, float]]:
    standard = {name: share for name, share in STANDARD_SPREADS.items() if name in parameters}
    ranges = {}
    for name, spread in {**standard, **config.randomisation.parameters}.items():
        key = f"randomisation.parameters.{name}"
        if name not in parameters:
            _find(
                config, fmu, key, name, [*fmu.names("parameter"), *parameters], "parameters", True
            )
        own = parameters[name]
        if isinstance(spread, tuple):
            for end in spread:
                _check_range(config.where(key), own, end)
            ranges[name] = spread
        elif spread:
            width = abs(own.value) * spread
            ranges[name] = (_within(own, own.value - width), _within(own, own.value + width))
    return ranges
