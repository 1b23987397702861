"""The config's hardware section."""

from dataclasses import dataclass

from agribot_description.keys import assumed


@dataclass(frozen=True)
class Hardware:
    """The driver, whose limits the simulated plants share."""

    update_rate: int = assumed(
        100, "Rate of the controller manager and the sensor", "Hz", (1, 2000)
    )
    max_duty: float = assumed(
        1.0, "Largest duty that reaches the valve", "1", (0.01, 1), per_joint=True
    )
