"""Runs controllers on a stream of measurements, as the plugins do. It needs no ROS."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np

from agribot_controllers import _core
from agribot_controllers.controller import Array, ControllerError
from agribot_controllers.loading import load_controller

Range = tuple[float, float]
UNLIMITED = (-math.inf, math.inf)


@dataclass(frozen=True)
class JointSetup:
    """A limit that is NaN is not set."""

    name: str
    controller: str
    lower: float = math.nan
    upper: float = math.nan


def described_limits(urdf: str) -> dict[str, Range]:
    try:
        limits = {}
        for joint in ElementTree.fromstring(urdf).findall("joint"):
            limit = joint.find("limit")
            limits[joint.attrib["name"]] = (
                UNLIMITED
                if limit is None or joint.get("type") == "continuous"
                else (float(limit.get("lower", 0)), float(limit.get("upper", 0)))
            )
        return limits
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise ControllerError(f"The robot description is not valid URDF ({error}).") from None


class _Group:
    """The joints that share a controller, and run as one batch."""

    def __init__(self, source: str, rows: list[int], update_rate: float) -> None:
        self.source, self.rows = source, rows
        self.controller = load_controller(source)
        rate: object = self.controller.control_rate
        if not isinstance(rate, numbers.Real):
            raise ControllerError(f"{source}: control_rate must be a number, in Hz.")
        try:
            self.loop = _core.SteeringLoop(len(rows), float(rate), update_rate)
        except ValueError as error:
            raise ControllerError(f"{source}: {error}") from None
        self.duty = np.zeros(len(rows))

    def advance(self, time: float) -> None:
        action = self.loop.advance(time)
        if action == _core.Action.CLOSE:
            self.duty = np.zeros(len(self.rows))
        elif action != _core.Action.KEEP:
            try:
                if action == _core.Action.START:
                    self.controller.reset(len(self.rows))
                duty = np.asarray(self.controller.step(*self.loop.signals()), float)
                duty = duty.reshape(len(self.rows))
            except Exception as error:  # a user's own class can raise anything
                raise ControllerError(
                    f"{self.source} failed: {type(error).__name__}: {error}. Its step() must "
                    "return one duty for each joint."
                ) from error
            if not np.isfinite(duty).all():
                raise ControllerError(f"{self.source} returned a duty that is not finite.")
            self.duty = duty.clip(-1, 1)


class Runner:
    def __init__(self, joints: Sequence[JointSetup], update_rate: float) -> None:
        self.names = [joint.name for joint in joints]
        if not joints or len(set(self.names)) != len(joints):
            raise ControllerError("The parameter joints must list each steering joint once.")
        self._joints = list(joints)
        sources = [joint.controller for joint in joints]
        if not all(sources):
            raise ControllerError(
                "Set the parameter controller to a PID file, a policy file or module:Class."
            )
        self._groups = [
            _Group(source, [i for i, own in enumerate(sources) if own == source], update_rate)
            for source in dict.fromkeys(sources)
        ]
        self._places = {
            self.names[index]: (group, row)
            for group in self._groups
            for row, index in enumerate(group.rows)
        }
        self._ranges: dict[str, Range] = {}
        self.describe({})

    def describe(self, limits: Mapping[str, Range]) -> None:
        """Take the joints' limits. Without them, a joint needs both limits of its own."""
        ranges = {}
        for joint in self._joints:
            if joint.name not in limits and np.isnan([joint.lower, joint.upper]).any():
                continue
            trained = getattr(self._places[joint.name][0].controller, "angle_range", UNLIMITED)
            lows, highs = zip(
                limits.get(joint.name, UNLIMITED), trained, (joint.lower, joint.upper), strict=True
            )
            low, high = ranges[joint.name] = (float(np.nanmax(lows)), float(np.nanmin(highs)))
            if not low < high:
                raise ControllerError(
                    f"{joint.name} has no angle left to steer to. Check that per_joint."
                    f"{joint.name}.lower and .upper, the joint's limits and a policy's trained "
                    "range overlap."
                )
        self._ranges = ranges

    def restart(self) -> None:
        for group in self._groups:
            group.loop.restart()

    def set_reference(self, names: Sequence[str], angles: Sequence[float]) -> None:
        """Take all of the angles, or raise ValueError and take none."""
        if len(names) != len(angles):
            raise ValueError("it needs one position for each name")
        ours = {n: angle for n, angle in zip(names, angles, strict=True) if n in self._places}
        if not ours:
            raise ValueError(f"it names none of {', '.join(self.names)}")
        for name, angle in ours.items():
            if names.count(name) > 1:
                raise ValueError(f"it names {name} twice")
            if name not in self._ranges:
                raise ValueError(
                    f"the limits of {name} are not known. Publish robot_description, or set "
                    f"per_joint.{name}.lower and .upper"
                )
            low, high = self._ranges[name]
            if not (math.isfinite(angle) and low <= angle <= high):
                raise ValueError(f"{name} takes {low:g} to {high:g} rad, not {angle:g}")
        for name, angle in ours.items():
            group, row = self._places[name]
            group.loop.set_reference(row, angle)

    def cycle(self, time: float, measured: Mapping[str, Sequence[float]]) -> Array:
        """The duties, from each joint's position, velocity and applied duty."""
        for name, (group, row) in self._places.items():
            group.loop.measure(row, *measured[name])
        duty = np.zeros(len(self.names))
        for group in self._groups:
            group.advance(time)
            duty[group.rows] = group.duty
        return duty if self.measured else np.zeros_like(duty)

    @property
    def measured(self) -> bool:
        return all(group.loop.measured() for group in self._groups)

    @property
    def reference(self) -> Array:
        reference = np.empty(len(self.names))
        for group in self._groups:
            reference[group.rows] = group.loop.signals()[2]
        return reference
