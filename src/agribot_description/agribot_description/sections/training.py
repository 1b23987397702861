"""The config's training section."""

import math
from dataclasses import dataclass

from agribot_description.keys import STANDARD, assumed, key

ALGORITHMS = ("fdpg", "ppo", "sac", "td3", "ddpg")


@dataclass(frozen=True)
class Training:
    """The task, for tuning, training and evaluation alike, and the learner."""

    control_rate: float = key(20.0, "Rate of a new controller", "Hz", (1, 2000), STANDARD)
    episode_duration: float = key(4.0, "Length of a scenario", "s", (0.5, 120), STANDARD)
    min_step: float = key(
        round(math.radians(1), 9), "Smallest change of reference", "rad", (1e-4, 3), STANDARD
    )
    max_step: float = key(
        round(math.radians(90), 9),
        "Largest change of reference; less on a joint with a narrow range",
        "rad",
        (1e-4, 6),
        STANDARD,
    )
    travel_weight: float = key(
        0.00025, "Cost of valve travel beside iae", "rad.s", (0, 1), STANDARD
    )
    history: float = assumed(
        0.4,
        "How far back a policy sees; keep it over the delay, as fdpg does by itself",
        "s",
        (0, 3),
    )
    algorithm: str | None = key(
        None,
        "null is fdpg on the rig, sac on other plants, and ddpg for the paper",
        choices=ALGORITHMS,
    )
    steps: int | None = key(
        None, "Control steps to train for; null is the learner's own", "", (1, 1e10)
    )
    tuning_trials: int = key(960, "PIDs that the tuner tries", "", (1, 1e6))
