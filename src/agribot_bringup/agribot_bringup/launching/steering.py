"""Checks the launch arguments that choose and record the steering, before anything starts."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agribot_bringup.launching.controller_file import ControllerFile, check_file
from agribot_bringup.shipped import resolved_source
from agribot_description import Config, InputError, load_config
from agribot_description.loader import whole_ratio
from agribot_description.wheels import Wheel, wheels

PID, POLICY, SHADOW = "pid_controller", "policy_controller", "shadow_controller"
FORWARDER, NODE = "duty_forwarder", "steering_node"
DRIVE = "four_wheel_steering"
MPC_CLASS = "agribot_rl.mpc:Mpc"


@dataclass(frozen=True)
class Steering:
    config: Config
    files: Mapping[str, ControllerFile]  # by the name of the controller that runs it
    node_controller: str | None  # what the lifecycle node runs, if it is the runner
    active: str
    record: Path | None
    namespace: str
    wheels: tuple[Wheel, ...] = ()  # those that cmd_vel drives
    tf_prefix: str = ""  # empty, or ends with a slash
    reference_timeout: float = 0.0  # s; zero is none


def path_from(text: str) -> Path:
    """The shell does not expand a ~ that follows :=, and nodes may not share our folder."""
    return Path(text).expanduser().absolute()


def read_steering(
    arguments: Mapping[str, str], namespace: str, spare_files: Mapping[str, Path]
) -> Steering:
    """`spare_files` stand in for pid:= and policy:= where those are not given."""
    configs = [path_from(name.strip()) for name in arguments["config"].split(",") if name.strip()]
    config = load_config(configs, path_from(arguments["fmu"]) if arguments.get("fmu") else None)
    choice, on_node = arguments["controller"], arguments["runner"] == "node"
    if choice == "adaptive":
        if arguments["policy"]:
            raise InputError("controller:=adaptive is a policy itself. Leave policy:= out.")
        choice, arguments = "policy", {**arguments, "policy": "adaptive"}
    chosen = {"pid": PID, "policy": POLICY}.get(choice)
    if not chosen and not (on_node and re.fullmatch(r"mpc|\w+(\.\w+)*:\w+", choice)):
        raise InputError(
            f"controller:={choice} is unknown. Choose pid or policy, or adaptive; with "
            "runner:=node, also mpc or module:Class."
        )
    files = {}
    rate = config.hardware.update_rate
    for name, argument in ((PID, "pid"), (POLICY, "policy"), (SHADOW, "shadow")):
        given = arguments.get(argument)
        if not given and name not in spare_files:
            continue
        file = _checked(path_from(resolved_source(given)) if given else spare_files[name], argument)
        if whole_ratio(rate, file.control_rate):
            files[name] = file
        elif given or name == chosen:
            raise InputError(
                f"{file.path} runs at {file.control_rate:g} Hz, and the manager's {rate} Hz is no "
                "multiple of that. Set hardware.update_rate to one."
            )
    if chosen and chosen not in files:
        raise InputError(f"A real machine has no default controller file. Give {choice}:=FILE.")
    record = path_from(arguments["record"]) if arguments["record"] else None
    if record:
        _check_recordable(record)
    drive = arguments["drive"] == "true" or bool(arguments.get("follow"))
    if on_node and drive:
        raise InputError(
            "drive:=true chains into a plugin, so it cannot use runner:=node. Leave runner out, or "
            "try that controller with agribot drive."
        )
    steering = Steering(
        config,
        files,
        node_controller=(str(files[chosen].path) if chosen else choice) if on_node else None,
        active=FORWARDER if on_node else str(chosen),
        record=record,
        namespace=namespace,
        tf_prefix=_tf_prefix(arguments["tf_prefix"]),
        reference_timeout=_timeout(arguments["reference_timeout"]),
    )
    driven = tuple(_within(wheel, files[str(chosen)]) for wheel in wheels(config)) if drive else ()
    return dataclasses.replace(steering, wheels=driven)


def _tf_prefix(text: str) -> str:
    prefix = text.strip("/")
    if not re.fullmatch(r"[\w/-]*", prefix, flags=re.ASCII):
        raise InputError(f"tf_prefix:={text} may hold only letters, digits, _, - and /.")
    return f"{prefix}/" if prefix else ""


def _timeout(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text or 0) <= 3600:
            return float(text or 0)
    raise InputError(f"reference_timeout:={text} must be a number of seconds, from 0 to 3600.")


def _within(wheel: Wheel, file: ControllerFile) -> Wheel:
    """A policy ignores references outside the range that it was trained on."""
    return wheel.within(file.min_angle, file.max_angle)


def _checked(path: Path, argument: str) -> ControllerFile:
    if (path.suffix.lower() == ".onnx") == (argument == "pid"):
        wanted = "a PID file (.yaml)" if argument == "pid" else "a policy (.onnx)"
        raise InputError(f"{argument}:={path} must be {wanted}.")
    try:
        return check_file(path)
    except InputError as error:
        raise InputError(f"{argument}:= {error}") from None


def _check_recordable(folder: Path) -> None:
    if folder.exists():
        raise InputError(
            f"record:={folder} exists, and a recording never replaces one. Choose a new folder."
        )
    parent = next(parent for parent in folder.parents if parent.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"record:={folder} cannot be made: {parent} is no writable folder.")
