"""The PID and its file, which is a ROS 2 parameter file."""

import dataclasses
import difflib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from agribot_controllers import _core
from agribot_controllers.controller import Array, ControllerError
from agribot_controllers.file_text import plain_number, read_file

FORMAT = 1
MAX_BYTES = 1 << 16
MAX_DEPTH = 8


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
    """src/files/pid_file.cpp accepts and refuses the same files."""
    fields = {item.name: item.metadata for item in dataclasses.fields(PidSettings)}
    values: dict[str, float] = {}
    for name, value, where in _entries(path):
        if name in values:
            raise ControllerError(f"{where}: {name} is set twice. Keep one of them.")
        values[name] = value
        if name == "format":
            if math.isnan(value):
                raise ControllerError(
                    f"{where}: format must be the plain number {FORMAT}, without quotes."
                )
            if value != FORMAT:
                raise ControllerError(
                    f"{where}: this release reads format {FORMAT} only. Update Agribot."
                )
        elif name not in fields:
            close = difflib.get_close_matches(name.lower(), fields, n=1)
            fix = f'Did you mean "{close[0]}"?' if close else f"The keys are: {', '.join(fields)}."
            raise ControllerError(f'{where}: a PID has no key "{name}". {fix}')
        elif not fields[name]["low"] <= value <= fields[name]["high"]:
            raise ControllerError(
                f"{where}: {name} must be a plain number such as 0.5, without quotes, from "
                f"{fields[name]['low']:g} to {fields[name]['high']:g} ({fields[name]['doc']})."
            )
    for name in ("format", "control_rate", "kp"):
        if name not in values:
            raise ControllerError(
                f"{path} has no {name}. Add it, or make a file with: agribot tune"
            )
    del values["format"]
    return PidSettings(**values)


def _entries(path: Path) -> Iterator[tuple[str, float, str]]:
    """Each key, its number (or NaN) and its place."""
    data = read_file(path, MAX_BYTES, "a PID file")
    events = _events(path, data)

    def expect(*kinds: type, allowed: bool = True) -> Any:
        event = next(events)
        if not allowed or type(event) not in kinds:
            problem = f"{path}:{event.start_mark.line + 1}: not a PID file"
            if b"\xc2\xa0" in data:
                raise ControllerError(
                    f"{problem}. Replace its non-breaking spaces with plain ones."
                )
            raise ControllerError(
                f'{problem}: it must hold one "/**:", '
                'with "ros__parameters:" indented below it and the gains below that, as in '
                '"kp: 2.0". Make one with: agribot tune'
            )
        return event

    expect(yaml.StreamStartEvent)
    expect(yaml.DocumentStartEvent)
    # The parameters sit under one node name, which may be nested in namespaces.
    names: list[str] = []
    while names[-1:] != ["ros__parameters"]:
        expect(yaml.MappingStartEvent, allowed=len(names) < MAX_DEPTH)
        names.append(expect(yaml.ScalarEvent).value)
    expect(yaml.MappingStartEvent, allowed=len(names) > 1)
    while hasattr(key := expect(yaml.ScalarEvent, yaml.MappingEndEvent), "value"):
        value = next(events)
        plain = isinstance(value, yaml.ScalarEvent) and not value.style and value.tag is None
        number = plain_number(value.value) if plain else math.nan
        yield key.value, number, f"{path}:{key.start_mark.line + 1}"
    for _ in names:
        expect(yaml.MappingEndEvent)
    expect(yaml.DocumentEndEvent)
    expect(yaml.StreamEndEvent)


def _events(path: Path, data: bytes) -> Iterator[Any]:
    try:
        # libyaml is the parser of ROS and of the plugin. PyYAML's own refuses some tabs.
        yield from yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ControllerError(
            f"{path}:{line}: not valid YAML: {error.problem}. Check the colons, and indent with "
            "spaces."
        ) from None
    except (yaml.YAMLError, UnicodeError):
        raise ControllerError(f"{path} is not YAML text. Save it as UTF-8.") from None
