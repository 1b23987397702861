"""The config's sensor section."""

import math
from dataclasses import dataclass

from agribot_description.keys import STANDARD, assumed, key


@dataclass(frozen=True)
class Sensor:
    """The angle sensor, and the velocity that is estimated from it."""

    noise: float = key(
        round(math.radians(0.05), 9),
        "Standard deviation of a reading",
        "rad",
        (0, 0.1),
        f"assumed; 0.05 deg in {STANDARD}",
        per_joint=True,
    )
    bits: int = assumed(
        12, "Resolution over the joint's range; 0 is exact", "bit", (0, 32), per_joint=True
    )
    velocity_time_constant: float = assumed(
        0.03, "Low-pass filter of the velocity estimate", "s", (0, 1), per_joint=True
    )
