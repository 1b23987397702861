"""The angles and the duty to which a session keeps a joint."""

import math
from dataclasses import dataclass
from typing import Any

from agribot_description import Config
from agribot_description.sections.hardware import Hardware

# s for which a duty outlives a sender that stalls: DutyForwarder's default timeout
STALE_DUTY = 0.25


@dataclass(frozen=True)
class Limits:
    lower: float = -math.inf
    upper: float = math.inf
    duty: float = 1.0

    @classmethod
    def configured(cls, config: Config | None, joint: str) -> "Limits":
        if config is None:
            return cls()
        own = config.for_joint(joint).hardware
        return cls(
            -math.inf if own.min_angle is None else own.min_angle,
            math.inf if own.max_angle is None else own.max_angle,
            own.max_duty,
        )

    def __and__(self, other: "Limits") -> "Limits":
        return Limits(
            max(self.lower, other.lower), min(self.upper, other.upper), min(self.duty, other.duty)
        )

    def __str__(self) -> str:
        lower, upper = math.degrees(self.lower), math.degrees(self.upper)
        return f"{lower:.1f}° to {upper:.1f}°, duty up to {self.duty:g}"


def guard(limits: Limits, enforced: Limits, hardware: Hardware) -> Any:
    """The driver's own guard, with the stops that are narrower than those that it `enforced`."""
    from agribot_hardware._core import CommandGuard

    values = {name: getattr(hardware, name) for name in ("dead_band", "saturation", "full_speed")}
    values |= {"max_duty": limits.duty, "coast_time": min(hardware.coast_time + STALE_DUTY, 5.0)}
    if limits.lower > enforced.lower:
        values["min_angle"] = limits.lower
    if limits.upper < enforced.upper:
        values["max_angle"] = limits.upper
    return CommandGuard({name: repr(value) for name, value in values.items()})
