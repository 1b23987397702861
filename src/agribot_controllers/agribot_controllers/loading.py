"""Finds the controller that a user names."""

import importlib
import os
import re
import sys
from pathlib import Path

from agribot_controllers.controller import Controller, ControllerError


def load_controller(source: str | os.PathLike[str]) -> Controller:
    """A PID file, a policy file, or "module:Class" for a class that takes no arguments."""
    path = Path(source)
    if not path.exists() and re.fullmatch(r"\w+(\.\w+)*:\w+", str(source)):
        return _load_class(str(source))
    if path.suffix.lower() in (".yaml", ".yml"):
        from agribot_controllers.pid import Pid, read_pid

        return Pid(read_pid(path))
    if path.suffix.lower() == ".onnx":
        from agribot_controllers.policy import Policy

        return Policy.from_file(path)
    raise ControllerError(
        f"{source} is not a controller. Give a PID (.yaml), a policy (.onnx) or module:Class."
    )


def _load_class(source: str) -> Controller:
    module, name = source.split(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        controller = getattr(importlib.import_module(module), name)()
    except Exception as error:  # the user's own code can raise anything
        raise ControllerError(
            f"{source} cannot be made: {type(error).__name__}: {error}. The module must be in the "
            "working folder or on PYTHONPATH, and the class must take no arguments."
        ) from None
    if not isinstance(controller, Controller):
        raise ControllerError(
            f"{source} needs control_rate, reset(size) and "
            "step(position, velocity, reference, applied_duty_cycle)."
        )
    return controller
