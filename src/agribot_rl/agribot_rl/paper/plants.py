"""The paper's two plants: a valve that is only its flow table, and no actuator at all."""

import math
from collections.abc import Sequence

import numpy as np

from agribot_description import Config
from agribot_description.schema import updated
from agribot_fmi_system.plant import Array, Episode, Samples
from agribot_fmi_system.resolve import resolve

# The built-in FMU with all but its table taken out. The load is light and just damped enough, so
# that the joint has the table's speed well within a control period.
_VALVE_TABLE = {
    "actuator": {
        "parameters": {
            **dict.fromkeys(("delay", "hysteresis", "rod_diameter", "leakage"), 0.0),
            **dict.fromkeys(("seal_friction", "viscous_friction"), 0.0),
            "spool_lag": 0.002,
        },
        "load": {"inertia": 1.0, "damping": 100.0, "scrub_torque": 0.0},
    },
    "sensor": {"noise": 0.0, "bits": 0, "velocity_time_constant": 0.0},
}
# Assumed, as the paper gives no scale: full command reaches the valve's full speed, with this lag.
FULL_SPEED = math.radians(50)
LAG = 0.2  # s, inertia over damping


def valve_table_config() -> Config:
    config: Config = updated(Config(), _VALVE_TABLE)
    return config


class TorquePlant:
    """The command is a torque on a damped inertia. Nothing is hydraulic, and sensing is exact."""

    name = "torque"

    def __init__(self, config: Config, size: int) -> None:
        self.models = resolve(config)
        self.size, self.update_rate = size, config.hardware.update_rate
        joints = [self.models[slot % len(self.models)].joint for slot in range(size)]
        self._stops = np.array([(joint.lower, joint.upper) for joint in joints]).T

    def reset(self, episodes: Sequence[Episode]) -> Samples:
        self._angle = np.array([episode.start for episode in episodes])
        self._speed = np.zeros(self.size)
        return Samples(self._row(np.zeros(self.size))[None])

    def step(self, duty: Array, cycles: int) -> Samples:
        duty, period = np.clip(duty, -1, 1), 1 / self.update_rate
        rows = []
        for _ in range(cycles):
            gained = (FULL_SPEED * duty - self._speed) * -math.expm1(-period / LAG)
            free = self._angle + FULL_SPEED * duty * period - LAG * gained
            self._angle = free.clip(*self._stops)
            self._speed = (self._speed + gained) * (self._angle == free)
            rows.append(self._row(duty))
        return Samples(np.array(rows))

    def close(self) -> None:
        pass

    def _row(self, duty: Array) -> Array:
        return np.array([self._angle, self._speed, duty, self._angle, self._speed]).T
