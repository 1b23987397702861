"""The PID and its file, which is a ROS 2 parameter file."""

import dataclasses
import difflib
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from agribot_controllers import _core
from agribot_controllers.controller import Array, ControllerError

FORMAT = 1
MAX_BYTES = 1 << 16


def _gain(default: float, high: float, doc: str, low: float = 0.0) -> Any:
    return field(default=default, metadata={"low": low, "high": high, "doc": doc})


@dataclass(frozen=True)
class PidSettings:
    control_rate: float = _gain(20.0, 1e4, "Hz", low=0.1)
    kp: float = _gain(0.0, 1e6, "duty for each rad of error")
    ki: float = _gain(0.0, 1e6, "duty for each rad.s")
    kd: float = _gain(0.0, 1e6, "duty for each rad/s of measured velocity")
    derivative_filter: float = _gain(0.0, 10.0, "s, time constant of the filter on that velocity")
    integral_limit: float = _gain(1.0, 1.0, "largest duty from the integral")
    dead_band_positive: float = _gain(0.0, 1.0, "duty added to a positive output")
    dead_band_negative: float = _gain(0.0, 1.0, "duty taken from a negative output")
    dead_band_ramp: float = _gain(0.0, 1.0, "output at which that offset is whole")
    tolerance: float = _gain(0.0, 1.0, "rad of error that is ignored")


class Pid:
    """The plugin's own PID, for any number of joints."""

    def __init__(self, settings: PidSettings) -> None:
        self.settings = settings
        self.control_rate = settings.control_rate
        self._gains = _core.PidGains()
        for name, value in vars(settings).items():
            if name != "control_rate":
                setattr(self._gains, name, value)
        self.reset(1)

    def reset(self, size: int) -> None:
        self._batch = _core.PidBatch(self._gains, 1 / self.control_rate, size)

    def step(
        self, position: Array, velocity: Array, reference: Array, applied_duty_cycle: Array
    ) -> Array:
        return np.asarray(self._batch.update(position, velocity, reference))


def pid_yaml(settings: PidSettings) -> str:
    lines = ["/**:", "  ros__parameters:", f"    format: {FORMAT}"]
    for item in dataclasses.fields(settings):
        # Always with a decimal point: ROS takes 20 for an integer.
        number = np.format_float_positional(float(getattr(settings, item.name)), trim="0")
        lines.append(f"    {item.name}: {number}  # {item.metadata['doc']}")
    return "\n".join(lines) + "\n"


def read_pid(path: Path) -> PidSettings:
    fields = {item.name: item.metadata for item in dataclasses.fields(PidSettings)}
    values: dict[str, float] = {}
    for key, node in _parameters(path):
        name, where = str(key.value), f"{path}:{key.start_mark.line + 1}"
        if name in values:
            raise ControllerError(f"{where}: {name} is set twice. Keep one of them.")
        values[name] = _number(node)
        if name == "format":
            if values[name] != FORMAT:
                raise ControllerError(
                    f"{where}: this release reads format {FORMAT} only. Update Agribot."
                )
        elif name not in fields:
            close = difflib.get_close_matches(name.lower(), fields, n=1)
            fix = f'Did you mean "{close[0]}"?' if close else f"The keys are: {', '.join(fields)}."
            raise ControllerError(f'{where}: a PID has no key "{name}". {fix}')
        elif not fields[name]["low"] <= values[name] <= fields[name]["high"]:
            raise ControllerError(
                f"{where}: {name} must be a plain number with a decimal point, from "
                f"{fields[name]['low']:g} to {fields[name]['high']:g} ({fields[name]['doc']})."
            )
    for name in ("format", "control_rate", "kp"):
        if name not in values:
            raise ControllerError(
                f"{path} has no {name}. Add it, or make a file with: agribot tune"
            )
    del values["format"]
    return PidSettings(**values)


def _number(node: yaml.Node) -> float:
    try:
        return float(node.value)
    except (TypeError, ValueError):
        return math.nan


def _parameters(path: Path) -> list[tuple[yaml.Node, yaml.Node]]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ControllerError(f"{path} is over the limit of 64 KiB for a PID file.")
        node = yaml.compose(data, yaml.SafeLoader)
    except OSError as error:
        raise ControllerError(f"{path}: {error.strerror}. Give the path of a PID file.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ControllerError(
            f"{path}:{line}: not valid YAML: {error.problem}. Check the colons, and indent with spaces."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise ControllerError(f"{path} is not YAML text. Save it as UTF-8.") from None
    # The parameters sit under one node name, which may be nested in namespaces.
    for _ in range(8):
        if not (isinstance(node, yaml.MappingNode) and len(node.value) == 1):
            break
        ((key, node),) = node.value
        if key.value == "ros__parameters" and isinstance(node, yaml.MappingNode):
            return list(node.value)
    raise ControllerError(
        f'{path} is not a PID file: it must hold one "/**:", with "ros__parameters:" indented '
        "below it and the gains below that. Make one with: agribot tune"
    )
