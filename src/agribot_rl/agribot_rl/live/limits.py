"""The angles and the duty to which a session keeps a joint."""

import math
from dataclasses import dataclass
from typing import Any

from agribot_description import Config
from agribot_description.scale import DEGREES, Scale
from agribot_hardware.settings import guard_settings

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
        hardware = config.for_joint(joint).hardware
        return cls(
            -math.inf if hardware.min_angle is None else hardware.min_angle,
            math.inf if hardware.max_angle is None else hardware.max_angle,
            hardware.max_duty,
        )

    def __and__(self, other: "Limits") -> "Limits":
        return Limits(
            max(self.lower, other.lower), min(self.upper, other.upper), min(self.duty, other.duty)
        )

    def text(self, scale: Scale = DEGREES) -> str:
        lower, upper = (scale.text(end, ".1f") for end in (self.lower, self.upper))
        return f"{lower} to {upper}, duty up to {self.duty:g}"

    __str__ = text


def guard(limits: Limits, enforced: Limits, config: Config, joint: str) -> Any:
    """The driver's CommandGuard, with only the stops that are narrower than the `enforced` ones."""
    from agribot_hardware._core import CommandGuard

    settings = guard_settings(config, joint)
    settings["max_duty"] = repr(limits.duty)
    settings["coast_time"] = repr(min(float(settings["coast_time"]) + STALE_DUTY, 5.0))
    for name, angle, narrower in (
        ("min_angle", limits.lower, limits.lower > enforced.lower),
        ("max_angle", limits.upper, limits.upper < enforced.upper),
    ):
        settings.pop(name, None)
        if narrower:
            settings[name] = repr(angle)
    return CommandGuard(settings)
